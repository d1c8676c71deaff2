/* Scenarios of reading. scenarios.toml has each one's claim and bounds. */
#include <initializer_list>

#include "host.hpp"

namespace
{

template <wr_block block> void use(wr_backend *&backend)
{
    use_block(backend, block);
}

/* Each host has a read of block 0 that is not yet started. */
void pin_for_all()
{
    for (unsigned i = 0; i < MOST_HOSTS && backends[i] != nullptr; i++) {
        REQUIRE(wr_pin_read_buffers(backends[i], &reads[i], 0, 0, 1) == WR_OK, "block 0 is pinned");
        pinned[i] = reads[i].buffers[0];
    }
}

void start_own_read(wr_backend *&backend)
{
    wr_read &read = reads[host_of(backend)];

    read.started = 0;
    REQUIRE(wr_async_read_buffers(backend, &read) == WR_OK, "a read starts");
}

/* ---- publication: the first IO fails, so only the second is published with ERROR ---- */

void read_twice(wr_backend *&backend)
{
    start_own_read(backend);
    start_own_read(backend);
}

void pair_word_with_ref(wr_backend *&backend)
{
    uint64_t ref = WR_NO_REF;
    const uint32_t flags = wr_header_load_with_ref(&backend->headers[pinned[1]], &ref).flags;

    if ((flags & WR_FLAG_PUBLISHED) != 0) {
        REQUIRE(ref == wr_pack_ref(0, (flags & WR_FLAG_ERROR) != 0 ? 2 : 1),
                "the reference is that of the IO which the word shows");
        wait_on(backend, {ref});
    }
}

/* ---- join ---- */

void join_and_wait(wr_backend *&backend)
{
    const wr_read &read = reads[host_of(backend)];

    start_own_read(backend);
    if (read.ref.value != WR_NO_REF) {
        wait_on(backend, read.ref);
        check_page(backend, read.buffers[0], 0);
    }
}

/* ---- generation, handle-reuse, ring-lock: host 0 has one handle, and block 0 in flight ---- */

void issue_first_block()
{
    pin_for_all();
    start_own_read(backends[0]);
    first_ref = reads[0].ref;
    REQUIRE(wr_pin_read_buffers(backends[0], &reads[0], 0, 1, 1) == WR_OK, "block 1 is pinned");
}

void wait_on_first_ref(wr_backend *&backend)
{
    wait_on(backend, first_ref);
    check_page(backend, pinned[host_of(backend)], 0);
}

void poll_first_ref(wr_backend *&backend)
{
    if (wr_poll_ref(backend, first_ref)) {
        check_page(backend, pinned[host_of(backend)], 0);
    }
}

void only_complete(wr_backend *&backend)
{
    (void)wr_poll_ref(backend, first_ref);
}

/* ---- listing: the handle that reads block 0 is reused for block 1 ---- */

void issue_observed_block()
{
    issue_first_block();
    for (wr_atomic64 &field : backends[0]->aio.pool.handles[0].listed) {
        make_word(&field);
    }
}

void list_ios(wr_backend *& /*backend*/)
{
    wr_io_info info;

    REQUIRE(wr_pool_ios(pool, &info, 1) == 0 || info.first + 1 == wr_ref_generation(info.ref.value),
            "a listed block is that of the listed reference");
}

/* ---- valid, buffer-sleep: host 0 holds a claim, and fills in a short page ---- */

constexpr uint32_t SHORT_LENGTH = offsetof(page, version);

void claim_first_block()
{
    wr_start_result result = WR_IN_PROGRESS;

    pin_for_all();
    REQUIRE(wr_start_buffer_io(backends[0], pinned[0], 0, nullptr, &result) == WR_OK &&
                result == WR_READY_FOR_IO,
            "an idle buffer can be claimed");
}

void fill_short_page(wr_backend *&backend)
{
    page_in(backend, pinned[0]).block = 0;
    page_in(backend, pinned[0]).version = 1;
    REQUIRE(wr_terminate_buffer_io(backend, pinned[0], SHORT_LENGTH) == WR_OK, "a claim ends");
}

void check_short_page(wr_backend *&backend)
{
    const page &found = page_in(backend, pinned[0]);

    REQUIRE(found.block == 0 && found.version == 0, "a short page is filled with zeroes");
    REQUIRE(wr_buffer_length(backend, pinned[0]) == SHORT_LENGTH, "it has its length");
}

void look_if_valid(wr_backend *&backend)
{
    if (wr_buffer_is_valid(backend, pinned[0])) {
        check_short_page(backend);
    }
}

void wait_for_claim(wr_backend *&backend)
{
    wr_start_result result = WR_IN_PROGRESS;

    REQUIRE(wr_start_buffer_io(backend, pinned[0], WR_IO_WAIT, nullptr, &result) == WR_OK &&
                result == WR_ALREADY_DONE,
            "a waiter finds the claim ended");
    check_short_page(backend);
}

/* ---- handle-sleep ---- */

void stage_first_block()
{
    pin_for_all();
    REQUIRE(wr_begin_batch(backends[0]) == WR_OK, "a batch begins");
    start_own_read(backends[0]);
    first_ref = reads[0].ref;
}

void end_batch(wr_backend *&backend)
{
    REQUIRE(wr_end_batch(backend) == WR_OK, "a batch ends");
}

/* ---- eviction: one buffer, which holds block 0 ---- */

void load_first_block()
{
    use_block(backends[0], 0);
}

/* ---- retry, victim: only an IO pins block 0, and its issuer is idle ---- */

void abandon_read()
{
    start_read(backends[0], reads[0], 0, 1);
    unpin(backends[0], reads[0].buffers[0]);
}

void stay_idle(wr_backend *& /*backend*/)
{
}

void pin_second_block(wr_backend *&backend)
{
    page_in(backend, pin(backend, 1)).block = 1;
}

/* ---- bucket ---- */

void pin_first_block(wr_backend *&backend)
{
    pinned[host_of(backend)] = pin(backend, 0);
}

void require_one_buffer()
{
    REQUIRE(pinned[0] == pinned[1], "a block has one buffer");
}

/* ---- epoch ---- */

void change_file(wr_backend *&backend)
{
    wr_store64(&checked().file_version, 2, WR_RELAXED);
    REQUIRE(wr_invalidate_file(backend, 0) == WR_OK, "a file can be invalidated");
}

void read_current_page(wr_backend *&backend)
{
    wr_buffer buffer = WR_NO_BUFFER;

    REQUIRE(wr_read_buffer(backend, 0, 0, &buffer) == WR_OK, "a blocking read succeeds");
    REQUIRE(page_in(backend, buffer).version > wr_header_tag(&backend->headers[buffer]).epoch,
            "a page of the new epoch has the change");
}

/* ---- slot, destroy: there is one slot, so host 1 starts without a backend ---- */

void read_and_detach(wr_backend *&backend)
{
    const size_t host = host_of(backend);

    reads[host].count = 0;
    if (backend == nullptr) {
        attach(backend);
    }
    if (backend != nullptr) {
        start_read(backend, reads[host], host, 1);
        unpin(backend, reads[host].buffers[0]);
        detach(backend);
    }
}

void require_every_read_counted()
{
    wr_stats stats = {};

    stats.size = sizeof stats;
    wr_pool_stats(pool, &stats);
    REQUIRE(stats.ios == reads[0].count + reads[1].count && stats.blocks_read == stats.ios,
            "a slot's counters lose nothing");
}

void destroy_and_reuse(wr_backend *& /*backend*/)
{
    if (wr_pool_destroy(pool, nullptr) == WR_OK) {
        const wr_layout layout = pool->layout;

        /* Each array's start has all that this pool uses of it. */
        for (const uint64_t offset : {layout.slots, layout.rings, layout.handles, layout.targets,
                                      layout.headers, layout.pages}) {
            memset(region + offset, 0, WR_CACHE_LINE);
        }
    }
}

/* ---- mixture: three hosts on three buffers and four blocks ---- */

void read_range(wr_backend *&backend)
{
    wr_read &read = reads[host_of(backend)];

    if (wr_start_read_buffers(backend, &read, 0, choose(3), 1 + choose(2)) != WR_OK) {
        return;
    }
    if (choose(2) == 0) {
        finish_read(backend, read);
        return;
    }
    (void)wr_poll_ref(backend, read.ref);
    for (uint32_t i = 0; i < read.count; i++) {
        unpin(backend, read.buffers[i]);
    }
}

wr_next next_block(void *context, wr_file * /*file*/, wr_block *block, void * /*data*/)
{
    *block = (*static_cast<wr_block *>(context))++;
    return *block < 2 ? WR_NEXT_BLOCK : WR_NEXT_END;
}

void read_stream(wr_backend *&backend)
{
    alignas(WR_CACHE_LINE) static unsigned char memories[MOST_HOSTS][64 * 1024];
    auto &memory = memories[host_of(backend)];
    wr_block asked = 0;
    const wr_stream_config config = {sizeof config, 0, next_block, &asked, 0, 0, 2, 0};
    wr_stream *stream = nullptr;
    wr_buffer buffer = WR_NO_BUFFER;

    REQUIRE(wr_stream_begin(backend, &config, memory, sizeof memory, &stream) == WR_OK,
            "a stream begins");
    for (wr_block block = 0; wr_stream_next(stream, &buffer, nullptr) == WR_OK; block++) {
        check_page(backend, buffer, block);
        unpin(backend, buffer);
    }
    wr_stream_end(stream);
}

void do_anything(wr_backend *&backend)
{
    for (int move = 0; move < 2; move++) {
        const unsigned kind = choose(8);

        if (kind < 4) {
            read_range(backend);
        } else if (kind < 6) {
            use_block(backend, choose(4));
        } else if (kind < 7) {
            read_stream(backend);
        } else {
            change_file(backend);
        }
    }
}

} // namespace

/* clang-format off */
const scenario read_scenarios[] = {
    /* name, buffers, slots, depth, kernel, prepare, hosts, conclude */
    {"publication",  1, 2, 1, INLINE_FAILS, pin_for_all, {read_twice, pair_word_with_ref}, nullptr},
    {"join",         1, 2, 1, RING, pin_for_all, {start_own_read, join_and_wait}, nullptr},
    {"generation",   2, 2, 1, RING, issue_first_block, {start_own_read, wait_on_first_ref}, nullptr},
    {"handle-reuse", 2, 2, 1, RING, issue_first_block, {start_own_read, only_complete}, nullptr},
    {"listing",      2, 2, 1, RING, issue_observed_block, {start_own_read, list_ios}, nullptr},
    {"retry",        2, 2, 1, RING_FAILS, abandon_read, {use<0>, use<0>}, nullptr},
    {"valid",        1, 2, 1, RING, claim_first_block, {fill_short_page, look_if_valid}, nullptr},
    {"eviction",     1, 2, 1, INLINE, load_first_block, {use<0>, use<1>}, nullptr},
    {"victim",       1, 2, 1, RING, abandon_read, {stay_idle, pin_second_block}, nullptr},
    {"buffer-sleep", 1, 3, 1, RING, claim_first_block,
                     {fill_short_page, wait_for_claim, wait_for_claim}, nullptr},
    {"handle-sleep", 1, 2, 1, RING, stage_first_block, {end_batch, wait_on_first_ref}, nullptr},
    {"ring-lock",    2, 3, 1, RING, issue_first_block,
                     {wait_on_first_ref, wait_on_first_ref, poll_first_ref}, nullptr},
    {"bucket",       2, 2, 1, RING, nullptr, {pin_first_block, pin_first_block}, require_one_buffer},
    {"epoch",        1, 2, 1, INLINE, nullptr, {change_file, read_current_page}, nullptr},
    {"slot",         2, 1, 1, RING, nullptr,
                     {read_and_detach, read_and_detach}, require_every_read_counted},
    {"destroy",      1, 1, 1, RING, nullptr, {read_and_detach, destroy_and_reuse}, nullptr},
    {"mixture",      3, 3, 2, RING, nullptr, {do_anything, do_anything, do_anything}, nullptr},
    {},
};
/* clang-format on */
