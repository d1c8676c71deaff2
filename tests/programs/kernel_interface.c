/* Compiles only if src/os/kernel.h agrees with the kernel's headers, and atomics are aligned. */
#include <assert.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/stat.h>
#include <stddef.h>

#include "os/atomic.h"
#include "os/kernel.h"

#define SAME_VALUE(name) static_assert(WR_##name == (name), #name)
#define SAME_FIELD(name)                                                                           \
    static_assert(offsetof(wr_statx, name) == offsetof(struct statx, name) &&                      \
                      sizeof((wr_statx){0}.name) == sizeof((struct statx){0}.name),                \
                  #name)

SAME_VALUE(FUTEX_WAIT);
SAME_VALUE(FUTEX_WAKE);
SAME_VALUE(RWF_DSYNC);
SAME_VALUE(RWF_APPEND);
SAME_VALUE(AT_STATX_DONT_SYNC);
SAME_VALUE(STATX_TYPE);
SAME_VALUE(STATX_INO);
SAME_VALUE(STATX_BTIME);
SAME_VALUE(STATX_DIOALIGN);
SAME_VALUE(FS_SYNC_FL);
SAME_VALUE(FS_IOC_GETFLAGS);

SAME_FIELD(stx_mask);
SAME_FIELD(stx_mode);
SAME_FIELD(stx_ino);
SAME_FIELD(stx_btime.tv_sec);
SAME_FIELD(stx_btime.tv_nsec);
SAME_FIELD(stx_rdev_major);
SAME_FIELD(stx_rdev_minor);
SAME_FIELD(stx_dev_major);
SAME_FIELD(stx_dev_minor);
SAME_FIELD(stx_dio_mem_align);
SAME_FIELD(stx_dio_offset_align);
static_assert(sizeof(wr_statx) == sizeof(struct statx), "the kernel fills in all of it");

static_assert(_Alignof(wr_atomic64) == sizeof(uint64_t), "no word lies across two cache lines");
