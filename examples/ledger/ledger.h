/*
 * A crash-safe ledger of account balances, on waitref.h alone; docs/ledger.md is its manual.
 *
 * A transfer changes two pages and logs what it stored in them, their new checksums included. Redo
 * stores the same again without looking at the page. That mends any mixture of a page's versions
 * since the last checkpoint, and leaves any other damage for the checksum to find.
 *
 * Every error ends the process, as a crash would, so there is only one way to recover.
 */
#ifndef LEDGER_H
#define LEDGER_H

#include <stdatomic.h>

#include "waitref.h"

enum {
    FORMAT_VERSION = 1,
    PAGE_MAGIC = 0x47504C57, /* "WLPG" */
    BLOCK = 4096,
    ACCOUNTS_PER_PAGE = 509,
    OPENING_BALANCE = 1000,
    LOG_BUFFER = 1 << 20,
    MOST_WORKERS = 256
};

enum {
    PAGES_FILE,
    LOG_FILE
};

/* ---- What is stored. A checksum comes first, and covers the rest. ---- */

typedef struct {
    uint64_t checksum;
    uint32_t magic;
    uint32_t version;
    uint64_t changes; /* over all pages, twice the last serial number */
    int64_t balances[ACCOUNTS_PER_PAGE];
} page;

typedef struct {
    uint64_t account;
    int64_t balance;
    uint64_t page_changes;
    uint64_t page_checksum;
    uint64_t has_image;
} change;

typedef struct {
    uint64_t checksum; /* also of its run and its position, so that no stale record passes */
    uint64_t serial;
    wr_log_position durable; /* as it was when the record was made */
    change changes[2];
    page images[2]; /* only as many as the changes have */
} record;

/* Where recovery starts. Each run begins the log afresh, at position 0. */
typedef struct {
    uint64_t checksum;
    uint64_t accounts;
    uint64_t run;
    uint64_t log_blocks; /* of the circle that this run's log lies in; 0 if it only grows */
    wr_log_position redo;
    uint64_t serial; /* of the last transfer before `redo` */
} control;

/* ---- The engine ---- */

typedef struct {
    const char *folder;
    uint64_t accounts, threads, processes, pool_blocks, log_blocks, max_flushes;
    uint64_t no_checkpoint, images, no_prefetch, json, buffered; /* flags */
    double seconds;
    wr_method method;
} ledger_options;

typedef struct {
    control next;                 /* what a checkpoint will store; under the log's lock */
    uint64_t serial;              /* the last one given out; under the log's lock */
    _Atomic wr_log_position kept; /* the stored `redo`: the log is needed from here on */
    atomic_bool checkpointing;
    atomic_bool stopping;
} shared_state;

typedef struct {
    int files[2];
    int log_reader; /* buffered, for the kernel's read-ahead */
    uint64_t pages;
    control control; /* as this run began */
    bool verifying;
    wr_pool *pool;
    wr_log *log;
    shared_state *shared;
} ledger_engine;

extern ledger_options options;
extern ledger_engine engine;

/* support.c */
_Noreturn void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Fails, with errno's text, if the result is negative. */
int64_t must_work(int64_t result, const char *doing);
void report(const wr_error *error);
/* Fails if the status is an error. */
wr_status must(const wr_backend *backend, wr_status status);
void *shared_memory(size_t size);
double now(void);
uint64_t mix(uint64_t state, uint64_t word);
uint64_t checksum(uint64_t seed, const void *stored, size_t size);

/* store.c */
wr_backend *open_ledger(bool create, uint64_t backends);
void close_ledger(wr_backend *backend);
wr_backend *attach(void);
uint64_t log_offset(wr_log_position position, uint64_t *contiguous);
void store_control(wr_backend *backend, control stored);
void begin_run(wr_backend *backend, uint64_t log_blocks);
void create_ledger(void);

/* recovery.c */
size_t record_size(const record *logged);
uint64_t record_checksum(const record *logged, wr_log_position start);
wr_replay_stats replay_log(wr_backend *backend);

/* check.c and run.c */
void check_ledger(void);
void run_ledger(void);

#endif
