/* Claims on one buffer: StartBufferIO and WaitIO. */
#ifndef WR_BUFFER_BUFFER_IO_H
#define WR_BUFFER_BUFFER_IO_H

#include "buffer/header.h"

/* With WR_IO_OUTPUT and WR_IO_WAIT: the caller can take a reference. */
#define WR_IO_JOIN 0x100U
/* The claim is for a read of the library's, so a handle is acquired before it is made. */
#define WR_IO_WITH_HANDLE 0x200U
/* Used alone. A later block of a run never waits: nobody else could end the claims held (B21). */
#define WR_IO_LATER_BLOCK 0x400U
/* The caller may not claim: where the table says READY, it is REFUSED. */
#define WR_IO_LOOK_ONLY 0x800U

static inline bool wr_host_has_claim(const wr_backend *backend, wr_buffer buffer)
{
    return wr_load32(&backend->headers[buffer].host_claimant, WR_RELAXED) == backend->aio.slot + 1;
}

/*
 * The decision table, for a pinned buffer. Returns READY, ALREADY_DONE, JOINED, IN_PROGRESS or
 * ABANDONED, and sets *ref, to WR_NO_REF unless JOINED. A handle may be left handed out.
 */
wr_outcome wr_claim(wr_backend *backend, const wr_call *call, wr_buffer buffer, uint32_t flags,
                    uint64_t *ref);

/*
 * One pass of WaitIO; look at the buffer again afterwards. With `join` it waits for no IO. False if
 * the wait is abandoned.
 */
bool wr_wait_io(wr_backend *backend, const wr_call *call, wr_buffer buffer, bool join);

/*
 * Define and Publish: the claims on consecutive blocks pass to handed_out's IO, which the caller
 * then stages. Returns its reference.
 */
uint64_t wr_hand_claims_to_io(wr_backend *backend, wr_io_subject pages, const wr_extent *extent);

#endif
