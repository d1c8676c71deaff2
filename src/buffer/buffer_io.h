/* Claims on one buffer: StartBufferIO, WaitIO and TerminateBufferIO. */
#ifndef WR_BUFFER_BUFFER_IO_H
#define WR_BUFFER_BUFFER_IO_H

#include "buffer/backend.h"

/* With WR_IO_OUTPUT and WR_IO_WAIT: the caller can take a reference. */
#define WR_IO_JOIN 0x100U
/* The claim is for an IO of the library's, so a handle is acquired before it is made. */
#define WR_IO_WITH_HANDLE 0x200U
/* Used alone. A later block of a run never waits: nobody else could end the claims held (B21). */
#define WR_IO_LATER_BLOCK 0x400U

/*
 * The decision table, for a pinned buffer. Returns READY, ALREADY_DONE, JOINED or IN_PROGRESS, and
 * sets *ref, to WR_NO_REF unless JOINED. A handle may be left handed out, whatever the outcome.
 */
wr_outcome wr_claim(wr_backend *backend, wr_buffer buffer, uint32_t flags, uint64_t *ref);

/* One pass of WaitIO; look at the buffer again afterwards. With `join` it waits for no IO. */
void wr_wait_io(wr_backend *backend, wr_buffer buffer, bool join);

/* The error for a call that could wait on a claim while holding one, or WR_OK. */
wr_status wr_check_no_claims(wr_backend *backend, const char *operation);

/* Ends the claims of a read that has finished, in whichever backend completes it. */
void wr_terminate_read(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result);

#endif
