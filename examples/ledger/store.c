/*
 * The two files, and the pool and the log on top of them. The log's file has a label, two copies
 * of the control block, and then the records.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "ledger.h"

enum {
    LABEL_BLOCK = 0,
    FIRST_CONTROL_BLOCK = 1,
    RECORDS_START = 3 * BLOCK,
    LOCK_ATTEMPTS = 100,
    LOCK_PAUSE_US = 10000
};

typedef struct {
    char magic[8];
    uint64_t version;
} log_label;

static const log_label LABEL = {{'W', 'R', 'L', 'E', 'D', 'G', 'E', 'R'}, FORMAT_VERSION};

_Static_assert(sizeof(log_label) == 16, "the stored format has changed");

ledger_engine engine;
static uint64_t trusted_copy; /* 0 or 1: the copy of the control block that was found whole */

uint64_t file_blocks(wr_file file)
{
    const off_t size = lseek(engine.files[file], 0, SEEK_END);

    if (size < 0) {
        fail_errno(file == LOG_FILE ? "finding the size of log" : "finding the size of pages");
    }
    return (uint64_t)size / BLOCK;
}

/* The log wraps around after this many bytes. */
static uint64_t log_capacity(void)
{
    return engine.control.log_blocks != 0 ? engine.control.log_blocks * BLOCK : INT64_MAX;
}

uint64_t log_offset(wr_log_position position)
{
    return RECORDS_START + position % log_capacity();
}

uint64_t log_bytes_before_wrap(wr_log_position position)
{
    return log_capacity() - position % log_capacity();
}

bool read_log_file(uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;

    while (done < size) {
        const ssize_t got =
            pread(engine.log_reader, (char *)bytes + done, size - done, (off_t)(offset + done));

        if (got < 0) {
            fail_errno("reading the log");
        }
        if (got == 0) {
            return false;
        }
        done += (size_t)got;
    }
    return true;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    extent->fd = engine.files[file];
    if (file == LOG_FILE) {
        extent->offset = log_offset(block * BLOCK);
        extent->blocks = log_bytes_before_wrap(block * BLOCK) / BLOCK;
    } else {
        extent->offset = block * BLOCK;
        extent->blocks = UINT64_MAX / BLOCK; /* saying so saves a call for each later block */
    }
    return 0;
}

static int verify(void *context, wr_file file, wr_block block, void *bytes, uint32_t length)
{
    const page *stored = bytes;

    (void)context;
    (void)file;
    (void)length;
    if (!engine.verifying) {
        return 0;
    }
    if (stored->checksum != checksum(block, stored, BLOCK)) {
        return EBADMSG;
    }
    if (stored->magic != PAGE_MAGIC || stored->version != FORMAT_VERSION) {
        return EPROTO;
    }
    return 0;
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

    if (wr_backend_attach(engine.pool, &hooks, &backend, &error) != WR_OK) {
        fail_error(&error);
    }
    return backend;
}

static int open_in_folder(int folder, const char *name, int flags)
{
    const int fd = openat(folder, name, flags, 0666);

    if (fd < 0) {
        const bool direct_refused = errno == EINVAL && (flags & O_DIRECT) != 0;

        fail(1, "%s: opening %s: %s%s", options.folder, name, strerror(errno),
             direct_refused ? "; if the file system refuses O_DIRECT, use --buffered" : "");
    }
    return fd;
}

static void close_or_fail(int fd, const char *doing)
{
    if (close(fd) != 0) {
        fail_errno(doing);
    }
}

/* A new file's name is durable only when its folder has been synced, and so is a new folder's. */
static void sync_new_names(int folder)
{
    const int parent = open_in_folder(folder, "..", O_RDONLY | O_DIRECTORY);

    if (fsync(folder) != 0) {
        fail_errno("syncing the folder");
    }
    if (fsync(parent) != 0) {
        fail_errno("syncing the folder's parent");
    }
    close_or_fail(parent, "closing the folder's parent");
}

/* Keeps a live engine out, and waits until nothing of a dead one can write any more. */
static void lock_files(void)
{
    const struct flock whole_file = {.l_type = F_WRLCK};
    wr_error error;

    /* This lock ends with its process. Try for a second, in case the holder was just killed. */
    for (int attempt = 1; fcntl(engine.files[PAGES_FILE], F_SETLK, &whole_file) != 0; attempt++) {
        if (errno != EAGAIN && errno != EACCES) {
            fail_errno("locking");
        }
        if (attempt == LOCK_ATTEMPTS) {
            fail(1, "%s: another engine is using this ledger", options.folder);
        }
        (void)usleep(LOCK_PAUSE_US);
    }
    /* Children inherit these two locks, so they last until a dead engine's last child has gone. */
    if (flock(engine.files[LOG_FILE], LOCK_EX) != 0 ||
        flock(engine.files[PAGES_FILE], LOCK_EX) != 0) {
        fail_errno("locking");
    }
    /* This waits for any writes of a dead engine that are still in flight. */
    for (int file = 0; file < FILE_COUNT; file++) {
        if (wr_check_descriptor(engine.pool, engine.files[file], 0, &error) != WR_OK) {
            fail_error(&error);
        }
    }
}

static void open_files(bool create)
{
    const int flags = O_RDWR | (options.buffered ? 0 : O_DIRECT) | (create ? O_CREAT | O_EXCL : 0);
    const int folder = open(options.folder, O_RDONLY | O_DIRECTORY);

    if (folder < 0) {
        fail_errno("opening the folder");
    }
    engine.files[LOG_FILE] = open_in_folder(folder, "log", flags);
    engine.files[PAGES_FILE] = open_in_folder(folder, "pages", flags);
    engine.log_reader = open_in_folder(folder, "log", O_RDONLY);
    lock_files();
    if (create) {
        sync_new_names(folder);
    }
    close_or_fail(folder, "closing the folder");
}

static void check_label(void)
{
    log_label label;

    if (!read_log_file(LABEL_BLOCK * BLOCK, &label, sizeof label) ||
        memcmp(label.magic, LABEL.magic, sizeof label.magic) != 0) {
        fail(1, "%s: the log lacks a ledger's magic number", options.folder);
    }
    if (label.version != FORMAT_VERSION) {
        fail(1,
             "%s: the log has format version %" PRIu64 ", and this program knows only version %d",
             options.folder, label.version, FORMAT_VERSION);
    }
}

static control load_control(void)
{
    for (uint64_t copy = 0; copy < 2; copy++) {
        control stored;

        if (read_log_file((FIRST_CONTROL_BLOCK + copy) * BLOCK, &stored, sizeof stored) &&
            stored.checksum == checksum(0, &stored, sizeof stored)) {
            trusted_copy = copy;
            return stored;
        }
    }
    fail(1, "%s: both copies of the log's control block are damaged", options.folder);
}

/* IO on the log's file that is not a record. A sync of our own could hide an error from the pool.
 */
static void do_log_io(wr_backend *backend, wr_transfer transfer)
{
    transfer.fd = engine.files[LOG_FILE];
    must(backend, wr_start_transfer(backend, &transfer));
    must(backend, wr_wait_transfer(backend, &transfer));
}

static void store_log_block(wr_backend *backend, uint64_t block, const void *contents, size_t size)
{
    _Alignas(BLOCK) char bytes[BLOCK] = {0};

    memcpy(bytes, contents, size);
    do_log_io(backend, (wr_transfer){.op = WR_OP_DURABLE_WRITE,
                                     .memory = bytes,
                                     .offset = block * BLOCK,
                                     .length = BLOCK});
}

void store_label(wr_backend *backend)
{
    store_log_block(backend, LABEL_BLOCK, &LABEL, sizeof LABEL);
}

/* The copy that is known to be whole is overwritten last, so a crash always leaves a whole one. */
void store_control(wr_backend *backend, control stored)
{
    const uint64_t other_copy = 1 - trusted_copy;

    stored.checksum = checksum(0, &stored, sizeof stored);
    store_log_block(backend, FIRST_CONTROL_BLOCK + other_copy, &stored, sizeof stored);
    store_log_block(backend, FIRST_CONTROL_BLOCK + trusted_copy, &stored, sizeof stored);
}

static void create_pool(uint32_t backends)
{
    const wr_pool_config config = {.size = sizeof config,
                                   .blocks = options.pool_blocks,
                                   .block_size = BLOCK,
                                   .max_backends = backends,
                                   .method = options.method};
    wr_error error;
    const size_t size = wr_pool_size(&config, &error);

    if (size == 0) {
        fail_error(&error);
    }
    if (wr_pool_create(&config, shared_memory(size), size, &engine.pool, &error) != WR_OK) {
        fail_error(&error);
    }
}

static void create_log(void)
{
    const wr_log_config config = {.size = sizeof config,
                                  .file = LOG_FILE,
                                  .buffer_size = LOG_BUFFER,
                                  .max_flushes = options.max_flushes};
    wr_error error;
    const size_t size = wr_log_size(engine.pool, &config, &error);

    if (size == 0) {
        fail_error(&error);
    }
    void *region = shared_memory(size);

    if (wr_log_create(engine.pool, &config, region, size, &engine.log, &error) != WR_OK) {
        fail_error(&error);
    }
}

wr_backend *open_ledger(bool create, uint32_t backends)
{
    create_pool(backends);
    create_log();
    open_files(create);
    if (create) {
        engine.control.accounts = options.accounts;
    } else {
        check_label();
        engine.control = load_control();
    }
    engine.pages = (engine.control.accounts + ACCOUNTS_PER_PAGE - 1) / ACCOUNTS_PER_PAGE;
    engine.shared = shared_memory(sizeof *engine.shared);
    engine.shared->last_serial = engine.control.serial;
    wr_backend *backend = attach();

    /* A killed engine's last records may be in a cache, and must reach the disk before pages. */
    do_log_io(backend, (wr_transfer){.op = WR_OP_SYNC});
    return backend;
}

/* Every record has been flushed by now, so the log needs no wr_log_destroy. */
void close_ledger(wr_backend *backend)
{
    wr_error error;

    must(backend, wr_backend_detach(backend));
    if (wr_pool_destroy(engine.pool, &error) != WR_OK) {
        fail_error(&error);
    }
    close_or_fail(engine.log_reader, "closing log");
    close_or_fail(engine.files[LOG_FILE], "closing log");
    close_or_fail(engine.files[PAGES_FILE], "closing pages");
}

/* It writes zeros, since a durable write is much cheaper where the file was written before. */
static void resize_log_file(uint64_t size)
{
    static _Alignas(BLOCK) char zeros[LOG_BUFFER];
    uint64_t end = file_blocks(LOG_FILE) * BLOCK;

    while (end < size) {
        const size_t length = size - end < sizeof zeros ? (size_t)(size - end) : sizeof zeros;
        const ssize_t written = pwrite(engine.files[LOG_FILE], zeros, length, (off_t)end);

        if (written < 0) {
            fail_errno("extending the log");
        }
        end += (uint64_t)written;
    }
    if (ftruncate(engine.files[LOG_FILE], (off_t)size) != 0) {
        fail_errno("shortening the log");
    }
}

void begin_run(wr_backend *backend, uint64_t log_blocks)
{
    must(backend, wr_checkpoint(backend, NULL));
    /* The pages in the pool were never verified, so have them read again. */
    must(backend, wr_invalidate_file(backend, PAGES_FILE));
    engine.verifying = true;
    engine.control = (control){.accounts = engine.control.accounts,
                               .run = engine.control.run + 1,
                               .log_blocks = log_blocks,
                               .serial = engine.shared->last_serial};
    engine.shared->next_control = engine.control;
    store_control(backend, engine.control);
    if (log_blocks != 0) {
        resize_log_file(RECORDS_START + log_blocks * BLOCK);
    }
    /* The old log need not stay in the kernel's cache. This is only advice, so it may fail. */
    (void)posix_fadvise(engine.log_reader, 0, 0, POSIX_FADV_DONTNEED);
}
