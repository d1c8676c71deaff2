/*
 * A host that links the extension: embed CASE URI
 * Table t has columns k and v, and v sums to 0 in every snapshot.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sqlite/waitref_vfs.h"

#define THREADS 4
#define CHECK(condition) check(condition, #condition, __LINE__)

static const char *uri;
static atomic_bool reading = true;

static void check(bool holds, const char *what, int line)
{
    if (!holds) {
        fprintf(stderr, "embed.c:%d: %s\n", line, what);
        _exit(1);
    }
}

static void run(sqlite3 *db, const char *sql)
{
    int code = sqlite3_exec(db, sql, NULL, NULL, NULL);
    check(code == SQLITE_OK, sqlite3_errmsg(db), __LINE__);
}

static sqlite3 *connect_to_database(void)
{
    sqlite3 *db;
    CHECK(sqlite3_open_v2(uri, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL) == SQLITE_OK);
    sqlite3_busy_timeout(db, 30000);
    run(db, "PRAGMA cache_size = 10; PRAGMA synchronous = OFF");
    return db;
}

static sqlite3_stmt *prepare(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    CHECK(sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

static void close_after_hits(sqlite3 *db)
{
    sqlite3_stmt *stats = prepare(db, "PRAGMA waitref_stats");
    CHECK(sqlite3_step(stats) == SQLITE_ROW);
    CHECK(!strstr((const char *)sqlite3_column_text(stats, 0), "\"prefetch_hits\":0"));
    sqlite3_finalize(stats);
    CHECK(sqlite3_close(db) == SQLITE_OK);
}

struct cursor {
    sqlite3 *db;
    sqlite3_stmt *rows;
    long long sum;
    bool done;
};

static struct cursor open_cursor(sqlite3 *db)
{
    return (struct cursor){.db = db, .rows = prepare(db, "SELECT v FROM t")};
}

static void *step_some(void *argument)
{
    struct cursor *cursor = argument;
    for (int row = 0; row < 500 && !cursor->done; row++) {
        int code = sqlite3_step(cursor->rows);
        CHECK(code == SQLITE_ROW || code == SQLITE_DONE);
        cursor->done = code == SQLITE_DONE;
        cursor->sum += cursor->done ? 0 : sqlite3_column_int64(cursor->rows, 0);
    }
    return NULL;
}

static void finish(struct cursor *cursor)
{
    while (!cursor->done) {
        step_some(cursor);
    }
    CHECK(cursor->sum == 0);
    sqlite3_finalize(cursor->rows);
}

/* Scans once before any writer starts: pages that it moves to the WAL are never prefetched. */
static void *read_snapshots(void *start)
{
    sqlite3 *db = connect_to_database();
    if (start != NULL) {
        struct cursor first = open_cursor(db);
        finish(&first);
        pthread_barrier_wait(start);
    }
    for (int round = 0; round < 4; round++) {
        struct cursor cursor = open_cursor(db);
        finish(&cursor);
        run(db, "SELECT v FROM t LIMIT 900");
    }
    close_after_hits(db);
    return NULL;
}

static void *write_while_they_read(void *start)
{
    sqlite3 *db = connect_to_database();
    pthread_barrier_wait(start);
    while (atomic_load(&reading)) {
        run(db, "UPDATE t SET v = -v; PRAGMA wal_checkpoint");
        usleep(5000);
    }
    CHECK(sqlite3_close(db) == SQLITE_OK);
    return NULL;
}

static void threads(void)
{
    pthread_t writer;
    pthread_t readers[THREADS];
    pthread_barrier_t start;
    CHECK(pthread_barrier_init(&start, NULL, THREADS + 1) == 0);
    CHECK(pthread_create(&writer, NULL, write_while_they_read, &start) == 0);
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_create(&readers[i], NULL, read_snapshots, &start) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(readers[i], NULL);
    }
    atomic_store(&reading, false);
    pthread_join(writer, NULL);
}

/* Each thread exits with its reads in flight. */
static void moves(void)
{
    struct cursor cursor = open_cursor(connect_to_database());
    while (!cursor.done) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, step_some, &cursor) == 0);
        pthread_join(thread, NULL);
    }
    finish(&cursor);
    close_after_hits(cursor.db);
}

/* SQLite forbids a child to use its parent's connection, but programs do, if only to close it. */
static void forks(void)
{
    struct cursor cursor = open_cursor(connect_to_database());
    for (int deed = 0; deed < 3; deed++) {
        step_some(&cursor);
        pid_t child = fork();
        if (child == 0) {
            if (deed == 0) {
                read_snapshots(NULL);
            } else if (deed == 1) {
                finish(&cursor);
            } else {
                sqlite3_finalize(cursor.rows);
            }
            CHECK(deed == 0 || sqlite3_close(cursor.db) == SQLITE_OK);
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    finish(&cursor);
    close_after_hits(cursor.db);
}

static void restarts(void)
{
    sqlite3 *db;
    read_snapshots(NULL);
    CHECK(sqlite3_shutdown() == SQLITE_OK);
    CHECK(sqlite3_waitrefvfs_init(NULL, NULL, NULL) == SQLITE_OK);
    read_snapshots(NULL);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI;
    CHECK(sqlite3_open_v2("file:x?waitref_method=x", &db, flags, "waitref") == SQLITE_CANTOPEN);
    CHECK(strstr(sqlite3_errmsg(db), "waitref_method must be"));
    sqlite3_close(db);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"threads", threads}, {"moves", moves}, {"forks", forks}, {"restarts", restarts}};
    CHECK(count == 3);
    uri = arguments[2];
    CHECK(sqlite3_waitrefvfs_init(NULL, NULL, NULL) == SQLITE_OK);
    CHECK(strcmp(sqlite3_vfs_find(NULL)->zName, "unix") == 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
