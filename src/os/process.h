/* Memory that belongs to one process, and telling when a fork has copied some. Trusted. */
#ifndef WR_OS_PROCESS_H
#define WR_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Zeroed and page-aligned, or NULL. It costs nothing until touched. A fork finds it zeroed again.
 */
void *wr_os_allocate(size_t size);
void wr_os_free(void *memory, size_t size);

int wr_os_process_id(void);

/* Whether some of a region is mapped privately, so that a fork makes a copy of it. */
bool wr_os_is_private(void *region, size_t size);

#endif
