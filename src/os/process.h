/* Memory that belongs to one process, and telling when one has forked or ended. Trusted. */
#ifndef WR_OS_PROCESS_H
#define WR_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Zeroed and page-aligned, or NULL. It costs nothing until touched. A fork finds it zeroed again.
 */
void *wr_os_allocate(size_t size);
void wr_os_free(void *memory, size_t size);

int wr_os_process_id(void);

typedef struct wr_process {
    uint64_t name;       /* its number and its time of birth; 0 if /proc does not say */
    uint64_t namespaces; /* in which those two mean something */
} wr_process;

wr_process wr_os_this_process(void);

/* For a process of the caller's own namespaces. False when in doubt. */
bool wr_os_process_has_ended(uint64_t name);

/* Whether some of a region is mapped privately, so that a fork makes a copy of it. */
bool wr_os_is_private(void *region, size_t size);

#endif
