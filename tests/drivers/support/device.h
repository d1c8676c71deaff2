/* A device for WR_METHOD_HOST that holds each IO until the case ends it. For one thread. */
#ifndef WAITREF_TESTS_DEVICE_H
#define WAITREF_TESTS_DEVICE_H

#include "rig.h"

enum {
    DEVICE_ROOM = 256
};

typedef struct {
    wr_io *held[DEVICE_ROOM]; /* oldest first */
    uint32_t count;
    uint32_t room;  /* it takes no more while it holds so many */
    uint32_t calls; /* of the submit hook */
} test_device;

extern test_device held_device;

/* As RIG_OPEN. The first backend never waits: it has WR_ERR_TIMEOUT instead. */
#define DEVICE_OPEN(...) device_open((wr_pool_config){__VA_ARGS__})
void device_open(wr_pool_config config);

#define DEVICE_WHOLE INT64_MAX

/* Ends a held IO with at most `outcome` bytes, or with that negative errno. */
void device_finish(uint32_t index, int64_t outcome);
void device_finish_all(void);

/* Does the IO likewise, and returns its result. What it does not deliver of a read is spoiled. */
int64_t device_perform(const wr_io *io, int64_t outcome);

#endif
