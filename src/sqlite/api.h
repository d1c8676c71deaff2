/* SQLite's interface: through the loader's table, or directly when built with SQLITE_CORE. */
#ifndef WAITREF_SQLITE_API_H
#define WAITREF_SQLITE_API_H

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

#endif
