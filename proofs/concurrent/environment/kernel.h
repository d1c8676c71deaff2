/* What a harness may know of the modelled ring. IOs are numbered by their user data. */
#ifndef WR_PROOFS_KERNEL_H
#define WR_PROOFS_KERNEL_H

#include "../../../tests/simulator/seams/liburing.h"
#include "environment.h"

enum {
    GUARD = 9 /* the descriptor of the pool's takeover guard */
};

typedef struct kernel_record {
    bool open;
    bool holds_guard;
    bool raises_events;
    set in_flight; /* taken, and not yet given back in a completion that was seen */
    set running;   /* those of them that it has yet to finish */
    set completed; /* the one of them that heads the completion queue */
    struct io_uring_sqe entry[HANDLES];
    int32_t result[HANDLES];
    uint8_t failed_waits;
    struct __kernel_timespec limit; /* of the last wait */
} kernel_record;

extern kernel_record kernel;

/* It finishes any of what it has taken, whether or not anybody looks. */
void kernel_goes_on(void);

/* Entries of the submission queue that the next system call would take. */
unsigned entries_left_behind(void);

#endif
