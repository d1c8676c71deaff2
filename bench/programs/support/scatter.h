/* The work of the checkpoints that are timed. */
#ifndef WAITREF_BENCH_SCATTER_H
#define WAITREF_BENCH_SCATTER_H

#include "waitref.h"

/* Dirties pages of file 0, no two of them neighbours. The file has three blocks for each. */
void dirty_scattered_pages(wr_backend *backend, uint32_t pages);

#endif
