/* Scenarios of changing and writing pages. A change raises a page's version, from 1. */
#include "buffer/write.h"
#include "buffer/write_claim.h"
#include "host.hpp"

namespace
{

uint32_t versions[FILE_BLOCKS]; /* the last of each block, or 0 if it was never changed */

void lock(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    REQUIRE(wr_lock_buffer(backend, buffer, mode) == WR_OK, "a valid page can be locked");
}

void unlock(wr_backend *backend, wr_buffer buffer)
{
    REQUIRE(wr_unlock_buffer(backend, buffer) == WR_OK, "a lock can be dropped");
}

void require_last_version(const page &found)
{
    REQUIRE(versions[found.block] == 0 || found.version == versions[found.block],
            "no change is lost");
}

void change(wr_backend *backend, wr_buffer buffer)
{
    page &frame = page_in(backend, buffer);

    lock(backend, buffer, WR_LOCK_EXCLUSIVE);
    require_last_version(frame);
    versions[frame.block] = ++frame.version;
    REQUIRE(wr_mark_dirty(backend, buffer, frame.version) == WR_OK, "a locked page can be dirtied");
    unlock(backend, buffer);
}

void look(wr_backend *backend, wr_buffer buffer)
{
    lock(backend, buffer, WR_LOCK_SHARED);
    require_last_version(page_in(backend, buffer));
    unlock(backend, buffer);
}

void write_out(wr_backend *backend, wr_buffer buffer)
{
    REQUIRE(wr_write_buffer(backend, buffer) == WR_OK, "a page can be written");
}

template <void (*act)(wr_backend *, wr_buffer)> void on_pinned(wr_backend *&backend)
{
    act(backend, pinned[host_of(backend)]);
}

/* The pool may be full. */
void on_block(wr_backend *backend, wr_block block, void (*act)(wr_backend *, wr_buffer))
{
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_status status = wr_read_buffer(backend, 0, block, &buffer);

    if (status != WR_ERR_POOL_FULL) {
        REQUIRE(status == WR_OK, "a blocking read succeeds");
        act(backend, buffer);
        unpin(backend, buffer);
    }
}

void forget_versions()
{
    memset(versions, 0, sizeof versions);
}

/* Read by hand, so that set-up starts no thread. */
void pin_valid(unsigned host, wr_block block)
{
    wr_start_result result = WR_IN_PROGRESS;

    pinned[host] = pin(backends[host], block);
    REQUIRE(wr_start_buffer_io(backends[host], pinned[host], 0, nullptr, &result) == WR_OK,
            "a pinned buffer can be looked at");
    if (result == WR_READY_FOR_IO) {
        page_in(backends[host], pinned[host]) = {static_cast<uint32_t>(block), 1, {}, 1};
        REQUIRE(wr_terminate_buffer_io(backends[host], pinned[host], BLOCK_SIZE) == WR_OK,
                "a claim ends");
    }
}

void checkpoint(wr_backend *&backend)
{
    uint32_t at_start[FILE_BLOCKS];

    memcpy(at_start, versions, sizeof versions);
    REQUIRE(wr_checkpoint(backend, nullptr) == WR_OK, "a checkpoint succeeds");
    for (uint32_t block = 0; block < FILE_BLOCKS; block++) {
        REQUIRE(disk.durable[block] >= at_start[block],
                "a checkpoint makes earlier changes durable");
    }
}

/* It does not know of the changes that others are making. */
void checkpoint_meanwhile(wr_backend *&backend)
{
    REQUIRE(wr_checkpoint(backend, nullptr) == WR_OK, "a checkpoint succeeds");
}

/* ---- content-lock, write: every host has block 0 pinned, and it is dirty ---- */

void share_dirty_page()
{
    forget_versions();
    for (unsigned i = 0; i < MOST_HOSTS && backends[i] != nullptr; i++) {
        pin_valid(i, 0);
    }
    change(backends[0], pinned[0]);
}

void change_twice(wr_backend *&backend)
{
    change(backend, pinned[0]);
    change(backend, pinned[0]);
}

void start_write_and_idle(wr_backend *&backend)
{
    wr_page_item item = wr_item_of(backend, pinned[0]);
    wr_log_position durable = 0;

    REQUIRE(wr_cover_page(backend, &item, &durable, nullptr) == WR_OK &&
                wr_start_writes(backend, wr_hosts_call(backend), &item, 1, durable, 1) == 1,
            "a page is dealt with");
}

void complete_second_hosts_io(wr_backend *&backend)
{
    wr_aio_poll_ring(&backend->aio, backend->aio.pool.depth);
}

void require_dirty_or_written()
{
    REQUIRE((wr_header_load(&backends[0]->headers[pinned[0]]).flags & WR_FLAG_DIRTY) != 0 ||
                disk.written[0] == versions[0],
            "a clean page has been written as it is");
}

/* ---- dirty-victim, checkpoint: the one buffer is dirty, and not pinned ---- */

void leave_dirty_page()
{
    forget_versions();
    pin_valid(0, 0);
    change(backends[0], pinned[0]);
    unpin(backends[0], pinned[0]);
}

template <wr_block block> void look_at(wr_backend *&backend)
{
    on_block(backend, block, look);
}

/* The new tag differs in its file alone, or in its block alone. */
void evict_first_block(wr_backend *&backend)
{
    const wr_file file = choose(2);
    wr_buffer buffer = WR_NO_BUFFER;

    (void)wr_pin_buffer(backend, file, 1 - file, &buffer);
}

/* ---- confirm: host 1 has claimed the dirty page, and has written it itself ---- */

void claim_for_output()
{
    wr_start_result result = WR_IN_PROGRESS;

    leave_dirty_page();
    pin_valid(1, 0);
    lock(backends[1], pinned[1], WR_LOCK_SHARED);
    REQUIRE(wr_start_buffer_io(backends[1], pinned[1], WR_IO_OUTPUT, nullptr, &result) == WR_OK &&
                result == WR_READY_FOR_IO,
            "a dirty page can be claimed");
    unlock(backends[1], pinned[1]);
    disk.logged = disk.written[0] = versions[0];
}

void end_claim_and_evict(wr_backend *&backend)
{
    REQUIRE(wr_terminate_buffer_io(backend, pinned[1], BLOCK_SIZE) == WR_OK, "a claim ends");
    unpin(backend, pinned[1]);
    evict_first_block(backend);
}

/* ---- cleaned: only the first segment has been changed, and host 1 has a page of the second ----
 */

void sync_first_segment()
{
    leave_dirty_page();
    checkpoint(backends[0]);
    pin_valid(1, SEGMENT_BLOCKS);
}

void change_and_write(wr_backend *&backend)
{
    change(backend, pinned[1]);
    write_out(backend, pinned[1]);
}

void write_first_block(wr_backend *&backend)
{
    on_block(backend, 0, write_out);
}

void checkpoint_at_the_end()
{
    checkpoint(backends[0]);
}

/* ---- write-mixture: three hosts on three buffers, and blocks 2 to 5, which span two segments ----
 */

void do_any_writing(wr_backend *&backend)
{
    for (int move = 0; move < 3; move++) {
        const unsigned kind = choose(8);

        if (kind < 4) {
            on_block(backend, 2 + choose(4), change);
        } else if (kind < 6) {
            on_block(backend, 2 + choose(4), kind == 4 ? look : write_out);
        } else if (kind < 7) {
            REQUIRE(wr_clean_ahead(backend, 3, nullptr) == WR_OK, "cleaning succeeds");
        } else {
            checkpoint_meanwhile(backend);
        }
    }
}

} // namespace

/* clang-format off */
const scenario write_scenarios[] = {
    /* name, buffers, slots, depth, kernel, prepare, hosts, conclude */
    {"content-lock",  1, 3, 1, RING, share_dirty_page,
                      {on_pinned<change>, on_pinned<look>, on_pinned<look>}, nullptr},
    {"write",         1, 3, 1, RING, share_dirty_page,
                      {change_twice, start_write_and_idle, complete_second_hosts_io},
                      require_dirty_or_written},
    {"dirty-victim",  1, 2, 1, INLINE, leave_dirty_page, {look_at<1>, look_at<0>}, nullptr},
    {"checkpoint",    1, 2, 1, INLINE, leave_dirty_page, {checkpoint, evict_first_block}, nullptr},
    {"dirty-count",   2, 2, 1, INLINE, leave_dirty_page, {checkpoint, write_first_block}, nullptr},
    {"confirm",       1, 2, 1, INLINE, claim_for_output, {checkpoint, end_claim_and_evict}, nullptr},
    {"cleaned",       2, 2, 1, INLINE, sync_first_segment,
                      {checkpoint_meanwhile, change_and_write}, checkpoint_at_the_end},
    {"write-mixture", 3, 3, 2, RING, forget_versions,
                      {do_any_writing, do_any_writing, do_any_writing}, nullptr},
    {},
};
/* clang-format on */
