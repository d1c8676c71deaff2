/*
 * Pages that say what they are, a log, and a disk that watches and spoils writes. A page's version
 * is the log position of its last change; version 0 is a page of zeros.
 */
#ifndef WAITREF_TESTS_WRITE_DISK_H
#define WAITREF_TESTS_WRITE_DISK_H

#include "rig.h"

/* Relaxed, or ThreadSanitizer would credit the library with the test's own ordering. */
#define GET(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define SET(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)
#define BUMP(word) (atomic_fetch_add_explicit(&(word), 1, memory_order_relaxed) + 1)

typedef _Atomic uint64_t shared_word;

/* Forked processes share it. What needs the perform hook does not reach the kernel's ring. */
typedef struct {
    shared_word log_end;
    shared_word log_durable;
    shared_word log_error; /* an errno for every flush */
    shared_word locate_error;
    shared_word before_writes;
    shared_word latest[RIG_FILES][FILE_BLOCKS]; /* the shadow copy */

    /* These need the perform hook. */
    shared_word written[RIG_FILES][FILE_BLOCKS];
    shared_word synced[RIG_FILES][FILE_BLOCKS]; /* what a crash would leave */
    shared_word trouble;    /* one write in so many is torn or fails, and one flush fails */
    shared_word most_bytes; /* in one write */
    shared_word holding;    /* writes wait until it is 0 again */
    shared_word held;       /* writes that have waited */
    shared_word calls[WR_OP_READ_AHEAD + 1];
    shared_word backward_writes; /* that began before the one before them */
    shared_word last_write;
    shared_word dice;
    shared_word pretend_to_sync;
} test_disk;

extern test_disk *disk;

/* Makes `disk` afresh, and gives rig_hooks its hooks. They fail the case at a broken promise. */
void disk_install(void);

void page_fill(void *page, wr_file file, wr_block block, uint64_t version);
/* Checks that the page is one version of that block throughout. It leaves the checksum unread. */
uint64_t page_version(const void *page, wr_file file, wr_block block);

/* What the file itself holds, with the checksum checked. */
uint64_t version_on_disk(wr_file file, wr_block block);

/* Writes from this byte of any file on fail with EFBIG, under every method; UINT64_MAX lifts it. */
void limit_file_size(uint64_t bytes);

#endif
