#include "core/log_window.h"

uint64_t wr_log_round_down(uint64_t position, uint32_t block_size)
{
    return position - position % block_size;
}

uint32_t wr_log_free_slot(wr_log_window window)
{
    uint32_t slot = 0;

    /*@
      loop invariant slot <= window.slots;
      loop invariant \forall integer seen; 0 <= seen < slot ==> unfinished(window, seen);
      loop assigns slot;
      loop variant window.slots - slot;
    */
    while (slot < window.slots && window.flushes[slot].from < window.flushes[slot].to) {
        slot++;
    }
    return slot;
}

uint32_t wr_log_oldest(wr_log_window window, uint64_t position)
{
    uint32_t oldest = window.slots;
    uint64_t least = position;

    /*@
      loop invariant slot <= window.slots;
      loop invariant (oldest == window.slots && least == position) ||
          (needed(window, oldest, position) && least == window.flushes[oldest].from);
      loop invariant \forall integer seen; seen < slot && unfinished(window, seen) ==>
          least <= window.flushes[seen].from;
      loop assigns slot, oldest, least;
      loop variant window.slots - slot;
    */
    for (uint32_t slot = 0; slot < window.slots; slot++) {
        const uint64_t from = window.flushes[slot].from;

        if (from < window.flushes[slot].to && from < least) {
            oldest = slot;
            least = from;
        }
    }
    return oldest;
}

uint32_t wr_log_next_flush(wr_log_window window, uint64_t position)
{
    uint32_t newest = window.slots;

    /*@
      loop invariant slot <= window.slots;
      loop invariant newest == window.slots || needed(window, newest, position);
      loop invariant \forall integer seen; seen < slot && needed(window, seen, position) ==>
          newest < window.slots && window.flushes[seen].ref != 0 &&
          window.flushes[seen].from <= window.flushes[newest].from;
      loop assigns slot, newest;
      loop variant window.slots - slot;
    */
    for (uint32_t slot = 0; slot < window.slots; slot++) {
        const uint64_t from = window.flushes[slot].from;

        if (from < window.flushes[slot].to && from < position) {
            if (window.flushes[slot].ref == 0) {
                return slot;
            }
            if (newest == window.slots || from > window.flushes[newest].from) {
                newest = slot;
            }
        }
    }
    return newest;
}

wr_log_window wr_log_seal(wr_log_window window, uint32_t slot, uint64_t end)
{
    const wr_flush flush = {window.sealed, end, 0};
    wr_log_window next = window;

    next.flushes[slot] = flush;
    next.appended = end;
    next.sealed = end;
    /*@ assert unfinished(next, slot); */
    /*@ assert \forall integer other; other != slot ==>
            (unfinished(next, other) <==> unfinished(window, other)); */
    return next;
}

wr_log_window wr_log_advance(wr_log_window window, uint32_t slot, uint64_t bytes)
{
    const wr_flush rest = {window.flushes[slot].from + bytes, window.flushes[slot].to, 0};
    wr_log_window next = window;

    next.flushes[slot] = rest;
    /*@ assert \forall integer any; unfinished(next, any) ==> unfinished(window, any); */
    const uint32_t oldest = wr_log_oldest(next, next.sealed);

    next.durable = oldest < next.slots ? next.flushes[oldest].from : next.sealed;
    /*@ assert oldest < next.slots ==> unfinished(next, oldest); */
    return next;
}
