/* Moves that must not wait, or only so long: prefetching, rings, deadlines and event loops. */
#include "host.h"

enum {
    MOST_PREFETCHED = 6,
    MOST_RING_FRAMES = 8,
    RING_BYTES = 128
};

void sim_move_prefetch(sim_host *host)
{
    const sim_wish first = sim_any_wish(host);
    const uint32_t count = sim_between(&host->random, 1, MOST_PREFETCHED);
    const bool scattered = sim_one_in(&host->random, 2);
    wr_block blocks[MOST_PREFETCHED];
    uint32_t dealt_with = 0;

    for (uint32_t i = 0; i < count; i++) {
        blocks[i] = (first.block + (scattered ? sim_below(&host->random, MOST_PREFETCHED) : i)) %
                    (sim.shape.file_blocks + sim_has(SIM_FILE_END));
    }
    SIM_CALL(host, SIM_NEVER_SLEEPS, dealt_with =, wr_prefetch_blocks, host->backend, first.file,
             blocks, count);
    SIM_REQUIRE(dealt_with <= count, SIM_WRONG_ANSWER, "a prefetch of %u blocks deals with %u",
                count, dealt_with);
    SIM_REQUIRE(!sim_call_of(host->actor)->read_inline || host->in_batch ||
                    sim.shape.method == WR_METHOD_HOST || sim_has(SIM_REFUSED_SUBMITS),
                SIM_BLOCKED, "a prefetch reads inline");
}

static bool holds_valid_page(const sim_host *host, sim_wish wish)
{
    for (const sim_pin *pin = host->pins; pin < host->pins + host->pin_count; pin++) {
        if (pin->wish.file == wish.file && pin->wish.block == wish.block && pin->seen_valid &&
            !sim_is_outdated(pin->buffer)) {
            return true;
        }
    }
    return false;
}

void sim_move_pin_if_present(sim_host *host)
{
    wr_buffer buffer = 0;
    wr_status status = WR_OK;

    if (!sim_make_room(host)) {
        return;
    }
    const sim_wish wish = sim_any_wish(host);

    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_pin_if_present, host->backend, wish.file,
             wish.block, &buffer);
    if (status == WR_OK) {
        (void)sim_keep_pin(host, sim_accept_pin(wish, buffer));
        SIM_REQUIRE((sim_call_of(host->actor)->seen_taken >> buffer & 1) != 0, SIM_WRONG_ANSWER,
                    "buffer %u is called present, and nobody has read it", buffer);
    } else if (!sim_gave_up(host, status)) {
        sim_expect(status, holds_valid_page(host, wish) ? WR_OK : WR_ABSENT, "wr_pin_if_present");
    }
}

/* One ring serves the backend and its streams until it detaches. */
wr_buffer_ring *sim_ring_of(sim_host *host)
{
    static _Alignas(max_align_t) char memories[SIM_MAX_BACKENDS][RING_BYTES];
    static const uint32_t modes[] = {0, WR_RING_WRITES, WR_RING_WRITES,
                                     WR_RING_WRITES | WR_RING_LAZY};

    if (host->ring == NULL) {
        const uint32_t frames = sim_between(&host->random, 1, MOST_RING_FRAMES);

        sim_expect(wr_buffer_ring_begin(host->backend, frames, modes[sim_below(&host->random, 4)],
                                        memories[host->actor], RING_BYTES, &host->ring),
                   WR_OK, "wr_buffer_ring_begin");
    }
    return host->ring;
}

void sim_move_ring(sim_host *host)
{
    wr_use_buffer_ring(host->backend, sim_one_in(&host->random, 4) ? NULL : sim_ring_of(host));
}

void sim_set_deadline(sim_host *host, uint64_t deadline)
{
    host->deadline = deadline;
    wr_set_deadline(host->backend, deadline);
}

void sim_move_deadline(sim_host *host)
{
    const uint32_t choice = sim_below(&host->random, 4);
    const uint64_t soon = sim.now + sim_below(&host->random, 16U << sim_below(&host->random, 6));

    sim_set_deadline(host, choice == 0 ? WR_NO_DEADLINE : choice == 1 ? WR_NEVER_WAIT : soon);
}

/* If the descriptor never becomes readable, that is a hang like any other. */
void sim_run_event_loop(sim_host *host)
{
    uint32_t left = 0;

    sim_end_claims(host);
    sim_end_batch(host);
    sim_await_readable(wr_poll_descriptor(host->backend));
    SIM_CALL(host, SIM_NEVER_SLEEPS, left =, wr_reap, host->backend);
    SIM_REQUIRE(left <= sim.shape.depth, SIM_WRONG_ANSWER, "wr_reap leaves %u IOs", left);
}
