/* The file that a copy goes to. Each call that returns false has complained. */
#ifndef WAITREF_CLI_DESTINATION_H
#define WAITREF_CLI_DESTINATION_H

#include "data_file.h"

typedef struct {
    data_file *file;
    uint64_t bytes;  /* of the copy */
    uint64_t blocks; /* that go through the pool; a last one that cannot be padded does not */
    bool created;
    bool begun;
} destination;

/* Opens or creates `path` as *file, unless it is the source under any name. It changes no byte. */
bool destination_open(destination *to, data_file *file, const char *path, const data_file *source);

/* Makes sure of room for the copy, and only then discards the old contents. */
bool destination_begin(destination *to);

/* Writes the bytes that follow to->blocks, of which there are fewer than a block. */
bool destination_write_tail(const destination *to, const void *tail);

/* After the checkpoint: cuts the padding off, and makes the size and a new name durable. */
bool destination_finish(const destination *to);

/* Empties a copy that has failed, which has its full size and could pass for whole. */
void destination_abandon(const destination *to);

/* A file that was created for a copy that never began is removed. */
void destination_close(const destination *to);

#endif
