/* The host's hooks: each may fail, and may give any answer, good or bad. */
#include "environment.h"

hook_record hooked;

bool host_was_asked;

static wr_location located;
/* In a fresh answer that names no limit, how many blocks the hook has put one after another. */
static uint8_t confirmed;
static bool has_answered;
static bool had_log_at_entry;

/* No harness locates twice, so each question after the first is about a later block. */
static void note_answer(wr_file file, wr_block block, wr_extent answer)
{
    if (!has_answered) {
        located = (wr_location){answer, block, shared.epoch[file], file};
        confirmed = 1;
    } else if (file == located.file && block == located.block + confirmed &&
               answer.fd == located.extent.fd &&
               answer.offset == located.extent.offset + (uint64_t)confirmed * BLOCK_SIZE) {
        confirmed++;
    }
    has_answered = true;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    const wr_extent answer = {(int)nondet_uint32(), nondet_word(), nondet_word()};

    (void)context;
    check_blocks_now(BLOCKS_IN_HOOK);
    *extent = answer;
    host_was_asked = true;
    if (nondet_bool()) {
        return any_errno();
    }
    note_answer(file, block, answer);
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

bool is_located(wr_file file, wr_block block, uint32_t count, const wr_extent *extent)
{
    const uint64_t skipped = block - located.block;
    const uint64_t left = backend.last_location.extent.blocks - skipped;
    const uint32_t wanted = count < COMBINE ? count : COMBINE;

    return located.file == file && located.epoch == shared.epoch[file] && located.block <= block &&
           skipped < located.extent.blocks && extent->fd == located.extent.fd &&
           extent->offset == located.extent.offset + skipped * BLOCK_SIZE &&
           backend.last_location.extent.blocks <= located.extent.blocks &&
           extent->blocks == (left < wanted ? left : wanted) &&
           (!has_answered || located.extent.blocks != UINT64_MAX || extent->blocks <= confirmed);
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
