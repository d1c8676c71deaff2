/*
 * The rule, which model/sqlite/Invalidation.tla checks: prefetched bytes are forgotten at every
 * call that takes or drops a lock, and where this connection writes. Between two such calls,
 * SQLite's own protocol keeps still every page that it will read from this file.
 */
#include "sqlite/file.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "sqlite/descriptor.h"
#include "sqlite/look_ahead.h"
#include "sqlite/refusal.h"
#include "sqlite/stats.h"

#ifndef SQLITE_FCNTL_NULL_IO /* the SQLite that loads this may be newer than the header */
#define SQLITE_FCNTL_NULL_IO 43
#endif

struct file {
    sqlite3_file base;
    struct store store;
    struct direct_twin twin;
    struct look_ahead ahead;
    sqlite3_int64 inner[]; /* the unix VFS's file */
};

int file_size_in_memory(const sqlite3_vfs *unix_vfs)
{
    return (int)sizeof(struct file) + unix_vfs->szOsFile;
}

static sqlite3_file *inner(sqlite3_file *base)
{
    return (sqlite3_file *)((struct file *)base)->inner;
}

#define FORWARD(base, method, ...) inner(base)->pMethods->method(inner(base), ##__VA_ARGS__)

static void forget_all(sqlite3_file *base)
{
    struct file *file = (struct file *)base;
    store_forget_all(&file->store);
    look_ahead_restart(&file->ahead);
}

static int file_close(sqlite3_file *base)
{
    struct file *file = (struct file *)base;
    store_stop(&file->store);
    look_ahead_free(&file->ahead);
    twin_close(&file->twin);
    return FORWARD(base, xClose);
}

/* Anything short of the whole is left to the unix VFS, so its errors are the ones that SQLite sees.
 */
static int read_from_anywhere(sqlite3_file *base, void *bytes, uint32_t amount, uint64_t offset,
                              enum source *source)
{
    struct store *store = &((struct file *)base)->store;
    bool always = store->settings.prefetch == PREFETCH_ALWAYS;
    if (store_read(store, bytes, amount, offset)) {
        *source = FROM_POOL;
        return SQLITE_OK;
    }
    if (always || kernel_cache_skip(&store->kernel)) {
        *source = always ? FROM_DISK : FROM_KERNEL_CACHE;
        return FORWARD(base, xRead, bytes, (int)amount, (sqlite3_int64)offset);
    }
    uint64_t before = kernel_cache_before();
    int code = FORWARD(base, xRead, bytes, (int)amount, (sqlite3_int64)offset);
    *source = kernel_cache_missed(&store->kernel, before, amount) ? FROM_DISK : FROM_KERNEL_CACHE;
    return code;
}

static int file_read(sqlite3_file *base, void *bytes, int amount, sqlite3_int64 offset)
{
    struct file *file = (struct file *)base;
    enum source source = FROM_KERNEL_CACHE;
    int code;
    if (file->store.settings.prefetch == PREFETCH_OFF) {
        return FORWARD(base, xRead, bytes, amount, offset);
    }
    if (offset < FILE_HEADER_SIZE) {
        /* SQLite is looking for others' changes. Under nolock=1 no lock call comes with that. */
        forget_all(base);
        code = FORWARD(base, xRead, bytes, amount, offset);
    } else {
        code = read_from_anywhere(base, bytes, (uint32_t)amount, (uint64_t)offset, &source);
    }
    if (code == SQLITE_OK) {
        look_ahead_read(&file->ahead, bytes, (uint32_t)amount, (uint64_t)offset, source);
    }
    return code;
}

static int file_write(sqlite3_file *base, const void *bytes, int amount, sqlite3_int64 offset)
{
    struct file *file = (struct file *)base;
    int code = FORWARD(base, xWrite, bytes, amount, offset);
    store_forget(&file->store, (uint32_t)amount, (uint64_t)offset);
    if (code == SQLITE_OK) {
        look_ahead_wrote(&file->ahead, bytes, (uint32_t)amount, (uint64_t)offset);
    }
    return code;
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 size)
{
    forget_all(base);
    return FORWARD(base, xTruncate, size);
}

static int file_lock(sqlite3_file *base, int level)
{
    forget_all(base);
    return FORWARD(base, xLock, level);
}

static int file_unlock(sqlite3_file *base, int level)
{
    forget_all(base);
    return FORWARD(base, xUnlock, level);
}

static int file_shm_lock(sqlite3_file *base, int first, int count, int flags)
{
    forget_all(base);
    return FORWARD(base, xShmLock, first, count, flags);
}

/* SQLite passes the result, the pragma's name and its argument. */
static int pragma_stats(struct file *file, char **words)
{
    if (words[2]) {
        words[0] = sqlite3_mprintf("waitref_stats takes no value");
        return SQLITE_ERROR;
    }
    words[0] = stats_json(&file->ahead);
    return words[0] ? SQLITE_OK : SQLITE_NOMEM;
}

/* The descriptor's number may go to any file next, and the twin must not outlive it. */
static void let_go(struct file *file)
{
    store_disable(&file->store, "SQLite has closed the file's descriptor");
    twin_close(&file->twin);
}

static int forward_control(sqlite3_file *base, int op, void *argument)
{
    struct file *file = (struct file *)base;
    if (op == SQLITE_FCNTL_NULL_IO) { /* a worker's read must not start after the closing */
        forget_all(base);
        store_stop(&file->store);
    }
    int code = FORWARD(base, xFileControl, op, argument);
    /* Judged by the effect: an older SQLite ignores that request, and a newer may have others. */
    if (!file->store.disabled && descriptor_now(inner(base)) != file->store.kernel.fd) {
        let_go(file);
    }
    return code;
}

static int file_control(sqlite3_file *base, int op, void *argument)
{
    char **words = (char **)argument;
    if (op == SQLITE_FCNTL_PRAGMA && sqlite3_stricmp(words[1], "waitref_stats") == 0) {
        return pragma_stats((struct file *)base, words);
    }
    if (op == SQLITE_FCNTL_ROLLBACK_ATOMIC_WRITE) {
        forget_all(base);
    }
    int code = forward_control(base, op, argument);
    if (op == SQLITE_FCNTL_VFSNAME && code == SQLITE_OK) {
        words[0] = sqlite3_mprintf(VFS_NAME "/%z", words[0]);
    }
    return code;
}

static int file_sync(sqlite3_file *base, int flags)
{
    return FORWARD(base, xSync, flags);
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
    return FORWARD(base, xFileSize, size);
}

static int file_check_reserved_lock(sqlite3_file *base, int *reserved)
{
    return FORWARD(base, xCheckReservedLock, reserved);
}

static int file_sector_size(sqlite3_file *base)
{
    return FORWARD(base, xSectorSize);
}

static int file_characteristics(sqlite3_file *base)
{
    return FORWARD(base, xDeviceCharacteristics);
}

static int file_shm_map(sqlite3_file *base, int region, int size, int extend, volatile void **map)
{
    return FORWARD(base, xShmMap, region, size, extend, map);
}

static void file_shm_barrier(sqlite3_file *base)
{
    FORWARD(base, xShmBarrier);
}

static int file_shm_unmap(sqlite3_file *base, int remove)
{
    return FORWARD(base, xShmUnmap, remove);
}

static int file_fetch(sqlite3_file *base, sqlite3_int64 offset, int amount, void **page)
{
    return FORWARD(base, xFetch, offset, amount, page);
}

static int file_unfetch(sqlite3_file *base, sqlite3_int64 offset, void *page)
{
    return FORWARD(base, xUnfetch, offset, page);
}

static const sqlite3_io_methods methods = {
    .iVersion = 3,
    .xClose = file_close,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_sync,
    .xFileSize = file_size,
    .xLock = file_lock,
    .xUnlock = file_unlock,
    .xCheckReservedLock = file_check_reserved_lock,
    .xFileControl = file_control,
    .xSectorSize = file_sector_size,
    .xDeviceCharacteristics = file_characteristics,
    .xShmMap = file_shm_map,
    .xShmLock = file_shm_lock,
    .xShmBarrier = file_shm_barrier,
    .xShmUnmap = file_shm_unmap,
    .xFetch = file_fetch,
    .xUnfetch = file_unfetch,
};

/* Returns 0 or an errno. */
static int go_direct(struct file *file, sqlite3_vfs *unix_vfs, const char *name)
{
    struct store *store = &file->store;
    int failure = twin_open(&file->twin, unix_vfs, name, store->kernel.fd);
    if (!failure) {
        store->pool_fd = file->twin.fd;
    } else if (failure == ESTALE || descriptor_has_moved(inner(&file->base))) {
        /* Stock SQLite goes on with the file that it has, which no name may lead to again. */
        twin_close(&file->twin);
        store->settings.direct = false;
        return 0;
    }
    return failure;
}

/* What the user insisted on, and this machine may refuse, is tried now, while an error can be
 * shown. */
static int meet_demands(struct file *file, sqlite3_vfs *unix_vfs, const char *name,
                        char **complaint)
{
    struct store *store = &file->store;
    if (store->disabled ||
        (!store->settings.direct && store->settings.method != WR_METHOD_IO_URING)) {
        return SQLITE_OK;
    }
    int failure = store->settings.direct ? go_direct(file, unix_vfs, name) : 0;
    if (failure) {
        *complaint = sqlite3_mprintf("waitref_direct: cannot open %s with O_DIRECT: %s", name,
                                     strerror(failure));
        return SQLITE_CANTOPEN;
    }
    wr_error error;
    char text[256];
    if (!store_start(store, &error)) {
        *complaint = sqlite3_mprintf("%s", wr_format_error(&error, text, sizeof text));
        return SQLITE_CANTOPEN;
    }
    return SQLITE_OK;
}

static int refuse(sqlite3_file *base, char *complaint)
{
    if (!complaint) {
        return SQLITE_NOMEM;
    }
    refusal_open(base, complaint);
    return SQLITE_OK;
}

int file_open(sqlite3_vfs *unix_vfs, const char *name, sqlite3_file *base, int flags,
              int *out_flags)
{
    struct file *file = (struct file *)base;
    char *complaint = NULL;
    memset(file, 0, offsetof(struct file, ahead.sightings.pages));
    if (settings_parse(name, &file->store.settings, &complaint) != SQLITE_OK) {
        return refuse(base, complaint);
    }
    int code = unix_vfs->xOpen(unix_vfs, name, inner(base), flags, out_flags);
    if (code != SQLITE_OK) {
        return code;
    }
    file->ahead.store = &file->store;
    file->store.pool_fd = descriptor_borrow(unix_vfs, inner(base), name);
    kernel_cache_init(&file->store.kernel, file->store.pool_fd);
    if (file->store.pool_fd < 0 && descriptor_has_moved(inner(base))) {
        store_disable(&file->store, "the file was moved as it was opened");
    }
    if (file->store.pool_fd < 0 && !file->store.disabled) {
        complaint = sqlite3_mprintf("cannot find the descriptor of %s in SQLite %s", name,
                                    sqlite3_libversion());
    } else if (meet_demands(file, unix_vfs, name, &complaint) == SQLITE_OK) {
        base->pMethods = &methods;
        return SQLITE_OK;
    }
    file_close(base);
    return refuse(base, complaint);
}
