/* PRAGMA waitref_stats. */
#ifndef WAITREF_SQLITE_STATS_H
#define WAITREF_SQLITE_STATS_H

#include "sqlite/look_ahead.h"

/* For sqlite3_free, or NULL without memory. It starts the pool, to learn which method can be had.
 */
char *stats_json(const struct look_ahead *ahead);

#endif
