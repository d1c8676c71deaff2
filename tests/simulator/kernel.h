/* The simulated kernel's side of the files that stand in for src/os/ and liburing. */
#ifndef SIM_KERNEL_H
#define SIM_KERNEL_H

#include <sys/uio.h>

#include "page_cache.h"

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
int sim_open_event_descriptor(void);
void sim_raise_event(int source);
/* Polls with no time limit. */
void sim_await_readable(int watch);

/* ---- descriptors.c ---- */

enum {
    /* Below these come the descriptors of the pool's files. */
    SIM_SCRATCH_FD = SIM_PARTS * SIM_MAX_FILES, /* for transfers */
    SIM_HOOK_FD,                                /* of the same file, for the flush_log hook's */
    SIM_BORROWED_FD, /* a duplicate of one of the pool's, for transfers */
    SIM_LOG_FD,
    SIM_DESCRIPTORS
};

void sim_descriptors_reset(sim_random *random);
sim_inode sim_inode_of(wr_file file, wr_block block);
/* NULL if it is closed. */
sim_description *sim_description_of(sim_actor actor, int fd);
/* Opens the block's segment, unless the backend has. */
int sim_open_block(sim_actor actor, wr_file file, wr_block block);
void sim_borrow_descriptor(sim_actor actor, wr_file file, wr_block block);
void sim_close_all(sim_actor actor);
/* The locate hook. It opens the file if the current backend has not. */
int sim_locate(void *context, wr_file file, wr_block block, wr_extent *extent);
void sim_close_file(sim_actor actor, wr_file file);
wr_file sim_file_behind(sim_actor actor, int fd);
bool sim_is_behind(sim_actor actor, int fd, wr_block block);
wr_block sim_block_at(uint64_t offset);

/* ---- storage.c ---- */

enum {
    SIM_SCRATCH_BYTES = 2 * SIM_BLOCK_SIZE
};

/* A stretch of a file that is one backend's own, for transfers. */
typedef struct sim_scratch {
    char bytes[SIM_SCRATCH_BYTES];
    uint32_t writes; /* so far, which is the version of its page */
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
    sim_description *flushing; /* while a sync or a durable write has yet to look for errors */
    sim_io io;                 /* these two once it has ended */
    int64_t result;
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
uint32_t sim_scratch_page(sim_actor actor, int fd);
uint64_t sim_scratch_offset(sim_actor actor, int fd);
sim_request sim_request_of(const wr_io *io);

/* From now on the kernel may look at a write's frames, and fills a read's with junk. */
void sim_storage_begin(const sim_request *request);
/* Does the IO, or half of a flush, with whatever fault the seed has for it. True if it has ended.
 */
bool sim_storage_step(sim_request *request);
/* All of it, in the current thread. */
int64_t sim_storage_finish(sim_request *request);

/* Whether this pool has been given an error that may have been the report of a lost write. */
bool sim_flush_has_failed(sim_inode inode);

/* These three are about the current actor. */
void sim_note_fault(sim_fault fault);
bool sim_had_fault(const wr_error *error);
bool sim_had_any_fault(void);
void sim_forget_faults(sim_actor actor);

/* ---- ring.c ---- */

/* With `refuse`, one of the rings cannot be set up. */
void sim_rings_reset(bool refuse);
uint32_t sim_open_rings(void);
bool sim_rings_are_busy(void);
bool sim_rings_have_writes(void);
bool sim_device_is_busy(void);
void sim_device_step(void);
/* Their processes are gone. */
void sim_abandon_rings(void);

/* ---- takeover.c ---- */

void sim_guards_reset(void);
void sim_register_with_ring(int fd);
bool sim_guard_is_closed(void);
/* The pool's processes are gone, whether or not it was destroyed. */
void sim_abandon_guard(void);

/* ---- orphans.c ---- */

void sim_orphans_reset(void);
void sim_adopt_orphan(const sim_request *request);
bool sim_has_orphans(void);
/* May land one. */
void sim_orphan_step(void);

#endif
