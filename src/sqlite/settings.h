/* The URI parameters. */
#ifndef WAITREF_SQLITE_SETTINGS_H
#define WAITREF_SQLITE_SETTINGS_H

#include "waitref.h"

enum prefetch {
    PREFETCH_AUTO,   /* only where SQLite would wait for the disk */
    PREFETCH_ALWAYS, /* as if the kernel had nothing cached, and did no read-ahead */
    PREFETCH_OFF
};

struct settings {
    uint32_t pool_size; /* in bytes */
    wr_method method;
    enum prefetch prefetch;
    bool direct;
};

/*
 * `name` is the one that xOpen was given. Returns SQLITE_OK, or an error code with a message in
 * *complaint (NULL if memory ran out), for sqlite3_free.
 */
int settings_parse(const char *name, struct settings *settings, char **complaint);

#endif
