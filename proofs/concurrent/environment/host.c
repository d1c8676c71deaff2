/* The host's hooks: each may fail, and may give any answer, good or bad. */
#include "environment.h"

hook_record hooked;

static wr_location located;

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    const wr_extent answer = {(int)nondet_uint32(), nondet_word(), nondet_word()};

    (void)context;
    check_blocks_now(BLOCKS_IN_HOOK);
    *extent = answer;
    if (nondet_bool()) {
        return any_errno();
    }
    located = (wr_location){answer, block, shared.epoch[file], file};
    return 0;
}

void any_host(void)
{
    backend.hooks.locate = locate;
    located = (wr_location){{(int)nondet_uint32(), nondet_word(), nondet_word()},
                            nondet_word(),
                            nondet_bool(),
                            nondet_uint32()};
    backend.last_location = located;
    __CPROVER_assume(remembers_a_sound_location());
}

wr_extent any_extent(void)
{
    return (wr_extent){(int)nondet_uint32(), nondet_word(), 1 + nondet_byte() % COMBINE};
}

bool is_located(wr_file file, wr_block block, const wr_extent *extent)
{
    const uint64_t skipped = block - located.block;
    const uint64_t left = backend.last_location.extent.blocks - skipped;

    return located.file == file && located.epoch == shared.epoch[file] && located.block <= block &&
           skipped < located.extent.blocks && extent->fd == located.extent.fd &&
           extent->offset == located.extent.offset + skipped * BLOCK_SIZE &&
           backend.last_location.extent.blocks <= located.extent.blocks &&
           extent->blocks == (left < COMBINE ? left : COMBINE);
}

bool remembers_a_sound_location(void)
{
    const wr_extent extent = backend.last_location.extent;

    return extent.fd >= 0 && extent.offset <= INT64_MAX &&
           extent.blocks <= (INT64_MAX - extent.offset) / BLOCK_SIZE;
}

static uint8_t buffer_shown(wr_file file, wr_block block, const void *page)
{
    const uint8_t buffer = element_of(page, BLOCK_SIZE, sizeof pages);

    CHECK(page == &pages[buffer * BLOCK_SIZE] && file == FILE_OF(buffer) &&
              block == BLOCK_OF(buffer),
          "a hook is shown the page that it is told of");
    return buffer;
}

static int verify(void *context, wr_file file, wr_block block, void *page, uint32_t length)
{
    const uint8_t buffer = buffer_shown(file, block, page);

    (void)context;
    CHECK(HAS(me.buffer_custody & ~hooked.verified, buffer),
          "the verify hook runs once for a page, before it is valid");
    page_was_shown(buffer, length);
    hooked.verified |= ONLY(buffer);
    return hooked.verdicts[buffer] = nondet_bool() ? any_errno() : 0;
}

void any_verifier(void)
{
    backend.hooks.verify = nondet_bool() ? verify : NULL;
}

bool is_durable(uint64_t position)
{
    return backend.hooks.durable_log == NULL || position <= hooked.durable;
}

static void before_write(void *context, wr_file file, wr_block block, void *page)
{
    const uint8_t buffer = buffer_shown(file, block, page);

    (void)context;
    check_blocks_now(BLOCKS_IN_HOOK);
    CHECK(HAS(me.output_claims & ~hooked.prepared, buffer),
          "the write hook runs once for a page, while a claim keeps it still");
    hooked.prepared |= ONLY(buffer);
}

static wr_log_position durable_log(void *context)
{
    const uint8_t reached = nondet_byte();

    (void)context;
    check_blocks_now(BLOCKS_IN_HOOK);
    __CPROVER_assume(reached >= hooked.durable);
    return hooked.durable = reached;
}

/* It may use the backend for transfers, and leave them staged in a batch. */
static int flush_log(void *context, wr_backend *self, wr_log_position position)
{
    (void)context;
    check_blocks_now(BLOCKS_ON_IO);
    CHECK(self == &backend && backend.aio.deadline == WR_NO_DEADLINE &&
              backend.aio.handed_out == NULL,
          "the log is flushed with no deadline, and no handle in hand");
    backend.aio.idle_count = any_up_to(DEPTH);
    backend.aio.staged_count = backend.aio.batch ? any_up_to(DEPTH) : 0;
    hooked.flushes++;
    hooked.flush_error = nondet_bool() ? any_errno() : 0;
    if (hooked.flush_error == 0 && position > hooked.durable) {
        hooked.durable = (uint8_t)position;
    }
    return hooked.flush_error;
}

void any_log(void)
{
    const bool logs = nondet_bool();

    backend.hooks.before_write = nondet_bool() ? before_write : NULL;
    backend.hooks.durable_log = logs ? durable_log : NULL;
    backend.hooks.flush_log = logs ? flush_log : NULL;
    hooked.durable = nondet_byte();
}
