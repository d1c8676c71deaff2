/* What a command that has succeeded prints. */
#ifndef WAITREF_CLI_SUMMARY_H
#define WAITREF_CLI_SUMMARY_H

#include <sys/stat.h>

#include "options.h"
#include "team.h"

typedef struct {
    team_result totals;
    wr_method method;
    char reason[256];
    bool stdout_has_pages;
} summary;

/* NULL stands for a copy that goes past the pool. */
void summary_note_method(summary *report, const wr_pool *pool);

/* Prints it on a stream where it does no harm to either file. `output` may be NULL. */
void summary_print(const summary *report, const cli_options *options, const struct stat *input,
                   const struct stat *output);

#endif
