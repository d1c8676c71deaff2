/* A main database file: the unix VFS's, with prefetched bytes in front of its reads. */
#ifndef WAITREF_SQLITE_FILE_H
#define WAITREF_SQLITE_FILE_H

#include "sqlite/api.h"

#define VFS_NAME "waitref"

int file_size_in_memory(const sqlite3_vfs *unix_vfs);

/* As xOpen. */
int file_open(sqlite3_vfs *unix_vfs, const char *name, sqlite3_file *base, int flags,
              int *out_flags);

#endif
