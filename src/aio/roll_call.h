/* Noticing a process that has ended while attached: Notice, in spec/Supervision.tla. */
#ifndef WR_AIO_ROLL_CALL_H
#define WR_AIO_ROLL_CALL_H

#include "aio/aio.h"

/*@
  requires attached: THE_AIO && attached;
  assigns the_aio.process;
*/
void wr_take_seat(wr_aio *aio);
/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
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
*/
void wr_call_roll(const wr_aio *aio);

/* Sleepers find out by their time limit, and event loops by the event. */
void wr_poison(wr_atomic32 *poisoned, int events);

#endif
