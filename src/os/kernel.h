/*
 * Parts of Linux's fixed interface that not every C library declares. musl comes without the
 * kernel's headers. tests/test_portability.py compares these with them. Trusted.
 */
#ifndef WR_OS_KERNEL_H
#define WR_OS_KERNEL_H

#include <stdint.h>

enum {
    WR_FUTEX_WAIT = 0,
    WR_FUTEX_WAKE = 1,
    WR_RWF_DSYNC = 0x2,
    WR_RWF_APPEND = 0x10,
    WR_AT_STATX_DONT_SYNC = 0x4000,
    WR_STATX_TYPE = 0x1,
    WR_STATX_INO = 0x100,
    WR_STATX_BTIME = 0x800,
    WR_STATX_DIOALIGN = 0x2000,
    WR_FS_SYNC_FL = 0x8
};

/* Its user includes <sys/ioctl.h>. */
#define WR_FS_IOC_GETFLAGS _IOR('f', 1, long)

typedef struct wr_statx {
    uint32_t stx_mask;
    uint8_t unused_before_mode[24];
    uint16_t stx_mode;
    uint16_t unused_before_ino;
    uint64_t stx_ino;
    uint8_t unused_before_btime[40];
    struct {
        int64_t tv_sec;
        uint32_t tv_nsec;
        uint32_t unused;
    } stx_btime;
    uint8_t unused_before_rdev[32];
    uint32_t stx_rdev_major;
    uint32_t stx_rdev_minor;
    uint32_t stx_dev_major;
    uint32_t stx_dev_minor;
    uint64_t unused_before_dio;
    uint32_t stx_dio_mem_align;
    uint32_t stx_dio_offset_align;
    uint8_t unused_at_end[96];
} wr_statx;

#endif
