/*
 * The file that a copy goes to. Each call that returns false has complained or been interrupted.
 *
 * Blocks land in any order, and nothing can clean up after SIGKILL. So a regular file is kept short
 * of its last block until all the others are on the disk: one of the full size is whole.
 */
#ifndef WAITREF_CLI_DESTINATION_H
#define WAITREF_CLI_DESTINATION_H

#include "data_file.h"

typedef struct {
    data_file *file;
    uint64_t bytes;  /* that the source said it has; 0 unless both files are sized */
    uint64_t blocks; /* that go through the pool: all of those but the last */
    bool created;
    bool begun;
    bool finished;
} destination;

/* Opens or creates `path` as *file, unless that would harm the source. It changes no byte. */
bool destination_open(destination *to, data_file *file, const char *path, const data_file *source);

/* Makes sure of room for the copy, and only then discards the old contents. */
bool destination_begin(destination *to);

/*
 * Lengthens the file over the next stretch of blocks, from `block` up to at most `end`, since
 * direct writes that extend a file run one at a time. Returns where the stretch ends.
 */
wr_block destination_extend(const destination *to, wr_block block, wr_block end);

/* Writes outside the pool. */
bool destination_write(const destination *to, const void *bytes, size_t length, uint64_t offset);

/* Whether it is a file with room for `blocks` whole blocks. */
bool destination_fits(const destination *to, uint64_t blocks);

/* Makes the contents and the name durable. */
bool destination_finish(destination *to);

/*
 * Call it when no write is in flight. Unless the copy was finished, a file that was created for it
 * is removed, and one that it has begun to overwrite is emptied.
 */
void destination_close(const destination *to);

#endif
