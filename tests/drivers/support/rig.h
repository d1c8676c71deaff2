/* The one pool, with its files and a first backend, that a case works on. */
#ifndef WAITREF_TESTS_RIG_H
#define WAITREF_TESTS_RIG_H

#include <stdatomic.h>

#include "files.h"

enum {
    BLOCK = 4096,
    FILE_BLOCKS = 200,
    RIG_FILES = 4
};

typedef struct {
    wr_pool *pool;
    wr_backend *backend;
    void *region;
    size_t region_size;
    uint32_t block_size;
    test_file files[RIG_FILES]; /* by wr_file; the first has FILE_BLOCKS blocks to begin with */
    int descriptors_before;
} test_rig;

extern test_rig rig;

/* What every backend attached from now on is given, the first included. */
extern wr_hooks rig_hooks;

/* Takes fields of a wr_pool_config. The method and the block size default to the case's and BLOCK.
 */
#define RIG_OPEN(...) rig_open((wr_pool_config){__VA_ARGS__})
void rig_open(wr_pool_config config);

/* Checks that nothing has leaked: no pin, claim, handle, backend or descriptor. */
void rig_close(void);

/* The same, throwing away the pages that are still dirty. */
void rig_close_unsaved(void);

/* The same for a poisoned pool, in which dead processes may have left anything but descriptors. */
void rig_close_poisoned(void);

/* Another backend, whose hook is rig_locate or the one given. */
wr_backend *rig_attach(void);
wr_backend *rig_attach_with(int (*locate)(void *, wr_file, wr_block, wr_extent *), void *context);
int rig_locate(void *context, wr_file file, wr_block block, wr_extent *extent);

/* Waits, without completing any, until each submitted read of a stalled file has hold of its pipe.
 */
void rig_await_stalls(void);

wr_stats stats(void);
wr_census census(void);
int count_entries(const char *folder);
int open_descriptors(void);

/* Checks a pinned buffer's validity, length and every byte against what the file holds now. */
void check_page(wr_backend *backend, wr_buffer buffer, wr_file file, wr_block block);
/* The same against what it held once. */
void check_page_of(wr_backend *backend, wr_buffer buffer, const test_file *file, wr_block block);

/* wr_read_buffer, check_page, wr_unpin_buffer. */
void read_and_check(wr_backend *backend, wr_file file, wr_block block);

/* These three concern file 0. */
wr_buffer pin(wr_backend *backend, wr_block block);
wr_read start_read(wr_backend *backend, wr_block first, uint32_t count);
/* Pins the block and takes its claim for input. */
wr_buffer claim(wr_backend *backend, wr_block block);
/* Fills the claimed page as a read would, ends the claim and unpins. */
void fill_claim(wr_backend *backend, wr_buffer buffer, wr_block block);

/* Waits for the read, checks each page and unpins it. */
void finish_read(wr_backend *backend, wr_read *read);
void unpin_read(wr_backend *backend, const wr_read *read);

/* Checks that the call returns `expected`, and that wr_last_error agrees and gives a reason. */
#define FAILS(backend, call, expected)                                                             \
    (EQUAL(call, expected), EQUAL(wr_last_error(backend)->status, expected),                       \
     CHECK(is_explained(wr_last_error(backend))))
bool is_explained(const wr_error *error);
void check_last_error(const wr_backend *backend, wr_file file, wr_block block, int system_error);

#endif
