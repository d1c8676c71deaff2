/* In place of os/file.c: a file on which one request is being done. */
#ifndef WR_PROOFS_FILE_H
#define WR_PROOFS_FILE_H

#include "environment.h"

/* Counted from the request's start. */
typedef struct file_progress {
    uint64_t filled; /* every byte before this is in its place */
    uint64_t end;    /* where the file was last said to end */
    int error;       /* the last */
    bool restarted;
    bool synced;
} file_progress;

extern file_progress file;

/* Makes it a sync, or a read or a write of whole blocks in one piece or two. Returns its length. */
uint64_t any_request(wr_io_request *request);

#endif
