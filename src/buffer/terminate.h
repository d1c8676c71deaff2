/* Ending claims: TerminateBufferIO. It runs in whichever thread completes the IO, and never waits.
 */
#ifndef WR_BUFFER_TERMINATE_H
#define WR_BUFFER_TERMINATE_H

#include "buffer/header.h"

/* The step itself, which is all that a claim for output needs. */
void wr_end_claim(const wr_backend *backend, wr_buffer buffer, bool good);

/* `length` bytes of the page are filled, and the rest is zeroed here. 0 is a failure. */
void wr_end_input_claim(const wr_backend *backend, wr_buffer buffer, uint32_t length);

/* For an IO that has finished. The first returns the verify hook's answer for the first page. */
int wr_terminate_read(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result);
void wr_terminate_write(wr_aio *aio, const uint32_t *buffers, uint32_t count, wr_io_result result);

#endif
