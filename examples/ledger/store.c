/*
 * The two files, and the pool and the log on top of them. The log's file has a label, two copies
 * of the control block, and then the records.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ledger.h"

enum {
    RECORDS_START = 3 * BLOCK,
    LOCK_ATTEMPTS = 100,
    LOCK_PAUSE_US = 10000
};

typedef struct {
    char magic[8];
    uint64_t version;
} log_label;

static const log_label LABEL = {{'W', 'R', 'L', 'E', 'D', 'G', 'E', 'R'}, FORMAT_VERSION};

ledger_engine engine;
static uint64_t trusted_copy; /* of the control block: the one that was read */

uint64_t log_offset(wr_log_position position, uint64_t *contiguous)
{
    const uint64_t circle =
        engine.control.log_blocks ? engine.control.log_blocks * BLOCK : INT64_MAX;

    *contiguous = circle - position % circle;
    return RECORDS_START + position % circle;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    uint64_t contiguous = UINT64_MAX;

    (void)context;
    extent->fd = engine.files[file];
    extent->offset = file == LOG_FILE ? log_offset(block * BLOCK, &contiguous) : block * BLOCK;
    extent->blocks = contiguous / BLOCK;
    return 0;
}

static int verify(void *context, wr_file file, wr_block block, void *bytes, uint32_t length)
{
    const page *read = bytes;

    (void)context, (void)file, (void)length;
    if (!engine.verifying) {
        return 0;
    }
    if (read->checksum != checksum(block, read, BLOCK)) {
        return EBADMSG;
    }
    return read->magic == PAGE_MAGIC && read->version == FORMAT_VERSION ? 0 : EPROTO;
}

static wr_log_position durable_log(void *context)
{
    return wr_log_durable(context);
}

static int flush_log(void *context, wr_backend *backend, wr_log_position position)
{
    must(backend, wr_log_flush(context, backend, position));
    return 0;
}

static void must_set_up(bool worked, const wr_error *error)
{
    if (!worked) {
        report(error);
        _exit(1);
    }
}

wr_backend *attach(void)
{
    const wr_hooks hooks = {.size = sizeof hooks,
                            .context = engine.log,
                            .locate = locate,
                            .verify = verify,
                            .durable_log = durable_log,
                            .flush_log = flush_log};
    wr_backend *backend = NULL;
    wr_error error;

    must_set_up(wr_backend_attach(engine.pool, &hooks, &backend, &error) == WR_OK, &error);
    return backend;
}

static void open_files(bool create)
{
    const int flags = O_RDWR | (options.buffered ? 0 : O_DIRECT) | (create ? O_CREAT | O_EXCL : 0);
    const struct flock whole = {.l_type = F_WRLCK};
    const int folder = (int)must_work(open(options.folder, O_DIRECTORY), "opening the folder");

    engine.files[LOG_FILE] = (int)must_work(openat(folder, "log", flags, 0666), "opening log");
    engine.files[PAGES_FILE] =
        (int)must_work(openat(folder, "pages", flags, 0666), "opening pages");
    engine.log_reader = (int)must_work(openat(folder, "log", O_RDONLY), "opening log");
    /* This lock is the process's own, and ends with it. One that was just killed gets a second. */
    for (int attempt = 1; fcntl(engine.files[PAGES_FILE], F_SETLK, &whole) != 0; attempt++) {
        must_work(errno == EAGAIN || errno == EACCES ? 0 : -1, "locking");
        if (attempt == LOCK_ATTEMPTS) {
            fail(1, "%s: another engine is using this ledger", options.folder);
        }
        (void)usleep(LOCK_PAUSE_US);
    }
    /* A dead engine's last child still holds these two. The library waits for its last writes. */
    must_work(flock(engine.files[LOG_FILE], LOCK_EX), "locking");
    must_work(flock(engine.files[PAGES_FILE], LOCK_EX), "locking");
    for (int file = PAGES_FILE; file <= LOG_FILE; file++) {
        wr_error error;

        must_set_up(wr_check_descriptor(engine.pool, engine.files[file], 0, &error) == WR_OK,
                    &error);
    }
    if (create) {
        must_work(fsync(folder), "syncing the folder");
        must_work(fsync((int)must_work(openat(folder, "..", O_DIRECTORY), "..")), "syncing ..");
    }
}

static void load_control(void)
{
    log_label label = {{0}, 0};
    control *stored = &engine.control;

    must_work(pread(engine.log_reader, &label, sizeof label, 0), "reading the log");
    if (memcmp(label.magic, LABEL.magic, sizeof label.magic) != 0) {
        fail(1, "%s: the log lacks a ledger's magic number", options.folder);
    }
    if (label.version != FORMAT_VERSION) {
        fail(1, "%s: the log has format version %llu, and this program knows only version %d",
             options.folder, (unsigned long long)label.version, FORMAT_VERSION);
    }
    for (trusted_copy = 0; trusted_copy < 2; trusted_copy++) {
        must_work(
            pread(engine.log_reader, stored, sizeof *stored, (off_t)(1 + trusted_copy) * BLOCK),
            "reading the log");
        if (stored->checksum == checksum(0, stored, sizeof *stored)) {
            return;
        }
    }
    fail(1, "%s: both copies of the log's control block are damaged", options.folder);
}

static void transfer_to_log(wr_backend *backend, wr_transfer transfer)
{
    transfer.fd = engine.files[LOG_FILE];
    must(backend, wr_start_transfer(backend, &transfer));
    must(backend, wr_wait_transfer(backend, &transfer));
}

static void store_log_block(wr_backend *backend, uint64_t block, const void *contents, size_t size)
{
    _Alignas(BLOCK) char bytes[BLOCK] = {0};

    memcpy(bytes, contents, size);
    transfer_to_log(backend, (wr_transfer){.op = WR_OP_DURABLE_WRITE,
                                           .memory = bytes,
                                           .offset = block * BLOCK,
                                           .length = BLOCK});
}

/* One copy at a time, and last the one that is known to be whole. */
void store_control(wr_backend *backend, control stored)
{
    stored.checksum = checksum(0, &stored, sizeof stored);
    store_log_block(backend, 2 - trusted_copy, &stored, sizeof stored);
    store_log_block(backend, 1 + trusted_copy, &stored, sizeof stored);
}

wr_backend *open_ledger(bool create, uint64_t backends)
{
    const wr_pool_config pool = {.size = sizeof pool,
                                 .blocks = (uint32_t)options.pool_blocks,
                                 .block_size = BLOCK,
                                 .max_backends = (uint32_t)backends,
                                 .method = options.method};
    const wr_log_config log = {.size = sizeof log,
                               .file = LOG_FILE,
                               .buffer_size = LOG_BUFFER,
                               .max_flushes = (uint32_t)options.max_flushes};
    wr_error error;
    size_t size = wr_pool_size(&pool, &error);

    must_set_up(size && !wr_pool_create(&pool, shared_memory(size), size, &engine.pool, &error),
                &error);
    size = wr_log_size(engine.pool, &log, &error);
    must_set_up(
        size && !wr_log_create(engine.pool, &log, shared_memory(size), size, &engine.log, &error),
        &error);
    open_files(create);
    engine.control.accounts = options.accounts;
    if (!create) {
        load_control();
    }
    engine.pages = (engine.control.accounts + ACCOUNTS_PER_PAGE - 1) / ACCOUNTS_PER_PAGE;
    engine.shared = shared_memory(sizeof *engine.shared);
    engine.shared->serial = engine.control.serial;
    wr_backend *backend = attach();

    /* A killed engine's last records may be in a cache, and must reach the disk before pages. */
    transfer_to_log(backend, (wr_transfer){.op = WR_OP_SYNC});
    return backend;
}

void close_ledger(wr_backend *backend)
{
    wr_error error;

    must(backend, wr_backend_detach(backend));
    must_set_up(wr_pool_destroy(engine.pool, &error) == WR_OK, &error);
}

/* Makes what was replayed durable, and drops the old log. From here on every page is verified. */
void begin_run(wr_backend *backend, uint64_t log_blocks)
{
    const off_t size = (off_t)(RECORDS_START + log_blocks * BLOCK);

    must(backend, wr_checkpoint(backend, NULL));
    must(backend, wr_invalidate_file(backend, PAGES_FILE));
    engine.verifying = true;
    engine.control = (control){.accounts = engine.control.accounts,
                               .run = engine.control.run + 1,
                               .log_blocks = log_blocks,
                               .serial = engine.shared->serial};
    engine.shared->next = engine.control;
    store_control(backend, engine.control);
    if (log_blocks != 0) {
        /* A durable write is much cheaper where the file has been written before. */
        const off_t end = must_work(lseek(engine.log_reader, 0, SEEK_END), "log") / BLOCK * BLOCK;
        void *zeros = shared_memory(LOG_BUFFER);

        for (off_t at = end; at < size; at += LOG_BUFFER) {
            must_work(pwrite(engine.files[LOG_FILE], zeros, LOG_BUFFER, at), "extending the log");
        }
        must_work(ftruncate(engine.files[LOG_FILE], size), "shortening the log");
    }
    (void)posix_fadvise(engine.log_reader, 0, 0, POSIX_FADV_DONTNEED);
}

void create_ledger(void)
{
    must_work(mkdir(options.folder, 0777) != 0 && errno != EEXIST ? -1 : 0, "making the folder");
    wr_backend *backend = open_ledger(true, 1);

    must(backend, wr_extend_file(backend, PAGES_FILE, 0, engine.pages));
    for (wr_block block = 0; block < engine.pages; block++) {
        wr_buffer buffer = WR_NO_BUFFER;

        must(backend, wr_new_buffer(backend, PAGES_FILE, block, &buffer));
        page *fresh = wr_buffer_page(backend, buffer);

        *fresh = (page){.magic = PAGE_MAGIC, .version = FORMAT_VERSION};
        for (uint64_t i = 0; i < ACCOUNTS_PER_PAGE; i++) {
            fresh->balances[i] =
                block * ACCOUNTS_PER_PAGE + i < options.accounts ? OPENING_BALANCE : 0;
        }
        fresh->checksum = checksum(block, fresh, BLOCK);
        must(backend, wr_unlock_buffer(backend, buffer));
        must(backend, wr_unpin_buffer(backend, buffer));
    }
    begin_run(backend, 0);
    store_log_block(backend, 0, &LABEL, sizeof LABEL); /* last, so that half a ledger is none */
    close_ledger(backend);
}
