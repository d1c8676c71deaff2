#include "scatter.h"

#include <string.h>

#include "bench.h"

enum {
    SPREAD = 3,        /* the file has so many blocks for each dirty page */
    SCRAMBLE = 1000003 /* a prime, which shuffles the order of dirtying */
};

void dirty_scattered_pages(wr_backend *backend, uint32_t pages)
{
    uint64_t random = 1;
    for (uint64_t i = 0; i < pages; i++) {
        wr_block block = (i * SCRAMBLE % pages * SPREAD) + (next_random(&random) % (SPREAD - 1));
        wr_buffer buffer = WR_NO_BUFFER;
        require_ok(backend, wr_new_buffer(backend, 0, block, &buffer));
        memset(wr_buffer_page(backend, buffer), (int)(1 + (i % 255)), BLOCK);
        require_ok(backend, wr_unlock_buffer(backend, buffer));
        require_ok(backend, wr_unpin_buffer(backend, buffer));
    }
}
