/* Replacement: rings, the clock, and the search that comes before a pool is called full. */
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
 * For a page of `file`. On WR_OK, *victim is evicted, out of the page table and pinned once.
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
  ensures hints_never_wait: CALLED(search_pool, \old(BLOCKS_UNLESS_A_HINT)) ||
      CALLED(search_ring, \old(BLOCKS_UNLESS_A_HINT));
  ensures looks_for_the_dead: CALLED(wr_call_roll) <==> CALLED(wr_fail) && mode == WR_PIN_NOW;
*/
wr_status wr_find_victim(wr_backend *backend, wr_file file, wr_pin_mode mode, wr_buffer *victim,
                         wr_error *error);

/* Makes the clock's next tick this buffer's. */
/*@
  requires THE_BACKEND;
  assigns CLOCK;
  ensures next: the_backend.clock_next == buffer && the_backend.clock_left == 1;
*/
void wr_try_first(wr_backend *backend, wr_buffer buffer);

/* Drops the pin on a victim that was not needed after all, and makes it the next to be tried. */
/*@
  requires sound: THE_BACKEND && SOUND && victim < BLOCKS && the_backend.clock_next < BLOCKS;
  requires its_to_drop: victim == watched ==> brief_pins > 0 && !page_held.claimed;
  assigns STEPPING, CLOCK;
  ensures unpinned: SOUND && ONLY_ON(victim, PINS_SINCE(Pre, -1));
  ensures next_again: \old(the_backend.clock_next) == victim + 1 ? the_backend.clock_next ==
      victim && the_backend.clock_left == (uint32_t)(\old(the_backend.clock_left) + 1) :
      the_backend.clock_next == \old(the_backend.clock_next) &&
      the_backend.clock_left == \old(the_backend.clock_left);
*/
void wr_return_victim(wr_backend *backend, wr_buffer victim);

#endif
