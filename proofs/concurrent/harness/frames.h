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
    }
}

void frame_made_valid(uint8_t buffer)
{
    const uint8_t byte = nondet_byte() % BLOCK_SIZE;

    CHECK(arrived[buffer] > 0 && headers[buffer].length == arrived[buffer],
          "a page is valid only if it arrived, and has its length (B18)");
    CHECK(pages[buffer * BLOCK_SIZE + byte] == (byte < arrived[buffer] ? FILLING : 0),
          "a valid page has what arrived, and then zeros");
    made_valid |= ONLY(buffer);
}

static void check_all_arrivals_are_valid(void)
{
    for (uint8_t buffer = 0; buffer < BUFFERS; buffer++) {
        CHECK(HAS(made_valid, buffer) == (arrived[buffer] > 0),
              "each page that arrived is made valid");
    }
}

#endif
