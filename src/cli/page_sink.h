/* Where --out sends the pages. Each call that returns false has complained. */
#ifndef WAITREF_CLI_PAGE_SINK_H
#define WAITREF_CLI_PAGE_SINK_H

#include "block_list.h"

typedef struct {
    FILE *stream;
    const char *name;
    struct stat identity;
    bool is_stdout; /* "-", or a path that leads there */
    bool is_stored; /* a file or block device that the tool has opened, and so must sync */
} page_sink;

/* Opens and empties `path`, unless that would harm an input. Close it in either case. */
bool page_sink_open(page_sink *sink, const char *path, const data_file *file,
                    const block_list *list, const wr_pool *pool);
bool page_sink_write(page_sink *sink, const void *page, size_t length);

/* Returns `ok`, or false if the last bytes could not be written, or the file made durable. */
bool page_sink_close(page_sink *sink, bool ok);

#endif
