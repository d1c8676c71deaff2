/* Prefetching: a window of look-ahead that keeps no pins, and never waits. */
#include "buffer/buffer_ring.h"
#include "buffer/pin.h"
#include "core/io_budget.h"
#include "pool/grants.h"
#include "pool/locate.h"
#include "stream/window.h"

static uint32_t advise_kernel(wr_backend *backend, wr_file file, const wr_block *blocks,
                              uint32_t count)
{
    for (uint32_t start = 0, length = 1; start < count; start += length, length = 1) {
        if (blocks[start] == WR_NO_BLOCK || wr_seems_present(backend, file, blocks[start])) {
            continue;
        }
        while (start + length < count && blocks[start + length] == blocks[start] + length &&
               blocks[start + length] != WR_NO_BLOCK) {
            length++;
        }
        (void)wr_perform_on_blocks(backend, WR_OP_READ_AHEAD, file, blocks[start], length, NULL);
    }
    return count;
}

/* How many IOs can be started with none of them done inline. */
static uint32_t ios_in_reach(wr_backend *backend)
{
    const wr_aio *aio = &backend->aio;
    const uint32_t spare = wr_aio_spare_handles(&backend->aio);
    const uint32_t queue = aio->workers != NULL ? backend->pool->config.worker_queue : UINT32_MAX;
    const uint32_t room = queue > aio->busy_count ? queue - aio->busy_count : 0;

    return spare < room ? spare : room;
}

/* Takes up to *frames new frames. Returns how many leading blocks it dealt with. */
static uint32_t prefetch_window(wr_backend *backend, wr_file file, const wr_block *blocks,
                                uint32_t count, uint32_t *frames)
{
    const uint32_t reach = ios_in_reach(backend);
    wr_io_budget budget = {0, 0, WR_NO_FILE, reach, backend->aio.pool.combine, true};
    wr_buffer pins[WR_WINDOW_BLOCKS];
    uint8_t origins[WR_WINDOW_BLOCKS];
    wr_window window;
    uint32_t pin_count = 0;
    uint32_t i = 0;

    window.count = 0;
    for (; i < count && pin_count < WR_WINDOW_BLOCKS; i++) {
        wr_pinned pinned = WR_NOTHING_PINNED;

        if (blocks[i] == WR_NO_BLOCK || wr_seems_present(backend, file, blocks[i])) {
            continue;
        }
        if (*frames == 0 || (budget.left == 0 && !wr_budget_fits(budget, file, blocks[i])) ||
            wr_pin(backend, file, blocks[i], WR_PIN_HINT, WR_PIN_OF_STREAM, &pinned) != WR_OK) {
            break;
        }
        if ((pinned.flags & (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)) == 0) {
            const wr_page_item miss = {blocks[i], file, pinned.buffer, pin_count};

            wr_note_prefetch(backend, pinned.buffer, false);
            window.misses[window.count++] = miss;
            budget = wr_budget_spend(budget, file, blocks[i]);
            (*frames)--;
        }
        pins[pin_count++] = pinned.buffer;
    }
    /* The budget is only an estimate: a segment's end, or another's claim, splits an IO. */
    wr_window_read(&window, backend, &WR_HASTY_CALL, 0, wr_aio_ios_of(&backend->aio, NULL) + reach,
                   origins);
    while (pin_count > 0) {
        wr_unpin(backend, pins[--pin_count], WR_PIN_OF_STREAM);
    }
    return i;
}

uint32_t wr_prefetch_blocks(wr_backend *backend, wr_file file, const wr_block *blocks,
                            uint32_t count)
{
    if (file >= backend->max_files) {
        return 0;
    }
    if (backend->pool->config.method == WR_METHOD_SYNC) {
        return advise_kernel(backend, file, blocks, count);
    }
    /* More than a stream's share, and it would begin to evict what it has just read. */
    const uint32_t share = wr_fair_share(backend);
    uint32_t frames = wr_ring_look_ahead(backend->ring, share > 0 ? share : 1);
    uint32_t done = 0;

    for (uint32_t step = 1; done < count && step != 0; done += step) {
        step = prefetch_window(backend, file, blocks + done, count - done, &frames);
    }
    return done;
}
