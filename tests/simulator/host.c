#include "host.h"

#include <inttypes.h>
#include <string.h>

#include "contents.h"

enum {
    BOARD_SIZE = 4
};

static sim_host hosts[SIM_MAX_BACKENDS];

static struct {
    uint32_t invalidated[SIM_MAX_FILES];
    uint64_t taken[SIM_MAX_BUFFERS];
    wr_wait_ref board[BOARD_SIZE];
    uint32_t posted;
    sim_wish last_wish;
    bool told;
} common;

void sim_hosts_reset(sim_random *random)
{
    const uint32_t most_pins = sim_between(random, 1, 4);

    memset(&common, 0, sizeof common);
    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        hosts[actor] = (sim_host){.actor = actor, .random = sim_split(random)};
        hosts[actor].pin_limit = sim_between(random, 1, most_pins);
    }
}

sim_host *sim_host_of(sim_actor actor)
{
    return &hosts[actor];
}

void sim_host_call(sim_host *host, const char *function, sim_patience patience)
{
    if (sim_call_of(host->actor)->function == NULL) {
        sim_forget_faults(host->actor);
    }
    sim_monitor_call(function, patience, host->deadline);
}

sim_wish sim_wish_for(wr_file file, wr_block block)
{
    return (sim_wish){file, block, sim.steps,
                      file < sim.shape.files ? common.invalidated[file] : 0};
}

/* Often what somebody else has just asked for, since that is where backends meet. */
sim_wish sim_any_wish(sim_host *host)
{
    if (!sim_one_in(&host->random, 3)) {
        common.last_wish.file = sim_below(&host->random, sim.shape.files);
        common.last_wish.block =
            sim_below(&host->random, sim.shape.file_blocks + sim_has(SIM_FILE_END));
    }
    return sim_wish_for(common.last_wish.file, common.last_wish.block);
}

void sim_note_invalidated(wr_file file, uint32_t version)
{
    if (version > common.invalidated[file]) {
        common.invalidated[file] = version;
    }
}

void sim_note_taken(wr_buffer buffer)
{
    common.taken[buffer] = sim.steps;
}

uint64_t sim_last_taken(wr_buffer buffer)
{
    return common.taken[buffer];
}

void sim_post_ref(wr_wait_ref ref)
{
    if (ref.value != WR_NO_REF) {
        common.board[common.posted++ % BOARD_SIZE] = ref;
    }
}

wr_wait_ref sim_any_ref(sim_host *host)
{
    const uint32_t age = sim_one_in(&host->random, 2) ? 0 : sim_below(&host->random, BOARD_SIZE);

    return common.board[(common.posted - 1 - age) % BOARD_SIZE];
}

void sim_expect(wr_status status, wr_status expected, const char *what)
{
    SIM_REQUIRE(status == expected, SIM_WRONG_ANSWER, "%s returns %d, not %d", what, status,
                expected);
}

bool sim_gave_up(sim_host *host, wr_status status)
{
    const uint64_t deadline = sim_call_of(host->actor)->deadline;

    SIM_REQUIRE(status != WR_ERR_POISONED || sim.poisoned, SIM_WRONG_ERROR,
                "backend %u is told of poison, and there is none", host->actor);
    SIM_REQUIRE(status != WR_ERR_TIMEOUT || (deadline != WR_NO_DEADLINE && deadline <= sim.now),
                SIM_WRONG_ERROR, "backend %u times out before any deadline", host->actor);
    host->timed_out |= status == WR_ERR_TIMEOUT;
    return status == WR_ERR_POISONED || status == WR_ERR_TIMEOUT;
}

void sim_note_told(void)
{
    common.told = true;
}

bool sim_was_told(void)
{
    return common.told;
}

static void require_cause(const sim_host *host, wr_status status, bool caused)
{
    const wr_error *error = wr_last_error(host->backend);
    char text[256];

    SIM_REQUIRE(error->status == status && caused, SIM_WRONG_ERROR,
                "backend %u gets status %d and \"%s\", without cause", host->actor, status,
                wr_format_error(error, text, sizeof text));
    common.told |= status == WR_ERR_SYNC;
}

void sim_check_cause(sim_host *host, wr_status status)
{
    require_cause(host, status,
                  sim_gave_up(host, status) || sim_had_fault(wr_last_error(host->backend)));
}

void sim_check_error(sim_host *host, wr_status status, sim_wish first, uint32_t count)
{
    const wr_error *error = wr_last_error(host->backend);
    const bool wanted = error->file == first.file && error->block - first.block < count;
    const uint64_t held = sim_call_of(host->actor)->seen_held;

    if (wanted && status == WR_ERR_POOL_FULL) {
        require_cause(host, status, (uint32_t)__builtin_popcountll(held) == sim.shape.buffers);
    } else if (wanted && status == WR_ERR_END_OF_FILE && !sim_had_fault(error)) {
        require_cause(host, status,
                      error->block * SIM_BLOCK_SIZE >= sim_file_size(first.file, first.oldest));
    } else {
        /* A victim's failed write names the victim. */
        require_cause(host, status,
                      sim_gave_up(host, status) ||
                          ((wanted || sim_has(SIM_WRITES)) && sim_had_fault(error)));
    }
}

static void check_still_pinned(const sim_pin *pin)
{
    const wr_header_word word = sim_header_word(pin->buffer);
    const wr_tag tag = sim_header_tag(pin->buffer);

    SIM_REQUIRE(word.pins > 0 && (word.flags & WR_FLAG_TAG_VALID) != 0 &&
                    tag.file == pin->wish.file && tag.block == pin->wish.block,
                SIM_WRONG_PAGE, "buffer %u is not pinned for block %" PRIu64 " of file %u",
                pin->buffer, pin->wish.block, pin->wish.file);
}

sim_pin sim_accept_pin(sim_wish wish, wr_buffer buffer)
{
    const sim_pin pin = {.wish = wish, .buffer = buffer, .pinned_by = sim.steps};

    SIM_REQUIRE(buffer < sim.shape.buffers, SIM_WRONG_ANSWER, "there is no buffer %u", buffer);
    check_still_pinned(&pin);
    SIM_REQUIRE(sim_outdated_since(buffer) >= wish.step, SIM_WRONG_PAGE,
                "buffer %u was outdated before it was asked for", buffer);
    return pin;
}

sim_pin *sim_keep_pin(sim_host *host, sim_pin pin)
{
    host->pins[host->pin_count] = pin;
    return &host->pins[host->pin_count++];
}

void sim_check_page(sim_host *host, sim_pin *pin)
{
    const uint64_t *page = wr_buffer_page(host->backend, pin->buffer);

    sim_suspend_switching();
    const uint32_t length = wr_buffer_length(host->backend, pin->buffer);
    uint64_t checksum = length;

    sim_resume_switching();
    for (uint32_t i = 0; i < SIM_BLOCK_SIZE / sizeof *page; i++) {
        checksum = checksum * 3 + page[i];
    }
    pin->seen_valid = true;
    if (sim_lock_word(pin->buffer).exclusive && !pin->settled) {
        return;
    }
    if (pin->settled) {
        SIM_REQUIRE(checksum == pin->checksum, SIM_WRONG_PAGE, "buffer %u has changed under a pin",
                    pin->buffer);
    } else if (sim_has(SIM_WRITES)) {
        sim_check_latest(pin->buffer);
    } else {
        sim_check_contents(page, length, pin->wish.file, pin->wish.block, pin->wish.oldest);
    }
    pin->settled = !sim_has(SIM_WRITES) || sim_is_outdated(pin->buffer);
    pin->checksum = checksum;
}

void sim_accept_delivery(sim_host *host, sim_pin *pin)
{
    const uint64_t valid_since = sim_valid_since(pin->buffer);
    const bool own_io = pin->io_call != 0 && pin->io_call == sim_filled_by(pin->buffer);

    sim_check_page(host, pin);
    sim_totals.deliveries++;
    sim_totals.sure_hits += valid_since <= pin->wish.step;
    sim_totals.sure_joins += valid_since > pin->pinned_by && !own_io;
    sim_totals.sure_reads += own_io;
}

void sim_note_io(const sim_host *host, sim_pin *pin)
{
    const sim_call *call = sim_call_of(host->actor);

    if ((call->published >> pin->buffer & 1) != 0) {
        pin->io_call = call->number;
    }
}

void sim_check_no_retry(const sim_host *host)
{
    const bool excused =
        sim.shape.method != WR_METHOD_IO_URING || sim.poisoned || sim_totals.claims_failed > 0 ||
        sim.pool->flushes.loss_count.unsafe_value > 0 ||
        sim_has(SIM_REFUSED_SUBMITS | SIM_FAILED_LOCATES | SIM_DEADLINES | SIM_RINGLESS);

    SIM_REQUIRE(excused || !sim_call_of(host->actor)->read_inline, SIM_BLOCKED,
                "backend %u reads inline what it should have read ahead", host->actor);
}

void sim_release_pin(sim_host *host, sim_pin *pin)
{
    wr_status status = WR_OK;

    check_still_pinned(pin);
    if (pin->seen_valid) {
        sim_check_page(host, pin);
    }
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_unpin_buffer, host->backend, pin->buffer);
    sim_expect(status, WR_OK, "wr_unpin_buffer");
}

void sim_drop_pin(sim_host *host, uint32_t index)
{
    sim_release_pin(host, &host->pins[index]);
    host->pins[index] = host->pins[--host->pin_count];
}

bool sim_make_room(sim_host *host)
{
    if (host->pin_count >= host->pin_limit) {
        sim_move_unpin(host);
    }
    return host->pin_count < SIM_MAX_PINS;
}

uint32_t sim_count_pins(const sim_host *host, uint32_t *counts)
{
    uint32_t total = host->pin_count;

    for (uint32_t i = 0; i < host->pin_count; i++) {
        counts[host->pins[i].buffer]++;
    }
    for (const sim_range *range = host->ranges; range < host->ranges + SIM_MAX_RANGES; range++) {
        for (uint32_t i = 0; i < range->read.count; i++) {
            counts[range->pins[i].buffer]++;
        }
        total += range->read.count;
    }
    return total;
}
