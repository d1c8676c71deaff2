/*
 * Linked into SQLite's own test programs, with --wrap=sqlite3_close. It registers the VFS, and has
 * each connection add its statistics to waitref-stats.jsonl, to show that the VFS was really used.
 */
#include <stdio.h>
#include <stdlib.h>

#include "sqlite/waitref_vfs.h"

int __real_sqlite3_close(sqlite3 *db);
int __wrap_sqlite3_close(sqlite3 *db);

__attribute__((constructor)) static void register_vfs(void)
{
    if (sqlite3_config(SQLITE_CONFIG_URI, 1) != SQLITE_OK ||
        sqlite3_waitrefvfs_init(NULL, NULL, NULL) != SQLITE_OK) {
        abort();
    }
}

static int record(void *log, int columns, char **values, char **names)
{
    (void)columns, (void)names;
    return fprintf(log, "%s\n", values[0]) < 0;
}

int __wrap_sqlite3_close(sqlite3 *db)
{
    FILE *log = fopen("waitref-stats.jsonl", "a");
    if (log) {
        sqlite3_exec(db, "PRAGMA waitref_stats", record, log, NULL);
        fclose(log);
    }
    return __real_sqlite3_close(db);
}
