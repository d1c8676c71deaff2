#include "world.h"

#include "os/error.h"

shared_words shared;
holdings me;

wr_backend backend;
wr_pool pool;
wr_header headers[BUFFERS];
char pages[BUFFERS * BLOCK_SIZE];
wr_atomic32 buckets[BUCKETS];
wr_atomic64 epochs[FILES];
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
    backend.aio = (wr_aio){.handles = handles,
                           .targets = targets,
                           .rings = rings,
                           .counters = &counters,
                           .handle_count = HANDLES,
                           .depth = DEPTH,
                           .combine = COMBINE,
                           .block_size = BLOCK_SIZE,
                           .slot = MY_SLOT,
                           .idle = idle,
                           .busy = busy};
    for (uint32_t i = 0; i < DEPTH; i++) {
        requests[i].handle = MY_SLOT * DEPTH + i;
        requests[i].pieces = pieces;
    }
    backend.pool = &pool;
    backend.headers = headers;
    backend.pages = pages;
    backend.buckets = buckets;
    backend.epochs = epochs;
    backend.blocks = BUFFERS;
    backend.max_files = FILES;
    backend.bucket_bits = 1;
    backend.last_location.file = WR_NO_FILE;
}

uint8_t element_of(const void *address, uint16_t element_size, size_t array_size)
{
    CHECK((size_t)__CPROVER_POINTER_OFFSET(address) < array_size, "a shared access is in bounds");
    return (uint8_t)((uint16_t)__CPROVER_POINTER_OFFSET(address) / (uint32_t)element_size);
}

/* In place of os/error.c, whose memset would hide the backend's constants from CBMC. */
wr_status wr_fail(wr_error *error, wr_status status, const char *operation, const char *reason)
{
    (void)operation;
    (void)reason;
    CHECK(error == NULL || error == &backend.error, "an error goes to the backend, or nowhere");
    if (error != NULL) {
        backend.error.status = status;
    }
    return status;
}

void wr_error_add_block(wr_error *error, wr_file file, wr_block block)
{
    if (error != NULL) {
        backend.error.file = file;
        backend.error.block = block;
    }
}

void wr_error_add_errno(wr_error *error, int system_error)
{
    if (error != NULL) {
        backend.error.system_error = system_error;
    }
}
