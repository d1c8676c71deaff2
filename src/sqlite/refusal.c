#include "sqlite/refusal.h"

#include <stdio.h>
#include <string.h>

struct refusal {
    sqlite3_file base;
    char *complaint;
    int told;
};

/* SQLite's own message will name no cause, and few programs listen to its log. */
static int refuse(sqlite3_file *file)
{
    struct refusal *refusal = (struct refusal *)file;
    if (!refusal->told) {
        refusal->told = 1;
        sqlite3_log(SQLITE_CANTOPEN, "waitref: %s", refusal->complaint);
        fprintf(stderr, "waitref: %s\n", refusal->complaint);
    }
    return SQLITE_CANTOPEN;
}

static int refused_close(sqlite3_file *file)
{
    sqlite3_free(((struct refusal *)file)->complaint);
    return SQLITE_OK;
}

/* Opening reads the header, and must get as far as the automatic extensions. */
static int refused_read(sqlite3_file *file, void *bytes, int amount, sqlite3_int64 offset)
{
    (void)file, (void)offset;
    memset(bytes, 0, (size_t)amount);
    return SQLITE_IOERR_SHORT_READ;
}

static int refused_write(sqlite3_file *file, const void *bytes, int amount, sqlite3_int64 offset)
{
    (void)bytes, (void)amount, (void)offset;
    return refuse(file);
}

static int refused_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    (void)size;
    return refuse(file);
}

static int refused_size(sqlite3_file *file, sqlite3_int64 *size)
{
    (void)size;
    return refuse(file);
}

static int refused_sync_or_lock(sqlite3_file *file, int how)
{
    (void)how;
    return refuse(file);
}

static int refused_unlock(sqlite3_file *file, int level)
{
    (void)file, (void)level;
    return SQLITE_OK;
}

static int refused_check_lock(sqlite3_file *file, int *reserved)
{
    (void)reserved;
    return refuse(file);
}

static int refused_control(sqlite3_file *file, int op, void *argument)
{
    (void)file, (void)op, (void)argument;
    return SQLITE_NOTFOUND;
}

static int nothing_special(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = refused_close,
    .xRead = refused_read,
    .xWrite = refused_write,
    .xTruncate = refused_truncate,
    .xSync = refused_sync_or_lock,
    .xFileSize = refused_size,
    .xLock = refused_sync_or_lock,
    .xUnlock = refused_unlock,
    .xCheckReservedLock = refused_check_lock,
    .xFileControl = refused_control,
    .xSectorSize = nothing_special,
    .xDeviceCharacteristics = nothing_special,
};

void refusal_open(sqlite3_file *file, char *complaint)
{
    *(struct refusal *)file = (struct refusal){.base = {&methods}, .complaint = complaint};
}

int refusal_report(sqlite3 *db, char **error, const sqlite3_api_routines *api)
{
    (void)api;
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (!file || file->pMethods != &methods) {
        return SQLITE_OK;
    }
    *error = sqlite3_mprintf("waitref: %s", ((struct refusal *)file)->complaint);
    return SQLITE_CANTOPEN;
}
