/*
 * Scenarios of peeks. A peek's reads race with changes by design, so here a page is two relaxed
 * atomic words, which order nothing. They are equal when it is whole.
 */
#include "host.hpp"

namespace
{

constexpr uint64_t CHANGES_PER_BLOCK = 16;

wr_atomic64 *words_of(const void *frame)
{
    return reinterpret_cast<wr_atomic64 *>(
        static_cast<page *>(const_cast<void *>(frame))->untouched);
}

void write_words(wr_backend *backend, wr_buffer buffer, uint64_t value)
{
    wr_atomic64 *words = words_of(wr_buffer_page(backend, buffer));

    wr_store64(&words[0], value, WR_RELAXED);
    wr_store64(&words[1], value, WR_RELAXED);
}

/* The host reads the block in by itself, as the kernel's model has no atomic words. */
wr_buffer load(wr_backend *backend, wr_block block)
{
    const wr_buffer buffer = pin(backend, block);
    wr_start_result result = WR_IN_PROGRESS;

    REQUIRE(wr_start_buffer_io(backend, buffer, 0, nullptr, &result) == WR_OK,
            "a pinned buffer can be looked at");
    if (result == WR_READY_FOR_IO) {
        write_words(backend, buffer, (block + 1) * CHANGES_PER_BLOCK);
        REQUIRE(wr_terminate_buffer_io(backend, buffer, BLOCK_SIZE) == WR_OK, "a claim ends");
    }
    return buffer;
}

template <wr_block block> void peek_at(wr_backend *&backend)
{
    wr_peek peek;

    if (wr_peek_buffer(backend, 0, block, &peek) == WR_OK) {
        const uint64_t first = wr_load64(&words_of(peek.page)[0], WR_RELAXED);
        const uint64_t second = wr_load64(&words_of(peek.page)[1], WR_RELAXED);

        REQUIRE(!wr_peek_holds(backend, &peek) ||
                    (first == second && first / CHANGES_PER_BLOCK == block + 1),
                "a peek that holds is whole");
    }
}

/* ---- peek-change: the page is hot, so the peek makes no store that could order it ---- */

void pin_hot_page()
{
    pinned[0] = load(backends[0], 0);
    for (uint32_t use = 1; use < WR_MAX_USAGE; use++) {
        unpin(backends[0], pin(backends[0], 0));
    }
}

void change_page(wr_backend *&backend)
{
    REQUIRE(wr_lock_buffer(backend, pinned[0], WR_LOCK_EXCLUSIVE) == WR_OK, "a page can be locked");
    write_words(backend, pinned[0], CHANGES_PER_BLOCK + 1);
    REQUIRE(wr_unlock_buffer(backend, pinned[0]) == WR_OK, "a lock can be dropped");
}

/* ---- peek-reuse: the one frame goes from block 0 to block 1 ---- */

template <wr_block block> void load_and_leave(wr_backend *&backend)
{
    unpin(backend, load(backend, block));
}

void load_first_block()
{
    load_and_leave<0>(backends[0]);
}

} // namespace

const scenario peek_scenarios[] = {
    {"peek-change", 1, 2, 1, INLINE, pin_hot_page, {change_page, peek_at<0>}},
    {"peek-reuse", 1, 3, 1, INLINE, load_first_block, {load_and_leave<1>, peek_at<0>, peek_at<1>}},
    {},
};
