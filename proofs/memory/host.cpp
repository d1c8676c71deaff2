#include "host.hpp"

#include <stdio.h>
#include <stdlib.h>

wr_pool *pool;
wr_backend *backends[MOST_HOSTS];

namespace
{

const scenario *chosen;

int locate(void * /*context*/, wr_file /*file*/, wr_block block, wr_extent *extent)
{
    extent->fd = 0;
    extent->offset = block * BLOCK_SIZE;
    return 0;
}

template <typename element> element *array_at(uint64_t offset)
{
    return static_cast<element *>(wr_pool_at(pool, offset));
}

void zero(wr_atomic64 &word)
{
    wr_store64(&word, 0, WR_RELAXED);
}

void zero(wr_atomic32 &word)
{
    wr_store32(&word, 0, WR_RELAXED);
}

/* The library clears these with memset. Using one that is missing here fails the scenario. */
void make_atomic_words()
{
    const wr_layout &layout = pool->layout;

    zero(pool->attached);
    zero(pool->clock_hand);
    zero(*array_at<wr_atomic64>(layout.epochs));
    for (uint32_t i = 0; i < chosen->slots; i++) {
        wr_slot &slot = array_at<wr_slot>(layout.slots)[i];

        zero(array_at<wr_ring>(layout.rings)[i].lock);
        zero(slot.taken);
        for (wr_atomic64 &counter : slot.counters.values) {
            zero(counter);
        }
    }
    for (uint32_t i = 0; i < layout.table.buckets; i++) {
        zero(array_at<wr_atomic32>(layout.buckets)[i]);
    }
    for (uint32_t i = 0; i < chosen->buffers; i++) {
        wr_header &header = array_at<wr_header>(layout.headers)[i];

        zero(header.state);
        zero(header.block);
        zero(header.epoch);
        zero(header.file);
        zero(header.next);
        zero(header.ref);
        zero(header.host_claimant);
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
    for (chosen = scenarios; chosen->name != nullptr; chosen++) {
        if (strcmp(chosen->name, name) == 0) {
            return true;
        }
    }
    return false;
}

void list_scenarios()
{
    for (const scenario *each = scenarios; each->name != nullptr; each++) {
        (void)puts(each->name);
    }
}

void set_up()
{
    const wr_pool_config config = {
        sizeof config,     chosen->buffers, BLOCK_SIZE, chosen->slots, 1, chosen->depth, 2,
        WR_METHOD_IO_URING};

    REQUIRE(wr_pool_create(&config, region, REGION_SIZE - sizeof *file_version(), &pool, nullptr) ==
                WR_OK,
            "the pool fits the region");
    make_atomic_words();
    reset_kernel(chosen->kernel);
    for (unsigned i = 0; i < MOST_HOSTS; i++) {
        backends[i] = nullptr;
        if (chosen->hosts[i] != nullptr) {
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
    for (wr_backend *backend : backends) {
        free(backend);
    }
}

void attach(wr_backend *&backend)
{
    const wr_hooks hooks = {sizeof hooks, nullptr, locate};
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
