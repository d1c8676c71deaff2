/* Moves on buffers: pins, blocking reads, ranges and the host's own claims. */
#include <string.h>

#include "host.h"

void sim_move_read(sim_host *host)
{
    wr_buffer buffer = 0;
    wr_status status = WR_OK;

    if (!sim_make_room(host)) {
        return;
    }
    const sim_wish wish = sim_any_wish(host);

    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_read_buffer, host->backend, wish.file, wish.block,
             &buffer);
    if (host->claims > 0) {
        sim_expect(status, WR_ERR_STATE, "wr_read_buffer under a claim");
    } else if (status == WR_OK) {
        sim_pin *pin = sim_keep_pin(host, sim_accept_pin(wish, buffer));

        sim_note_io(host, pin);
        sim_accept_delivery(host, pin);
    } else {
        const sim_call *call = sim_call_of(host->actor);

        sim_check_error(host, status, wish, 1);
        sim_totals.sure_retries += (call->published & call->stayed_failed) != 0;
    }
    SIM_REQUIRE(status == WR_OK || buffer == WR_NO_BUFFER, SIM_WRONG_ANSWER,
                "wr_read_buffer fails, and names a buffer");
}

sim_pin *sim_any_valid_pin(sim_host *host)
{
    sim_pin *pin = &host->pins[sim_below(&host->random, host->pin_count)];

    if (host->pin_count == 0 || !pin->seen_valid || sim_one_in(&host->random, 2)) {
        sim_move_read(host);
        pin = &host->pins[host->pin_count > 0 ? host->pin_count - 1 : 0];
    }
    return host->pin_count > 0 && pin->seen_valid && pin->lock == SIM_UNLOCKED ? pin : NULL;
}

void sim_move_pin(sim_host *host)
{
    wr_buffer buffer = 0;
    wr_status status = WR_OK;

    if (!sim_make_room(host)) {
        return;
    }
    const sim_wish wish = sim_any_wish(host);

    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_pin_buffer, host->backend, wish.file, wish.block,
             &buffer);
    if (status == WR_OK) {
        (void)sim_keep_pin(host, sim_accept_pin(wish, buffer));
    } else {
        sim_check_error(host, status, wish, 1);
        SIM_REQUIRE(buffer == WR_NO_BUFFER, SIM_WRONG_ANSWER,
                    "wr_pin_buffer fails, and names a buffer");
    }
}

void sim_move_unpin(sim_host *host)
{
    const uint32_t index = sim_below(&host->random, host->pin_count);

    if (host->pin_count > 0 && !host->pins[index].claimed &&
        host->pins[index].lock == SIM_UNLOCKED) {
        sim_drop_pin(host, index);
    }
}

static void await_buffer(sim_host *host, sim_pin *pin)
{
    wr_status status = WR_OK;

    pin->wish.step = sim.steps;
    pin->io_call = 0;
    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_wait_buffer, host->backend, pin->buffer);
    pin->pinned_by = sim.steps;
    if (host->claims > 0) {
        sim_expect(status, WR_ERR_STATE, "wr_wait_buffer under a claim");
    } else if (status == WR_OK) {
        sim_note_io(host, pin);
        sim_accept_delivery(host, pin);
    } else {
        sim_check_error(host, status, pin->wish, 1);
    }
}

void sim_move_look(sim_host *host)
{
    sim_pin *pin = &host->pins[sim_below(&host->random, host->pin_count)];
    bool valid = false;

    if (host->pin_count > 0 && sim_one_in(&host->random, 2)) {
        await_buffer(host, pin);
    } else if (host->pin_count > 0) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, valid =, wr_buffer_is_valid, host->backend, pin->buffer);
        if (valid || pin->seen_valid) {
            SIM_REQUIRE(valid, SIM_WRONG_PAGE, "buffer %u is valid no longer", pin->buffer);
            sim_check_page(host, pin);
        }
    }
}

/* ---- Ranges ---- */

static void note_range_io(const sim_host *host, sim_range *range)
{
    for (uint32_t i = 0; i < range->read.count; i++) {
        sim_note_io(host, &range->pins[i]);
    }
}

/* A call that has started an IO leaves a reference to that one, or to a later one that it joined.
 */
static void share_range_ref(const sim_host *host, const wr_read *read)
{
    const sim_call *call = sim_call_of(host->actor);
    bool live = call->published == 0 || read->count == 0;

    for (uint32_t i = 0; i < read->count; i++) {
        live |= sim_was_published(read->buffers[i], read->ref.value, call->began);
    }
    SIM_REQUIRE(live, SIM_WRONG_ANSWER, "a range has no reference to its IO");
    sim_post_ref(read->ref);
}

/* An IO stops short of the next block only for a reason (B17), such as the hook's failing there,
 * which within a batch may have been in an earlier call. */
static void check_longest_run(const sim_host *host, const wr_read *read)
{
    const sim_call *call = sim_call_of(host->actor);
    const uint32_t length = (uint32_t)__builtin_popcountll(call->published);

    SIM_REQUIRE(length == 0 || length == sim.shape.combine || read->started == read->count ||
                    (call->seen_taken >> read->buffers[read->started] & 1) != 0 ||
                    sim_has(SIM_SEGMENTS) || sim_had_any_fault() ||
                    (sim_has(SIM_FAILED_LOCATES) && host->backend->aio.batch),
                SIM_WRONG_ANSWER, "a read of %u blocks could have taken the next too", length);
}

static void begin_range(sim_host *host, sim_range *range)
{
    sim_wish first = sim_any_wish(host);
    const uint32_t left = sim.shape.file_blocks + sim_has(SIM_FILE_END) - (uint32_t)first.block;
    const uint32_t most =
        sim.shape.combine < SIM_MAX_COMBINE ? sim.shape.combine + 1 : SIM_MAX_COMBINE;
    const uint32_t count = sim_between(&host->random, 1, left < most ? left : most);
    const bool start = !sim_one_in(&host->random, 3);
    wr_read *read = &range->read;
    wr_status status = WR_OK;

    memset(read, SIM_JUNK, sizeof *read);
    if (start) {
        SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_start_read_buffers, host->backend, read,
                 first.file, first.block, count);
    } else {
        SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_pin_read_buffers, host->backend, read,
                 first.file, first.block, count);
    }
    const uint32_t pinned = status == WR_OK ? count : 0;

    SIM_REQUIRE(read->count == pinned && read->started == (start ? pinned : 0) && read->done == 0,
                SIM_WRONG_ANSWER, "a new range of %u has %u pinned, %u started and %u done", pinned,
                read->count, read->started, read->done);
    if (status != WR_OK) {
        sim_check_error(host, status, first, count);
    }
    for (uint32_t i = 0; i < pinned; i++) {
        range->pins[i] = sim_accept_pin(first, read->buffers[i]);
        first.block++;
    }
    note_range_io(host, range);
    share_range_ref(host, read);
}

static void advance_range(sim_host *host, sim_range *range)
{
    wr_read *read = &range->read;
    const uint32_t started = read->started;
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_SLEEPS_FOR_HANDLE, status =, wr_async_read_buffers, host->backend, read);
    SIM_REQUIRE(read->started <= read->count &&
                    (status == WR_OK ? read->started > started || started == read->count
                                     : read->started >= started && read->started < read->count),
                SIM_WRONG_ANSWER, "wr_async_read_buffers goes from %u to %u of %u", started,
                read->started, read->count);
    if (status != WR_OK) {
        sim_check_error(host, status, range->pins[read->started].wish, 1);
    }
    note_range_io(host, range);
    check_longest_run(host, read);
    share_range_ref(host, read);
}

static void await_range(sim_host *host, sim_range *range)
{
    wr_read *read = &range->read;
    const uint32_t done = read->done;
    const bool all_started = read->started == read->count;
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_wait_read_buffers, host->backend, read);
    if (host->claims > 0) {
        sim_expect(status, WR_ERR_STATE, "wr_wait_read_buffers under a claim");
        return;
    }
    SIM_REQUIRE(read->done <= read->started && read->started <= read->count &&
                    (status == WR_OK) == (read->done == read->count),
                SIM_WRONG_ANSWER, "wr_wait_read_buffers returns %d with %u of %u done", status,
                read->done, read->count);
    if (all_started) {
        sim_check_no_retry(host);
    }
    note_range_io(host, range);
    for (uint32_t i = done; i < read->done; i++) {
        sim_accept_delivery(host, &range->pins[i]);
    }
    if (status != WR_OK) {
        sim_check_error(host, status, range->pins[read->done].wish, 1);
    }
}

void sim_drop_range(sim_host *host, sim_range *range)
{
    while (range->read.count > 0) {
        sim_release_pin(host, &range->pins[--range->read.count]);
    }
}

void sim_move_range(sim_host *host)
{
    sim_range *range = &host->ranges[sim_one_in(&host->random, 3)];
    const wr_read *read = &range->read;

    if (read->count == 0) {
        begin_range(host, range);
    } else if (read->done == read->count || sim_one_in(&host->random, 4)) {
        sim_drop_range(host, range);
    } else if (sim_one_in(&host->random, 4) != (read->started < read->count)) {
        advance_range(host, range);
    } else {
        await_range(host, range);
    }
}

/* ---- Claims ---- */

static void end_claim(sim_host *host, sim_pin *pin)
{
    void *page = wr_buffer_page(host->backend, pin->buffer);
    wr_status status = WR_OK;

    memset(page, SIM_JUNK, SIM_BLOCK_SIZE);
    const uint32_t length =
        sim_one_in(&host->random, 3) ? 0 : sim_fill_page(page, pin->wish.file, pin->wish.block);

    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_terminate_buffer_io, host->backend, pin->buffer,
             length);
    sim_expect(status, WR_OK, "wr_terminate_buffer_io");
    pin->claimed = false;
    host->claims--;
    if (length > 0) {
        sim_check_page(host, pin);
    }
}

void sim_end_claims(sim_host *host)
{
    for (uint32_t i = 0; i < host->pin_count; i++) {
        if (host->pins[i].claimed) {
            end_claim(host, &host->pins[i]);
        }
    }
}

static void judge_start(sim_host *host, sim_pin *pin, uint32_t flags, wr_wait_ref ref,
                        wr_start_result result)
{
    const bool output = (flags & WR_IO_OUTPUT) != 0;

    if (ref.value != WR_NO_REF) {
        SIM_REQUIRE(result == WR_IN_PROGRESS &&
                        sim_was_published(pin->buffer, ref.value, sim_call_of(host->actor)->began),
                    SIM_WRONG_ANSWER, "a join of buffer %u has no live reference", pin->buffer);
        sim_post_ref(ref);
    } else if (result == WR_IN_PROGRESS) {
        SIM_REQUIRE((flags & WR_IO_WAIT) == 0 && (!pin->seen_valid || sim_has(SIM_WRITES)),
                    SIM_WRONG_ANSWER, "buffer %u is reported busy", pin->buffer);
    } else if (result == WR_READY_FOR_IO) {
        SIM_REQUIRE(!output && !pin->seen_valid, SIM_WRONG_ANSWER,
                    "buffer %u needs no IO, and is claimed", pin->buffer);
        pin->claimed = true;
        host->claims++;
    } else if (!output) {
        sim_check_page(host, pin);
    }
}

static void start_claim(sim_host *host, sim_pin *pin)
{
    const bool wait = sim_one_in(&host->random, 2);
    const bool join = sim_one_in(&host->random, 2);
    const bool output = sim_one_in(&host->random, 5) && !sim_has(SIM_WRITES);
    const uint32_t flags = (wait ? WR_IO_WAIT : 0) | (output ? WR_IO_OUTPUT : 0);
    wr_wait_ref ref = {join ? UINT64_MAX : WR_NO_REF};
    wr_start_result result = WR_READY_FOR_IO;
    wr_status status = WR_OK;

    SIM_CALL(host, wait ? SIM_MAY_SLEEP : SIM_NEVER_SLEEPS, status =, wr_start_buffer_io,
             host->backend, pin->buffer, flags, join ? &ref : NULL, &result);
    if (sim_gave_up(host, status)) {
        return;
    }
    sim_expect(status, wait && host->claims > 0 ? WR_ERR_STATE : WR_OK, "wr_start_buffer_io");
    if (status == WR_OK) {
        judge_start(host, pin, flags, ref, result);
    }
}

void sim_move_claim(sim_host *host)
{
    if (host->pin_count == 0 || sim_one_in(&host->random, 2)) {
        sim_move_pin(host);
    }
    if (host->pin_count > 0) {
        start_claim(host, &host->pins[host->pin_count - 1]);
    }
}
