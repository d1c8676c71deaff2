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
 * `file_blocks` chooses the default size, and `wanted_blocks` is how many a pass will ask for.
 * Complains and returns false on a failure.
 */
bool mapped_pool_create(mapped_pool *mapped, const common_options *common, uint64_t file_blocks,
                        uint64_t wanted_blocks);
bool mapped_pool_destroy(mapped_pool *mapped);

/* Reports an error of the library's that concerns no file. Returns false. */
bool complain_of_pool(const wr_error *error);

#endif
