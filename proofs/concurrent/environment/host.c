/* The host's hooks: each may fail, and may give any answer, good or bad. */
#include "environment.h"

hook_record hooked;

static bool had_log_at_entry;

wr_extent any_extent(void)
{
    return (wr_extent){(int)nondet_uint32(), nondet_word(), 1 + nondet_byte() % COMBINE};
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
    return !had_log_at_entry || position <= hooked.durable;
}

static void log_goes_on(void)
{
    const uint8_t reached = nondet_byte();

    __CPROVER_assume(reached >= hooked.durable);
    hooked.durable = reached;
}

uint64_t any_position_known_durable(void)
{
    log_goes_on();
    return any_up_to(hooked.durable);
}

bool log_has_failed(void)
{
    return backend.hooks.flush_log != NULL ? hooked.flush_error != 0 || hooked.fell_short
                                           : shared.log_hooks || shared.had_log;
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
    (void)context;
    check_blocks_now(BLOCKS_IN_HOOK);
    hooked.asked = true;
    log_goes_on();
    return hooked.durable;
}

/* It may use the backend for transfers, and leave them staged in a batch. */
static int flush_log(void *context, wr_backend *self, wr_log_position position)
{
    (void)context;
    check_blocks_now(BLOCKS_ON_IO);
    CHECK(self == &backend && wr_hosts_call(self)->deadline == WR_NO_DEADLINE &&
              backend.aio.handed_out == NULL,
          "the log is flushed with no deadline, and no handle in hand");
    backend.aio.idle_count = any_up_to(DEPTH);
    backend.aio.staged_count = backend.aio.batch ? any_up_to(DEPTH) : 0;
    hooked.flushes++;
    hooked.flush_error = nondet_bool() ? any_errno() : 0;
    log_goes_on();
    hooked.fell_short = position > hooked.durable;
    return hooked.flush_error;
}

void any_log(void)
{
    const bool logs = nondet_bool();

    backend.hooks.before_write = nondet_bool() ? before_write : NULL;
    backend.hooks.durable_log = logs ? durable_log : NULL;
    backend.hooks.flush_log = logs ? flush_log : NULL;
    hooked.durable = nondet_byte();
    shared.log_hooks |= logs || nondet_bool();
    shared.had_log |= nondet_bool();
    had_log_at_entry = shared.log_hooks || shared.had_log;
}
