/* The rig with two writable files, whose next flush or write fails on request. Not for io_uring. */
#ifndef WAITREF_TESTS_FAULTY_H
#define WAITREF_TESTS_FAULTY_H

#include "write_rig.h"

/* Each is an errno for one IO, and is 0 again afterwards. */
extern atomic_int next_flush_error; /* a sync or a durable write */
extern atomic_int next_write_error;

void open_faulty(void);

#endif
