/* The entry point, and the VFS that it registers. */
#include <pthread.h>
#include <stddef.h>

#include "sqlite/api.h"
#include "sqlite/file.h"
#include "sqlite/refusal.h"
#include "sqlite/waitref_vfs.h"

#define OLDEST_SQLITE 3031000 /* for sqlite3_uri_key */

#ifdef SQLITE_CORE
#define REGISTERED SQLITE_OK
#else
#define REGISTERED SQLITE_OK_LOAD_PERMANENTLY /* the VFS outlives the connection that loaded it */
#endif

static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;
static sqlite3_vfs *unix_vfs;
static sqlite3_vfs vfs;

/* Journals, the WAL and temporary files are the unix VFS's own, with nothing in between. */
static int vfs_open(sqlite3_vfs *self, const char *name, sqlite3_file *file, int flags,
                    int *out_flags)
{
    (void)self;
    if (name && (flags & SQLITE_OPEN_MAIN_DB)) {
        return file_open(unix_vfs, name, file, flags, out_flags);
    }
    return unix_vfs->xOpen(unix_vfs, name, file, flags, out_flags);
}

/* Returns why not, or NULL. `api` is the caller's: the global one may be another SQLite's. */
static const char *adopt(const sqlite3_api_routines *api)
{
#ifndef SQLITE_CORE
    if (sqlite3_api && sqlite3_api != api) {
        return "another copy of SQLite in this process has loaded it; load a copy of the file";
    }
#endif
    SQLITE_EXTENSION_INIT2(api)
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        return "it needs SQLite 3.31 or later";
    }
    if (!unix_vfs) {
        unix_vfs = sqlite3_vfs_find("unix");
        if (!unix_vfs) {
            return "this SQLite has no unix VFS";
        }
        /* Its other methods serve several VFSes already, and take no state from the struct. */
        vfs = *unix_vfs;
        vfs.iVersion = unix_vfs->iVersion < 3 ? unix_vfs->iVersion : 3;
        vfs.pNext = NULL;
        vfs.zName = VFS_NAME;
        vfs.szOsFile = file_size_in_memory(unix_vfs);
        vfs.xOpen = vfs_open;
    }
    return NULL;
}

static int register_vfs(void)
{
    int code = sqlite3_auto_extension((void (*)(void))refusal_report);
    if (code == SQLITE_OK && !sqlite3_vfs_find(VFS_NAME)) {
        code = sqlite3_vfs_register(&vfs, 0);
    }
    return code == SQLITE_OK ? REGISTERED : code;
}

int sqlite3_waitrefvfs_init(sqlite3 *db, char **error, const sqlite3_api_routines *api)
{
    (void)db;
    pthread_mutex_lock(&registering);
    const char *why_not = adopt(api);
    int code = why_not ? SQLITE_ERROR : register_vfs();
    pthread_mutex_unlock(&registering);
    if (why_not && error) {
#ifdef SQLITE_CORE
        *error = sqlite3_mprintf("waitref: %s", why_not);
#else
        *error = api->mprintf("waitref: %s", why_not);
#endif
    }
    return code;
}
