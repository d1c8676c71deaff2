/* Eviction through a ring of buffers. harness/find_victim.c has the search of a full pool. */
#include "buffer_ring.h"
#include "victims.h"

int main(void)
{
    wr_buffer victim = 0;

    enter(PINS(WR_PIN_AHEAD));
    any_buffer_ring();
    backend.ring = &buffer_ring;
    const uint32_t place = buffer_ring.next;
    const wr_buffer frame = ring_frames[place];

    if (check_find_victim(WR_PIN_AHEAD, &victim) == WR_OK) {
        CHECK(ring_frames[place] == victim && buffer_ring.next == (place + 1) % BUFFERS,
              "a ring remembers its victim, and moves on");
        if (victim == frame && HAS(victims_written, frame)) {
            PROBE("a ring's frame is written and reused");
        }
    } else {
        CHECK(ring_frames[place] == frame && buffer_ring.next == place,
              "a ring that finds no victim stays as it was");
    }
    leave(PINS(WR_PIN_AHEAD));
}
