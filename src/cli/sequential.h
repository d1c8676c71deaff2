/*
 * Reading to the end, in order and outside the pool, which needs neither a size nor whole blocks.
 * Each call that returns false has complained or been interrupted.
 */
#ifndef WAITREF_CLI_SEQUENTIAL_H
#define WAITREF_CLI_SEQUENTIAL_H

#include "destination.h"

/*
 * Copies whatever follows the first to->blocks of `from`, and adds that to *totals. If the copy has
 * not begun, it begins once the source has proved readable.
 */
bool sequential_copy(const data_file *from, destination *to, team_result *totals);

/* Gives a regular file that is not `sized` a descriptor of its contents, which is. */
bool sequential_snapshot(data_file *file);

#endif
