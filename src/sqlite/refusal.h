/*
 * xOpen can return a code but no message. So a database whose settings are wrong opens as a
 * stand-in that holds the message and touches no file. An automatic extension, which can return a
 * message, then fails sqlite3_open. ATTACH runs no extension: there the first use of the stand-in
 * fails.
 */
#ifndef WAITREF_SQLITE_REFUSAL_H
#define WAITREF_SQLITE_REFUSAL_H

#include "sqlite/api.h"

/* Makes `file` a stand-in, which takes `complaint` over. */
void refusal_open(sqlite3_file *file, char *complaint);

/* The automatic extension. */
int refusal_report(sqlite3 *db, char **error, const sqlite3_api_routines *api);

#endif
