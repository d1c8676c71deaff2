/* The simulated kernel's side of futex.c, ring.c and storage.c. */
#ifndef SIM_KERNEL_H
#define SIM_KERNEL_H

#include <sys/uio.h>

#include "world.h"

/* ---- futex.c ---- */

/* Now and then wakes a sleeper for no reason, but never one that is owed a real wake-up. */
void sim_futex_disturb(void);

/* ---- storage.c ---- */

typedef struct sim_request {
    struct iovec pieces[SIM_MAX_COMBINE];
    uint32_t piece_count;
    uint64_t offset;
    int fd;
    sim_actor issuer;
    uint32_t handle; /* known only in a ring */
    bool in_ring;
} sim_request;

/* The last reason that a backend was given to fail. */
typedef struct sim_fault {
    wr_status status;
    int system_error;
    wr_file file;
    wr_block block;
} sim_fault;

void sim_storage_reset(sim_random *random);
sim_request sim_request_of(int fd, const struct iovec *pieces, uint32_t count, uint64_t offset);

/* Fills the request's frames with junk, as a transfer under way may. */
void sim_storage_scribble(const sim_request *request);
/* Does the read, with whatever fault the seed has for it. */
int64_t sim_storage_read(const sim_request *request, sim_read *read);

/* The locate hook. It opens the file if the current backend has not. */
int sim_locate(void *context, wr_file file, wr_block block, wr_extent *extent);
void sim_close_file(sim_actor actor, wr_file file);

const sim_fault *sim_last_fault(sim_actor actor);
void sim_forget_faults(sim_actor actor);

/* ---- ring.c ---- */

/* With `refuse`, one of the rings cannot be set up. */
void sim_rings_reset(bool refuse);
uint32_t sim_open_rings(void);
bool sim_device_is_busy(void);
void sim_device_step(void);

#endif
