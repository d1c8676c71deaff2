/*
 * Keeps a pool off a file until the writes of a killed pool have ended: io_uring's go on after
 * their process. docs/durability.md says how. It takes no lock on the host's files. Trusted.
 */
#ifndef WR_OS_TAKEOVER_H
#define WR_OS_TAKEOVER_H

#include <stdbool.h>
#include <stdint.h>

#define WR_NOT_ENLISTED (-1)

/* One for each pool. Its rings keep `fd` open for as long as they have IO in flight. */
typedef struct wr_guard {
    int fd;
    uint32_t token; /* tells this pool's marks from others' */
} wr_guard;

/* Returns 0 or an errno. */
int wr_os_open_guard(wr_guard *guard);
/* With `unmark`, what the pool has marked is withdrawn, for every process that shares it. */
void wr_os_close_guard(wr_guard guard, bool unmark);

/* Returns 0 if other pools can see this one's marks, and otherwise an errno. */
int wr_os_test_guard(wr_guard guard);

/*
 * Announces a backend that submits to a ring. Returns a descriptor whose end, without
 * wr_os_discharge, shows that it has died; or a negative errno.
 */
int wr_os_enlist(wr_guard guard, uint32_t slot);
void wr_os_discharge(wr_guard guard, uint32_t slot, int enlisted);

/* Comes before the pool's first write to a file through a ring. Returns 0 or an errno. */
int wr_os_mark_written(wr_guard guard, uint64_t identity);

/*
 * Blocks while another pool that has written the file has a dead backend. False if it gives up,
 * at the deadline or after ten seconds. A deadline of 0 is none.
 */
bool wr_os_await_dead_writers(wr_guard guard, uint64_t identity, uint64_t deadline);

#endif
