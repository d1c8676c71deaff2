#include "host.hpp"

#include <stdio.h>

#include <initializer_list>

wr_pool *pool;
wr_backend *backends[MOST_HOSTS];
wr_read reads[MOST_HOSTS];
wr_buffer pinned[MOST_HOSTS];
wr_wait_ref first_ref;

namespace
{

const scenario *const tables[] = {read_scenarios, write_scenarios, method_scenarios,
                                  log_scenarios,  flush_scenarios, peek_scenarios};
const scenario *chosen;

int locate(void * /*context*/, wr_file file, wr_block block, wr_extent *extent)
{
    const uint64_t on_disk = (file < LOG_FILE ? 0 : FILE_BLOCKS) + block;

    *extent = {static_cast<int>(on_disk / SEGMENT_BLOCKS), on_disk * BLOCK_SIZE,
               SEGMENT_BLOCKS - on_disk % SEGMENT_BLOCKS};
    return 0;
}

void set_checksum(void * /*context*/, wr_file /*file*/, wr_block /*block*/, void *frame)
{
    static_cast<page *>(frame)->checksum = static_cast<page *>(frame)->version;
}

wr_log_position durable_log(void * /*context*/)
{
    return disk.logged;
}

int flush_log(void * /*context*/, wr_backend * /*backend*/, wr_log_position position)
{
    disk.logged = position > disk.logged ? position : disk.logged;
    return 0;
}

void perform_and_finish(void *argument)
{
    wr_io *io = static_cast<wr_io *>(argument);

    wr_finish_io(io, wr_perform_io(io));
}

uint32_t submit_to_threads(void * /*context*/, wr_io *const *ios, uint32_t count)
{
    uint32_t taken = 0;

    for (; taken < count && can_spawn(); taken++) {
        spawn(perform_and_finish, ios[taken]);
    }
    return taken;
}

template <typename element> element *array_at(uint64_t offset)
{
    return static_cast<element *>(wr_pool_at(pool, offset));
}

void make_words(std::initializer_list<void *> words)
{
    for (void *word : words) {
        make_word(word);
    }
}

void make_inert_words(std::initializer_list<void *> words)
{
    for (void *word : words) {
        make_inert_word(word);
    }
}

void make_segment_words(wr_segment &segment)
{
    make_words({&segment.key, &segment.blocks.below_top, &segment.blocks.end, &segment.writes,
                &segment.inherited, &segment.writes_synced, &segment.ever_synced});
}

/* The library clears these with memset. Using one that is missing here fails the scenario. */
void make_atomic_words()
{
    const wr_layout &layout = pool->layout;

    make_words({&pool->attached, &pool->clock_hand, &pool->checkpoint_lock, &pool->files_changed,
                &pool->outcomes_taken, &pool->hooks, &pool->segments_used, &pool->company.insisting,
                &pool->flushes.lock, &pool->dropping, &pool->rereading, pool->recent_misses,
                array_at<wr_atomic64>(layout.epochs)});
    make_inert_words({&pool->poisoned, &pool->logs, &pool->had_log, &pool->had_replay,
                      &pool->checkpoints, &pool->frames_ahead, &pool->company.slots_used,
                      &pool->company.tickets, &pool->company.last_roll_call, &pool->unlogged_change,
                      &pool->must_recover, &pool->log_durable, &pool->logs_unflushed});
    (chosen->kernel.loses_a_write ? make_word : make_inert_word)(&pool->flushes.loss_count);
    for (wr_file i = 0; i < pool->config.max_files; i++) {
        wr_file_state &file = array_at<wr_file_state>(layout.files)[i];

        make_words({&file.dirtied, &file.cleaned, &file.known.below_top, &file.known.end,
                    &file.had_changes, &file.synced, &file.lock, &file.first_segment,
                    &file.rest_synced.below_top, &file.rest_synced.end});
        make_inert_words(
            {&file.incarnation, &file.losses_before, &file.failed_sync, &file.has_log});
        make_segment_words(file.rest);
        if (i >= LOG_FILE) {
            make_inert_word(&array_at<wr_atomic64>(layout.epochs)[i]);
        }
    }
    for (uint32_t i = 0; i < chosen->slots; i++) {
        wr_slot &slot = array_at<wr_slot>(layout.slots)[i];
        wr_seat &seat = array_at<wr_seat>(layout.seats)[i];

        make_words({&array_at<wr_ring>(layout.rings)[i].lock, &slot.taken});
        make_words({&seat.awaited, &seat.ticket});
        make_inert_words({&seat.process, &seat.check});
        for (wr_atomic64 &counter : slot.counters.values) {
            make_inert_word(&counter);
        }
    }
    for (uint32_t i = 0; i < chosen->slots * chosen->depth; i++) {
        for (wr_atomic64 &field : array_at<wr_io_handle>(layout.handles)[i].listed) {
            make_inert_word(&field);
        }
    }
    for (uint32_t i = 0; i < layout.table.buckets; i++) {
        make_word(&array_at<wr_atomic32>(layout.buckets)[i]);
    }
    for (uint32_t i = 0; i < chosen->buffers; i++) {
        wr_header &header = array_at<wr_header>(layout.headers)[i];

        make_words({&header.state, &header.block, &header.epoch, &header.file, &header.next,
                    &header.ref, &header.host_claimant, &header.content_lock, &header.version});
        make_word(&array_at<wr_atomic64>(layout.log_positions)[i]);
        make_word(&array_at<wr_atomic64>(layout.dirty_groups)[i]);
    }
    for (uint32_t i = 0; i < pool->config.max_files + WR_SPARE_SEGMENTS; i++) {
        make_segment_words(array_at<wr_segment>(layout.segments)[i]);
    }
}

void run_host(void *argument)
{
    wr_backend **backend = static_cast<wr_backend **>(argument);

    chosen->hosts[backend - backends](*backend);
}

} // namespace

bool select_scenario(const char *name)
{
    for (const scenario *table : tables) {
        for (chosen = table; chosen->name != nullptr; chosen++) {
            if (strcmp(chosen->name, name) == 0) {
                return true;
            }
        }
    }
    return false;
}

void list_scenarios()
{
    for (const scenario *table : tables) {
        for (const scenario *each = table; each->name != nullptr; each++) {
            (void)puts(each->name);
        }
    }
}

void set_up()
{
    wr_pool_config config = {sizeof config, chosen->buffers, BLOCK_SIZE, chosen->slots};

    config.max_files = LOG_FILE + 2; /* a second log needs a number of its own */
    config.depth = chosen->depth;
    config.combine = 2;
    config.method = chosen->kernel.method;
    config.workers = 2;
    REQUIRE(wr_pool_create(&config, checked().pool, sizeof checked().pool, &pool, nullptr) == WR_OK,
            "the pool fits the region");
    make_atomic_words();
    reset_kernel(chosen->kernel);
    for (unsigned i = 0; i < MOST_HOSTS; i++) {
        backends[i] = nullptr;
        if (chosen->hosts[i] != nullptr && config.method != WR_METHOD_WORKER) {
            attach(backends[i]);
        }
    }
    if (chosen->prepare != nullptr) {
        chosen->prepare();
    }
}

void run_backends()
{
    for (unsigned i = 1; i < MOST_HOSTS && chosen->hosts[i] != nullptr; i++) {
        spawn(run_host, static_cast<void *>(&backends[i]));
    }
    run_host(static_cast<void *>(backends));
}

void tear_down()
{
    if (chosen->conclude != nullptr) {
        chosen->conclude();
    }
}

size_t host_of(wr_backend *&backend)
{
    return &backend - backends;
}

void attach(wr_backend *&backend)
{
    wr_hooks hooks = {sizeof hooks, nullptr, locate};

    hooks.before_write = set_checksum;
    hooks.durable_log = durable_log;
    hooks.flush_log = flush_log;
    hooks.submit = chosen->kernel.method == WR_METHOD_HOST ? submit_to_threads : nullptr;
    const wr_status status = wr_backend_attach(pool, &hooks, &backend, nullptr);

    REQUIRE(status == WR_OK || status == WR_ERR_LIMIT, "only a lack of slots stops an attach");
}

void detach(wr_backend *&backend)
{
    REQUIRE(wr_backend_detach(backend) == WR_OK, "a backend without pins can detach");
    backend = nullptr;
}

wr_buffer pin(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;

    REQUIRE(wr_pin_buffer(backend, 0, block, &buffer) == WR_OK, "a pool with room gives a pin");
    return buffer;
}

void unpin(wr_backend *backend, wr_buffer buffer)
{
    REQUIRE(wr_unpin_buffer(backend, buffer) == WR_OK, "a pin can be dropped");
}

void start_read(wr_backend *backend, wr_read &read, wr_block first, uint32_t count)
{
    REQUIRE(wr_start_read_buffers(backend, &read, 0, first, count) == WR_OK, "a read starts");
}

void wait_on(wr_backend *backend, wr_wait_ref ref)
{
    REQUIRE(wr_wait_on_ref(backend, ref) == WR_OK, "a reference that was given out is accepted");
}

page &page_in(const wr_backend *backend, wr_buffer buffer)
{
    return *static_cast<page *>(wr_buffer_page(backend, buffer));
}

/* The bytes come first: the library has already said that they may be read. */
void check_page(const wr_backend *backend, wr_buffer buffer, wr_block block)
{
    const page &found = page_in(backend, buffer);

    REQUIRE(found.block == block && found.version != 0, "the page is the block's");
    REQUIRE(wr_buffer_length(backend, buffer) == BLOCK_SIZE, "the page is valid and whole");
}

void use_block(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    const wr_status status = wr_read_buffer(backend, 0, block, &buffer);

    if (status != WR_ERR_POOL_FULL) {
        REQUIRE(status == WR_OK, "a blocking read succeeds");
        check_page(backend, buffer, block);
        unpin(backend, buffer);
    }
}

void finish_read(wr_backend *backend, wr_read &read)
{
    REQUIRE(wr_wait_read_buffers(backend, &read) == WR_OK, "a read that was started succeeds");
    for (uint32_t i = 0; i < read.count; i++) {
        check_page(backend, read.buffers[i], read.first + i);
        unpin(backend, read.buffers[i]);
    }
}
