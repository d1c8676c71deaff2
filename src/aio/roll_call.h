/* Noticing a process that has ended while attached: Notice, in spec/Supervision.tla. */
#ifndef WR_AIO_ROLL_CALL_H
#define WR_AIO_ROLL_CALL_H

#include "aio/aio.h"

/*@
  requires attached: THE_AIO && attached;
  assigns the_aio.process;
  ensures seated: STORES_IF(!local, &OWN_SEAT.process, the_aio.process.name) && STORES_IF(!local,
        &OWN_SEAT.check, (uint64_t)(the_aio.process.name ^ the_aio.process.namespaces));
*/
void wr_take_seat(wr_aio *aio);
/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
  ensures vacant: STORES(&OWN_SEAT.process, 0);
*/
void wr_leave_seat(const wr_aio *aio);

/*
 * For a wait that has run out, or a try that has failed. It poisons the pool if a backend's process
 * has ended. The pool as a whole looks at most four times a second.
 */
/*@
  requires sound: THE_AIO && SOUND;
  assigns WAKING;
  ensures sound: SOUND;
  ensures now_and_then: \let due = the_aio.process.name != 0 &&
      (uint64_t)(ANSWER(wr_os_now) - ANSWER(wr_load64)) >= WR_LONGEST_WAIT_NS;
      STORES_IF(due, &the_pool.company.last_roll_call, ANSWER(wr_os_now)) &&
      (due && !CALLED(wr_poison) ==> CALLS(has_died_in) == ANSWER(wr_load_slots));
  ensures poisons_for_the_dead: throughout: CALLS(wr_poison) == CALLS(has_died_in, \result);
*/
void wr_call_roll(const wr_aio *aio);

/* Sleepers find out by their time limit, and event loops by the event. */
/*@
  requires of_the_pool: flag == &the_pool.poisoned;
  assigns event_owed;
  ensures no_debt: event_owed ==> \old(event_owed);
  ensures for_all_to_see:
      CALLED(wr_store32, value == 1) && (CALLED(wr_os_raise_event) <==> events != WR_NO_EVENTS);
*/
void wr_poison(wr_atomic32 *flag, int events);

#endif
