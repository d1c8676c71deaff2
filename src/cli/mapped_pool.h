/* A pool in anonymous memory, set up as the common options ask. */
#ifndef WAITREF_CLI_MAPPED_POOL_H
#define WAITREF_CLI_MAPPED_POOL_H

#include "options.h"

typedef struct {
    wr_pool *pool;
    void *region;
    size_t region_size;
} mapped_pool;

/*
 * `file_blocks` chooses the default size, and `frames_filled` is how many reads to expect at most.
 * Complains and returns false on a failure.
 */
bool mapped_pool_create(mapped_pool *mapped, const common_options *common, uint64_t file_blocks,
                        uint64_t frames_filled);

/*
 * Blocks until no IO is in flight. Unless `ok`, it throws dirty pages away. Returns `ok`, or false
 * after a complaint.
 */
bool mapped_pool_destroy(mapped_pool *mapped, bool ok);

/* Reports an error of the library's that concerns no file. Returns false. */
bool complain_of_pool(const wr_error *error);

#endif
