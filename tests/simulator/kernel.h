/* The simulated kernel's side of the files that stand in for src/os/ and liburing. */
#ifndef SIM_KERNEL_H
#define SIM_KERNEL_H

#include <sys/uio.h>

#include "world.h"

/* ---- futex.c ---- */

/* Now and then wakes a sleeper for no reason, but never one that is owed a real wake-up. */
void sim_futex_disturb(void);

/* ---- threads.c ---- */

void sim_memory_reset(void);
bool sim_memory_is_freed(void);
uint32_t sim_submit_hook(void *context, wr_io *const *ios, uint32_t count);

/* ---- events.c ---- */

void sim_events_reset(void);
bool sim_events_are_closed(void);
void sim_raise_event(int source);
/* Polls with no time limit. */
void sim_await_readable(int watch);

/* ---- descriptors.c ---- */

void sim_descriptors_reset(sim_random *random);
/* The locate hook. It opens the file if the current backend has not. */
int sim_locate(void *context, wr_file file, wr_block block, wr_extent *extent);
void sim_close_file(sim_actor actor, wr_file file);
wr_file sim_file_behind(sim_actor actor, int fd);
bool sim_is_behind(sim_actor actor, int fd, wr_block block);
wr_block sim_block_at(uint64_t offset);

/* ---- storage.c ---- */

enum {
    SIM_SCRATCH_FD = 100,
    SIM_SCRATCH_FILES = 2,
    SIM_SCRATCH_BYTES = 2 * SIM_BLOCK_SIZE
};

/* A file of one backend's own, for transfers. */
typedef struct sim_scratch {
    char bytes[SIM_SCRATCH_BYTES];
    int last_errno;
} sim_scratch;

typedef struct sim_request {
    wr_io_op op;
    struct iovec pieces[SIM_MAX_COMBINE];
    uint32_t piece_count;
    uint64_t offset;
    int fd;
    sim_actor issuer;
    uint32_t handle; /* known only in a ring */
    bool once;
    uint32_t covered[SIM_MAX_BLOCKS]; /* by a sync: the versions written before it began */
} sim_request;

/* A reason that a backend was given to fail. */
typedef struct sim_fault {
    wr_status status;
    int system_error;
    wr_file file;
    wr_block block;
} sim_fault;

void sim_storage_reset(void);
/* NULL for any other kind of descriptor. */
sim_scratch *sim_scratch_of(sim_actor actor, int fd);
sim_request sim_request_of(const wr_io *io);

/* From now on the kernel may look at a write's frames, and fills a read's with junk. */
void sim_storage_begin(const sim_request *request);
/* Does the IO, with whatever fault the seed has for it. */
int64_t sim_storage_finish(const sim_request *request, sim_io *io);

/* These two are about the current actor. */
void sim_note_fault(sim_fault fault);
bool sim_had_fault(const wr_error *error);
void sim_forget_faults(sim_actor actor);

/* ---- ring.c ---- */

/* With `refuse`, one of the rings cannot be set up. */
void sim_rings_reset(bool refuse);
uint32_t sim_open_rings(void);
bool sim_device_is_busy(void);
void sim_device_step(void);

#endif
