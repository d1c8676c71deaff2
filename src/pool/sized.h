/* Public structs that begin with their size, from hosts built against an older or newer header. */
#ifndef WR_POOL_SIZED_H
#define WR_POOL_SIZED_H

#include "waitref.h"

/* The size of a struct's first version, which ended with that field. It never changes. */
#define WR_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

/*
 * Fields that the host lacks become zero. One that only the host knows must be zero. A size below
 * `first_size` is a slip, such as the sizeof a pointer, and would drop settings silently.
 */
wr_status wr_sized_import(void *ours, size_t our_size, size_t first_size, const void *theirs,
                          const char *operation, wr_error *error);

/*
 * Keeps the host's size, and zeroes the fields that only the host knows. A struct that was only
 * zeroed gets its first version's fields, since zeros would pass for an answer.
 */
void wr_sized_export(void *theirs, const void *ours, size_t our_size, size_t first_size);

#endif
