/* Memory that belongs to one process, and telling when a fork has copied some. Trusted. */
#ifndef WR_OS_PROCESS_H
#define WR_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed and page-aligned, or NULL. A forked child finds it zeroed again. */
void *wr_os_allocate(size_t size);
void wr_os_free(void *memory, size_t size);

int wr_os_process_id(void);

/* Whether a page is in private, anonymous memory, of which a fork makes a copy. */
bool wr_os_is_private(void *page);

#endif
