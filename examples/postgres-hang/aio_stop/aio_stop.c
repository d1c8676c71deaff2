/*
 * Stops a backend of a stock PostgreSQL just before an AIO handle changes state.
 *
 * With log_min_messages = debug5 the server logs each change before it makes it. This module
 * watches those messages. At a stop it makes aio_stop.gate a symbolic link that names the new
 * state, and the backend goes on when somebody has removed the link.
 */
#include "postgres.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fmgr.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;

#define ANNOUNCEMENT "updating state to "

static char *gate;
static char *wanted_state;
static int changes_to_skip;
static int stops_left;
static emit_log_hook_type previous_hook;

/* This runs in critical sections, so it must not allocate, log or fail. */
static void stop_before(const char *state)
{
    if (stops_left == 0 || (wanted_state[0] != '\0' && strcmp(state, wanted_state) != 0)) {
        return;
    }
    if (changes_to_skip > 0) {
        changes_to_skip--;
        return;
    }
    stops_left--;
    if (symlink(state, gate) == 0) {
        struct stat link;
        while (lstat(gate, &link) == 0) {
            pg_usleep(1000);
        }
    }
}

static void watch_log(ErrorData *entry)
{
    if (entry->elevel == DEBUG5 && entry->message != NULL) {
        const char *found = strstr(entry->message, ANNOUNCEMENT);
        int saved_errno = errno;
        if (found != NULL) {
            stop_before(found + strlen(ANNOUNCEMENT));
        }
        errno = saved_errno;
    }
    if (previous_hook != NULL) {
        previous_hook(entry);
    }
}

void _PG_init(void)
{
    DefineCustomStringVariable("aio_stop.gate", "The link to make at a stop.", NULL, &gate, "",
                               PGC_SUSET, 0, NULL, NULL, NULL);
    DefineCustomStringVariable("aio_stop.state", "The state to stop before; empty means any.", NULL,
                               &wanted_state, "", PGC_SUSET, 0, NULL, NULL, NULL);
    DefineCustomIntVariable("aio_stop.skip", "How many such changes to let pass first.", NULL,
                            &changes_to_skip, 0, 0, INT_MAX, PGC_SUSET, 0, NULL, NULL, NULL);
    DefineCustomIntVariable("aio_stop.stops", "How many to stop at after those.", NULL, &stops_left,
                            0, 0, INT_MAX, PGC_SUSET, 0, NULL, NULL, NULL);
    MarkGUCPrefixReserved("aio_stop");
    previous_hook = emit_log_hook;
    emit_log_hook = watch_log;
}
