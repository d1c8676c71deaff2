/*
 * A host that disturbs a connection's file, and prints what SQLite then answers: steps STEP...
 * The steps are listed in main. Each takes one argument, which may be unused.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sqlite/waitref_vfs.h"

#define FCNTL_NULL_IO 43 /* the header may be older than the library */
#define DECOYS 16

static sqlite3 *db;
static sqlite3_stmt *cursor;
static const char *deed_on_opening;

static void shell(const char *command)
{
    if (system(command) != 0) {
        exit(1);
    }
}

static int open_then_disturb(const char *path, int flags, int mode)
{
    int fd = open(path, flags, mode);
    if (deed_on_opening) {
        shell(deed_on_opening);
        deed_on_opening = NULL;
    }
    return fd;
}

/* Runs the command just after SQLite's next open(2). */
static void shell_on_opening(const char *command)
{
    sqlite3_vfs *unix_vfs = sqlite3_vfs_find("unix");
    deed_on_opening = command;
    unix_vfs->xSetSystemCall(unix_vfs, "open", (sqlite3_syscall_ptr)open_then_disturb);
}

static void open_database(const char *uri)
{
    printf("open %d\n", sqlite3_open_v2(uri, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL));
}

static void close_database(const char *unused)
{
    (void)unused;
    sqlite3_finalize(cursor);
    cursor = NULL;
    printf("close %d\n", sqlite3_close(db));
}

static void prepare(const char *sql)
{
    sqlite3_finalize(cursor);
    if (sqlite3_prepare_v2(db, sql, -1, &cursor, NULL) != SQLITE_OK) {
        printf("prepare %d\n", sqlite3_extended_errcode(db));
    }
}

/* Prints how many rows came, the sum of their first column, and the last code. */
static void fetch(const char *most)
{
    long rows = 0;
    long long sum = 0;
    int code = SQLITE_ROW;
    for (; rows != strtol(most, NULL, 10) && (code = sqlite3_step(cursor)) == SQLITE_ROW; rows++) {
        sum += sqlite3_column_int64(cursor, 0);
    }
    bool failed = code != SQLITE_ROW && code != SQLITE_DONE;
    printf("rows %ld %lld %d\n", rows, sum, failed ? sqlite3_extended_errcode(db) : 0);
}

static void run(const char *sql)
{
    prepare(sql);
    fetch("-1");
}

/* On standard error, since stock SQLite has none. */
static void print_stats(const char *unused)
{
    (void)unused;
    prepare("PRAGMA waitref_stats");
    if (sqlite3_step(cursor) == SQLITE_ROW) {
        fprintf(stderr, "%s\n", sqlite3_column_text(cursor, 0));
    }
}

static void null_io(const char *unused)
{
    (void)unused;
    printf("null-io %d\n", sqlite3_file_control(db, "main", FCNTL_NULL_IO, NULL));
}

/* Gives every descriptor number that has come free to this file. */
static void reuse(const char *path)
{
    for (int i = 0; i < DECOYS; i++) {
        if (open(path, O_RDONLY) < 0) {
            exit(1);
        }
    }
}

static void count_descriptors(const char *name)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    int fd = folder ? dirfd(folder) : -1;
    if (fd < 0) {
        exit(1);
    }
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        char target[4096] = "";
        count += readlinkat(fd, entry->d_name, target, sizeof target - 1) > 0 &&
                 strstr(target, name) != NULL;
    }
    closedir(folder);
    printf("descriptors %d\n", count);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*take)(const char *argument);
    } steps[] = {
        {"open", open_database},
        {"close", close_database},
        {"prepare", prepare},
        {"fetch", fetch},
        {"run", run},
        {"stats", print_stats},
        {"null-io", null_io},
        {"reuse", reuse},
        {"descriptors", count_descriptors},
        {"shell", shell},
        {"shell-on-opening", shell_on_opening},
    };
    if (sqlite3_waitrefvfs_init(NULL, NULL, NULL) != SQLITE_OK) {
        return 1;
    }
    for (int at = 1; at < count; at++) {
        size_t length = strcspn(arguments[at], " ");
        size_t i = 0;
        while (strlen(steps[i].name) != length ||
               memcmp(steps[i].name, arguments[at], length) != 0) {
            if (++i == sizeof steps / sizeof *steps) {
                return 2;
            }
        }
        steps[i].take(arguments[at] + length + (arguments[at][length] == ' '));
    }
    return 0;
}
