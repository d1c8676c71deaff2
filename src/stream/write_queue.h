/* Write-behind: a list of pages, of which a bounded stretch is being written. */
#ifndef WR_STREAM_WRITE_QUEUE_H
#define WR_STREAM_WRITE_QUEUE_H

#include "buffer/write_confirm.h"

/* Pages written to the kernel's cache that it has not been asked to write back. */
typedef struct wr_unpaced {
    wr_block first;
    wr_block last;
    uint64_t epoch; /* of the file, which may be forgotten meanwhile */
    wr_file file;
    uint32_t count;
} wr_unpaced;

/* confirmed <= started <= listed. It holds no pins. */
typedef struct wr_write_queue {
    wr_backend *backend;
    const wr_call *call;
    wr_write_config config;
    wr_page_item *pages;
    uint32_t listed;
    uint32_t started;
    uint32_t confirmed;
    uint32_t ios; /* among those started and not confirmed */
    wr_unpaced unpaced;
    bool sorted; /* all that will be listed is */
} wr_write_queue;

/* An empty queue. `config` may be NULL. */
wr_status wr_write_queue_init(wr_write_queue *queue, wr_backend *backend, const wr_call *call,
                              const wr_write_config *config, wr_page_item *pages);

/*
 * The first sorts and starts all that is listed; the second confirms up to that index. An error
 * drops the page that it names, unless it is an abandoned wait, and the call may be repeated.
 */
wr_status wr_write_queue_start(wr_write_queue *queue);
wr_status wr_write_queue_confirm(wr_write_queue *queue, uint32_t end);

/* Both, for the whole list. */
wr_status wr_write_queue_finish(wr_write_queue *queue);

/* After an error of a confirmation: takes that page, and those after it, as not yet started. */
void wr_write_queue_go_back(wr_write_queue *queue);

/* Asks the kernel now to write back what has been confirmed, unless it is never to be asked. */
void wr_write_queue_write_back(wr_write_queue *queue);

#endif
