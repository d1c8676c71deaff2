/* Peeks. One reads its page a half at a time, and may be asked about again many moves later. */
#include <inttypes.h>
#include <string.h>

#include "host.h"
#include "scheduler.h"

static wr_buffer buffer_of(const sim_peek *peek)
{
    return (wr_buffer)(((const char *)peek->peek.page - (char *)sim_frame_of(0)) / SIM_BLOCK_SIZE);
}

/* Why the peek must not hold from now on, or NULL. */
static const char *fault_of(const sim_peek *peek)
{
    const wr_buffer buffer = buffer_of(peek);
    const wr_tag tag = sim_header_tag(buffer);

    if ((sim_header_word(buffer).flags & WR_FLAG_VALID) == 0 || tag.file != peek->wish.file ||
        tag.block != peek->wish.block || sim_valid_since(buffer) > peek->wish.step) {
        return "its page has been evicted";
    }
    if (sim_is_outdated(buffer) || sim_is_spoilt(buffer)) {
        return "its page is outdated or spoilt";
    }
    if (sim_last_taken(buffer) > peek->wish.step) {
        return "its page has been locked exclusively";
    }
    return memcmp(peek->read, peek->peek.page, SIM_BLOCK_SIZE) != 0 ? "it has read other bytes"
                                                                    : NULL;
}

static void ask_whether_it_holds(sim_host *host, sim_peek *peek)
{
    const char *fault = peek->peek.page != NULL ? fault_of(peek) : "it was refused";
    bool holds = false;

    SIM_CALL(host, SIM_NEVER_SLEEPS, holds =, wr_peek_holds, host->backend, &peek->peek);
    SIM_REQUIRE(!holds || fault == NULL, SIM_WRONG_PAGE,
                "a peek at block %" PRIu64 " of file %u holds, although %s", peek->wish.block,
                peek->wish.file, fault);
    if (!holds) {
        peek->peek.page = NULL;
    }
}

static void begin_peek(sim_host *host, sim_peek *peek)
{
    const uint32_t half = SIM_BLOCK_SIZE / 2;
    wr_status status = WR_OK;

    peek->wish = sim_any_wish(host);
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_peek_buffer, host->backend, peek->wish.file,
             peek->wish.block, &peek->peek);
    peek->wish.step = sim.steps;
    if (status == WR_OK) {
        memcpy(peek->read, peek->peek.page, half);
        sim_system_call(SIM_HOST_WORK, NULL);
        memcpy(peek->read + half, (const char *)peek->peek.page + half, half);
    } else if (!sim_gave_up(host, status)) {
        sim_expect(status, status == WR_BUSY && sim_has(SIM_WRITES) ? WR_BUSY : WR_ABSENT,
                   "wr_peek_buffer");
    }
}

void sim_move_peek(sim_host *host)
{
    if (host->peek.peek.page == NULL || sim_one_in(&host->random, 3)) {
        begin_peek(host, &host->peek);
    }
    ask_whether_it_holds(host, &host->peek);
}
