/* The blocks to read, in order. docs/cli.md gives the syntax. */
#ifndef WAITREF_CLI_BLOCK_LIST_H
#define WAITREF_CLI_BLOCK_LIST_H

#include "data_file.h"

typedef struct {
    wr_block *blocks; /* NULL stands for 0, 1, 2 and so on */
    uint64_t count;
    struct stat identity; /* of the list's own file; all zero if there is none */
} block_list;

/*
 * Parses `path` ("-" is standard input, NULL is every block) and checks each number against the
 * file's size. Complains and returns false at the first fault, leaving nothing to free.
 */
bool block_list_load(block_list *list, const char *path, const data_file *file);
void block_list_free(block_list *list);

static inline wr_block block_list_at(const block_list *list, uint64_t position)
{
    return list->blocks != NULL ? list->blocks[position] : position;
}

#endif
