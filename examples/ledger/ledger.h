/*
 * A crash-safe ledger of account balances, on waitref.h alone; docs/ledger.md is its manual.
 *
 * A transfer changes two pages and logs the values that it stored in them, including their new
 * checksums. Recovery stores the same values again, without looking at the page first. That repairs
 * a page that is any mixture of its versions since the last checkpoint. Any other damage remains,
 * and the checksum finds it.
 *
 * Every error ends the process, as a crash would, so there is only one way to recover.
 */
#ifndef LEDGER_H
#define LEDGER_H

#include <stdatomic.h>
#include <sys/types.h>

#include "waitref.h"

_Static_assert(sizeof(off_t) == 8, "compile with -D_FILE_OFFSET_BITS=64");

enum {
    FORMAT_VERSION = 1,
    PAGE_MAGIC = 0x47504C57, /* "WLPG" */
    BLOCK = 4096,
    ACCOUNTS_PER_PAGE = 509,
    OPENING_BALANCE = 1000,
    LOG_BUFFER = 1 << 20,
    MAX_COMMITTERS = 256
};

/* The numbers by which the pool knows the two files. */
enum {
    PAGES_FILE,
    LOG_FILE,
    FILE_COUNT
};

/* ---- What is stored. A checksum comes first, and covers the rest. ---- */

typedef struct {
    uint64_t checksum;
    uint32_t magic;
    uint32_t version;
    uint64_t changes; /* the sum over all pages is twice the last serial number */
    int64_t balances[ACCOUNTS_PER_PAGE];
} page;

/* The values that a transfer left in one account and its page. */
typedef struct {
    uint64_t account;
    int64_t balance;
    uint64_t page_changes;
    uint64_t page_checksum;
    uint64_t has_image; /* whether the record also holds a copy of the whole page */
} change;

/* One transfer in the log. */
typedef struct {
    uint64_t checksum; /* also covers the run and the position, so that no stale record passes */
    uint64_t serial;
    wr_log_position durable; /* how far the log was durable when the record was made */
    change changes[2];
    page images[2]; /* only as many are stored as the changes have */
} record;

/* Says where recovery starts. Each run begins the log afresh, at position 0. */
typedef struct {
    uint64_t checksum;
    uint64_t accounts;
    uint64_t run;         /* counts the starts of the engine */
    uint64_t log_blocks;  /* this run's log wraps around after so many; 0 if it only grows */
    wr_log_position redo; /* recovery needs the log from here on */
    uint64_t serial;      /* of the last transfer before `redo` */
} control;

/* Each size is the sum of the fields' sizes. With no padding, 32-bit and 64-bit targets agree. */
_Static_assert(sizeof(page) == BLOCK, "a page fills a block");
_Static_assert(sizeof(change) == 40, "the stored format has changed");
_Static_assert(sizeof(record) == 104 + 2 * BLOCK, "the stored format has changed");
_Static_assert(sizeof(control) == 48, "the stored format has changed");

/* ---- The engine ---- */

typedef struct {
    const char *folder;
    uint32_t accounts;
    uint32_t threads;
    uint32_t processes;
    uint32_t pool_blocks;
    uint32_t log_blocks;
    uint32_t max_flushes;
    double seconds;
    wr_method method;
    bool no_checkpoint;
    bool full_page_images;
    bool no_prefetch;
    bool buffered;
} ledger_options;

/* What the committers share. Stamps run one at a time, so the first two need no other lock. */
typedef struct {
    control next_control; /* what the next checkpoint will store */
    uint64_t last_serial;
    _Alignas(8) _Atomic wr_log_position stored_redo; /* the `redo` that is on the disk */
    atomic_bool checkpointing;
    atomic_bool stopping;
} shared_state;

typedef struct {
    int files[FILE_COUNT];
    int log_reader; /* the log again, without O_DIRECT, so that the kernel reads ahead */
    uint64_t pages;
    control control; /* as it was when this run began */
    bool verifying;  /* false during recovery, when pages may still be torn */
    wr_pool *pool;
    wr_log *log;
    shared_state *shared;
} ledger_engine;

extern ledger_options options;
extern ledger_engine engine;

/* support.c */
_Noreturn void fail(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* For a system call that failed: prints the folder, what was being done, and errno's text. */
_Noreturn void fail_errno(const char *doing);
/* For a call of the library that failed. */
_Noreturn void fail_error(const wr_error *error);
void print_error(const wr_error *error);
/* Ends the process if the status is an error. */
void must(const wr_backend *backend, wr_status status);
void *private_memory(size_t size);
void *shared_memory(size_t size);
double monotonic_seconds(void);
uint64_t mix(uint64_t state, uint64_t word);
uint64_t checksum(uint64_t seed, const void *stored, size_t size);

/* store.c */
wr_backend *open_ledger(bool create, uint32_t backends);
void close_ledger(wr_backend *backend);
wr_backend *attach(void);
uint64_t file_blocks(wr_file file);
/* Where a position lies in the log's file, and how many bytes follow before the log wraps. */
uint64_t log_offset(wr_log_position position);
uint64_t log_bytes_before_wrap(wr_log_position position);
/* Returns false if the log's file ends first. */
bool read_log_file(uint64_t offset, void *bytes, size_t size);
void store_label(wr_backend *backend);
void store_control(wr_backend *backend, control stored);
/* Makes what was replayed durable, and drops the old log. From here on every page is verified. */
void begin_run(wr_backend *backend, uint64_t log_blocks);

/* recovery.c */
size_t record_size(const record *logged);
uint64_t record_checksum(const record *logged, wr_log_position start);
wr_replay_stats replay_log(wr_backend *backend);

/* init.c, run.c and check.c */
void init_ledger(void);
void run_ledger(void);
void check_ledger(void);

#endif
