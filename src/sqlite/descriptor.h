/*
 * Closing any descriptor of a file drops all of the process's locks on it, those of connections
 * that know nothing of this VFS included. So every descriptor here is the unix VFS's: it opens
 * them, and it puts off closing one for as long as any connection holds a lock.
 */
#ifndef WAITREF_SQLITE_DESCRIPTOR_H
#define WAITREF_SQLITE_DESCRIPTOR_H

#include <stdbool.h>

#include "sqlite/api.h"

/* The descriptor inside a file that `unix_vfs` opened as `name`, or -1 if it cannot be found. */
int descriptor_borrow(const sqlite3_vfs *unix_vfs, const sqlite3_file *file, const char *name);

/* What such a file has now, once descriptor_borrow has succeeded. */
int descriptor_now(const sqlite3_file *file);

/* Whether the name that it was opened by has come to mean another file, or none. */
bool descriptor_has_moved(sqlite3_file *file);

/* A second opening of the database, because O_DIRECT on SQLite's own would fail its reads. */
struct direct_twin {
    sqlite3_file *file; /* or NULL */
    int fd;
};

/* `fd` is the first opening's. Returns 0 or an errno, which is ESTALE if `name` led to another
 * file. Close the twin in either case. */
int twin_open(struct direct_twin *twin, sqlite3_vfs *unix_vfs, const char *name, int fd);
void twin_close(struct direct_twin *twin);

#endif
