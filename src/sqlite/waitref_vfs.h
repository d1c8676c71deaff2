/* The "waitref" VFS for SQLite, for programs that link libwaitref_vfs.a instead of loading it. */
#ifndef WAITREF_VFS_H
#define WAITREF_VFS_H

#include <sqlite3.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Registers the VFS, not as the default, and returns SQLITE_OK or an error code. A program that
 * links it passes three NULLs. It may be called again, and should be after sqlite3_shutdown.
 */
__attribute__((visibility("default"))) int sqlite3_waitrefvfs_init(sqlite3 *db, char **error,
                                                                   const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
