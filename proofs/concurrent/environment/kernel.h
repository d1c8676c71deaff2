/* What a harness may know of the modelled ring. Reads are numbered by their user data. */
#ifndef WR_PROOFS_KERNEL_H
#define WR_PROOFS_KERNEL_H

#include "environment.h"
#include "liburing.h"

typedef struct kernel_record {
    bool open;
    set in_flight; /* taken, and not yet given back in a completion that was seen */
    set completed; /* the one of them that heads the completion queue */
    struct io_uring_sqe read[HANDLES];
    int32_t result[HANDLES];
    uint8_t failed_waits;
} kernel_record;

extern kernel_record kernel;

/* Entries of the submission queue that the next system call would take. */
unsigned entries_left_behind(void);

#endif
