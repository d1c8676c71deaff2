/* For the harnesses that end claims: what must be in a frame at the instant that it turns valid. */
#ifndef WR_PROOFS_FRAMES_H
#define WR_PROOFS_FRAMES_H

#include "../environment/contracts.h"

enum {
    FILLING = 0x55
};

/* For each buffer, the bytes of its page that arrived. */
static uint32_t arrived[BUFFERS];
static set made_valid;

static void fill_frames(void)
{
    for (uint32_t i = 0; i < sizeof pages; i++) {
        pages[i] = FILLING;
        headers[i / BLOCK_SIZE].missing = FILLING;
    }
}

static bool has_what_arrived(uint8_t buffer)
{
    const uint8_t byte = any_up_to(BLOCK_SIZE - 1);

    return pages[buffer * BLOCK_SIZE + byte] == (byte < arrived[buffer] ? FILLING : 0);
}

void frame_made_valid(uint8_t buffer)
{
    CHECK(arrived[buffer] > 0 && headers[buffer].missing == BLOCK_SIZE - arrived[buffer],
          "a page is valid only if it arrived, and has its length (B18)");
    CHECK(has_what_arrived(buffer), "a valid page has what arrived, and then zeros");
    CHECK(shared.position[buffer] == 0, "a page that has just arrived owes nothing to the log");
    CHECK(backend.hooks.verify == NULL ||
              (HAS(hooked.verified, buffer) && hooked.verdicts[buffer] == 0),
          "a page is valid only once the verify hook has accepted it");
    made_valid |= ONLY(buffer);
}

static void check_all_arrivals_are_valid(void)
{
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        CHECK(HAS(made_valid, buffer) == (arrived[buffer] > 0 && hooked.verdicts[buffer] == 0),
              "each page that arrived is made valid, unless it is rejected itself");
    }
}

#endif
