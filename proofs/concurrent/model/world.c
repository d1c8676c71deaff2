#include "world.h"

shared_words shared;
holdings me;

wr_backend backend;
wr_pool pool;
wr_header headers[BUFFERS];
char pages[BUFFERS * BLOCK_SIZE];
char copies[BUFFERS * BLOCK_SIZE];
wr_held_lock held_locks[BUFFERS];
wr_atomic32 buckets[BUCKETS];
wr_atomic64 epochs[FILES];
wr_atomic64 log_positions[BUFFERS];
wr_dirty_note dirty_notes[BUFFERS];
wr_file_state files[FILES];
wr_io_handle handles[HANDLES];
uint32_t targets[HANDLES * COMBINE];
wr_ring rings[SLOTS];
wr_counters counters;
wr_io_request requests[DEPTH];

/* The requests share these: no harness looks at the pieces of two. */
static struct iovec pieces[BUFFERS];
static wr_io_request *idle[DEPTH];
static wr_io_request *busy[DEPTH];

void build_world(void)
{
    backend.aio = (wr_aio){.pool = {.handles = handles,
                                    .targets = targets,
                                    .rings = rings,

                                    .poisoned = &pool.poisoned,
                                    .loss_count = &pool.flushes.loss_count,
                                    .handle_count = HANDLES,
                                    .depth = DEPTH,
                                    .combine = COMBINE,
                                    .block_size = BLOCK_SIZE,

                                    .events = WR_NO_EVENTS,
                                    .local = WITH_LOCAL},
                           .hooks = &backend.hooks,
                           .counters = &counters,
                           .slot = MY_SLOT,
                           .max_ios = DEPTH,
                           .idle = idle,
                           .busy = busy};
    for (uint32_t i = 0; i < DEPTH; i++) {
        requests[i].handle = MY_SLOT * DEPTH + i;
        requests[i].pieces = pieces;
        requests[i].aio = &backend.aio;
    }
    backend.pool = &pool;
    backend.headers = headers;
    backend.pages = pages;
    backend.copies = copies;
    backend.locks = held_locks;
    backend.buckets = buckets;
    backend.epochs = epochs;
    backend.files = files;
    backend.log_positions = log_positions;
    backend.dirty_notes = dirty_notes;
    backend.blocks = BUFFERS;
    backend.max_files = FILES;
    backend.bucket_bits = 1;
    backend.last_location.file = WR_NO_FILE;
}

uint8_t element_of(const void *address, uint16_t element_size, size_t array_size)
{
    const uint16_t offset = (uint16_t)__CPROVER_POINTER_OFFSET(address);
    uint8_t index = 0;

    CHECK((size_t)__CPROVER_POINTER_OFFSET(address) < array_size, "a shared access is in bounds");
    if (element_size == array_size) {
        return 0;
    }
    if (element_size == WR_CACHE_LINE) {
        return (uint8_t)(offset >> 6);
    }
    if (element_size == sizeof(wr_atomic64)) {
        return (uint8_t)(offset >> 3);
    }
    for (size_t start = element_size; start < array_size; start += element_size) {
        index += offset >= start;
    }
    return index;
}

/* In every harness: the real one's memset would hide the backend's constants from CBMC. */
wr_status stub_wr_fail(wr_error *error, wr_status status, const char *operation, const char *reason)
{
    (void)operation;
    (void)reason;
    if (error != NULL) {
        error->status = status;
        error->system_error = 0;
        error->block = WR_NO_BLOCK;
    }
    return status;
}
