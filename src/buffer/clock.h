/*
 * The clock. Each use of a page raises its count, up to 3, and each pass of the hand lowers it; at
 * 0 the page may go. A page is hot once its count is 2. While the pool misses only blocks that it
 * has not lately seen, as in a large scan, more room would save no read, so the hand spares hot
 * pages.
 */
#ifndef WR_BUFFER_CLOCK_H
#define WR_BUFFER_CLOCK_H

#include "buffer/evict.h"

static inline bool wr_is_held_by_write_alone(wr_header_word word)
{
    return word.pins == 1 && wr_has_flags(word.flags, WR_FLAG_DIRTY | WR_FLAG_PUBLISHED);
}

/* Unless it is `thorough`, it gives up sooner on a crowded pool. */
/*@
  SEARCHES(\result);
  assigns SWEEPING, SEARCHED;
  ensures gives_up_late: \result == WR_NO_BUFFER && !search->over ==>
      CALLS(age_or_evict) == BLOCKS * MOST_TURNS || CALLS(age_or_evict,
        \result == FRAME_HELD) >= (thorough ? BLOCKS : \min(BLOCKS, MOST_HELD_IN_A_ROW));
*/
wr_buffer wr_run_clock(wr_backend *backend, bool thorough, wr_victim_search *search);

/* Only if it is empty or outdated: a page that went out of its turn might have to be read again. */
/*@
  requires home < BLOCKS;
  SEARCHES(IF_SO(home));
  assigns EVICTING, SEARCHED;
  ensures only_if_it_can_be_spared: CALLED(wr_clean_and_evict) <==>
      LAST_WORD.pins == 0 && !FOUND(DIRTY) && !ANSWER(may_be_asked_for);
*/
bool wr_take_home(wr_backend *backend, wr_buffer home, wr_victim_search *search);

/* Each victim lets the hand spare some more hot pages. */
/*@
  requires THE_BACKEND;
  assigns the_backend.hot_spared;
  ensures earned:
      the_backend.hot_spared == \max(\old(the_backend.hot_spared) - SPARED_FOR_A_VICTIM, 0);
*/
void wr_note_victim(wr_backend *backend);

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
