/* The command line. */
#ifndef WAITREF_CLI_OPTIONS_H
#define WAITREF_CLI_OPTIONS_H

#include <stdio.h>

#include "waitref.h"

typedef enum {
    COMMAND_NONE,
    COMMAND_HELP,
    COMMAND_VERSION,
    COMMAND_READ,
    COMMAND_COPY
} cli_command;

/* What every command that runs a pool takes. A zero leaves the choice to the pool. */
typedef struct {
    wr_method method;
    uint32_t block_size;
    uint32_t pool_blocks;
    uint32_t depth;
    uint32_t combine;
    uint32_t backends;
    bool processes; /* the backends are processes, not threads */
    bool direct;
    bool json;
} common_options;

typedef struct {
    const char *list; /* NULL for every block in order */
    const char *out;  /* or NULL */
    uint32_t repeat;  /* timed passes after an untimed one; 0 for a single pass */
    bool wait_on_busy;
    bool no_merge;
    bool no_batch_probe;
    bool hot;
} read_options;

typedef struct {
    cli_command command;
    const char *paths[2]; /* FILE, or FROM and TO */
    common_options common;
    read_options read;
} cli_options;

/* Complains and returns false on wrong usage. */
bool options_parse(int argc, char **argv, cli_options *options);

void options_print_help(FILE *to);

#endif
