/* Replacement: rings, homes, the clock, and the search that comes before a pool is called full. */
#ifndef WR_BUFFER_VICTIM_H
#define WR_BUFFER_VICTIM_H

#include "buffer/frame.h"

/* What a pin is for, and so how hard it tries. Only the first two set the backend's last error. */
typedef enum wr_pin_mode {
    WR_PIN_NOW,     /* reports a full pool only after seeing every buffer pinned by a backend */
    WR_PIN_PRESENT, /* evicts nothing: a miss is WR_ABSENT */
    WR_PIN_AHEAD,   /* gives up sooner on a crowded pool; blocks only to write a victim */
    WR_PIN_HINT     /* waits for no IO, and does not make the page hot */
} wr_pin_mode;

static inline const wr_call *wr_call_of_pin(const wr_backend *backend, wr_pin_mode mode)
{
    return mode == WR_PIN_HINT ? &WR_HASTY_CALL : wr_hosts_call(backend);
}

/*
 * For the page with that tag. On WR_OK, *victim is evicted, out of the page table and pinned once.
 * Otherwise it is WR_NO_BUFFER, and the error is a full pool, an abandoned wait or a victim's
 * failed write. `error` may be NULL.
 */
/*@
  requires calm:
      THE_BACKEND && CALM && OUT(victim) && (error == \null || error == &the_backend.error);
  assigns REPLACING, *victim;
  ensures calm: CALM;
  ensures victim_or_error: \result == WR_OK ? *victim < BLOCKS && EVICTED(*victim) : *victim ==
      WR_NO_BUFFER && undisturbed{Pre, Here} && \result < WR_OK && reports(error, \result);
  ensures home_first: (CALLED(wr_take_home, home == ANSWER(wr_home_of) && !CALLED(search_pool)) <==>
        the_backend.ring == \null) && (CALLED(wr_note_miss) <==> the_backend.ring == \null) &&
      (CALLED(wr_note_victim) <==> \result == WR_OK);
  ensures hints_never_wait: CALLED(wr_take_home, \old(BLOCKS_UNLESS(OWN(mode) == WR_PIN_HINT))) ||
      CALLED(search_ring, \old(BLOCKS_UNLESS(mode == WR_PIN_HINT)));
  ensures looks_for_the_dead: CALLED(wr_call_roll) <==> CALLED(wr_fail) && mode == WR_PIN_NOW;
*/
wr_status wr_find_victim(wr_backend *backend, wr_tag tag, wr_pin_mode mode, wr_buffer *victim,
                         wr_error *error);

#endif
