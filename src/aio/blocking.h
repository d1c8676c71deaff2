/* How a call blocks: for how long, when it gives up, and who hears of a wake-up. */
#ifndef WR_AIO_BLOCKING_H
#define WR_AIO_BLOCKING_H

#include "aio/aio.h"
#include "os/event.h"
#include "os/sleep.h"

/*@
  requires attached: THE_AIO && attached;
  assigns \nothing;
  ensures truly: \result ==> poisoned;
*/
static inline bool wr_aio_is_poisoned(const wr_aio *aio)
{
    return wr_load32_as(poison, aio->pool.poisoned, WR_RELAXED) != 0;
}

/* How long the next wait may last; 0 means "give up". */
/*@
  requires attached: THE_AIO && attached && is_call(call);
  assigns \nothing;
  ensures with_reason: \result == 0 ==>
      (0 < call->deadline <= now) || (poisoned && !call->outlasts_poison);
  ensures in_time: \result <= WR_LONGEST_WAIT_NS &&
      (call->deadline != WR_NO_DEADLINE ==> \result <= \max(call->deadline - now, 0));
*/
uint64_t wr_aio_patience(const wr_aio *aio, const wr_call *call, uint64_t now);

/*
 * One sleep on a word whose waiters flag is set, timed into `counter`. False if the call gives
 * up instead. The flag stays set, which is what gets its event loop a notification.
 */
/*@
  requires sound: THE_AIO && SOUND && is_call(call) && counter < WR_COUNTER_KINDS;
  requires nothing_depends_on_it: may_block && !handle_held.ring;
  requires will_be_woken: announced(word, seen);
  assigns WAKING;
  ensures sound: SOUND;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures sleeps_while_patient:
      (\result <==> ANSWER(wr_aio_patience) != 0) && (CALLED(wr_os_sleep) <==> \result);
*/
bool wr_aio_sleep(wr_aio *aio, const wr_call *call, wr_atomic64 *word, uint64_t seen,
                  wr_counter counter);

/* Times a wait that began at `start`. One that has run out may be waiting for the dead. */
/*@
  requires sound: THE_AIO && SOUND && counter < WR_COUNTER_KINDS;
  assigns WAKING;
  ensures sound: SOUND;
  ensures timed: \let waited = patience != 0 ? (uint64_t)(ANSWER(wr_os_now) - start) : 0;
      GIVEN(wr_count_many, amount) == waited && (CALLED(wr_call_roll) <==> waited >= patience);
*/
void wr_aio_end_wait(const wr_aio *aio, uint64_t start, uint64_t patience, wr_counter counter);

/* A wait for what wakes nobody when it ends. Zero it. */
typedef struct wr_spin {
    uint64_t since;
    uint32_t attempts;
    bool is_long;
} wr_spin;

/* Spins, yields or naps once. False if the call gives up instead. */
/*@
  requires sound: THE_AIO && SOUND && is_call(call) && OUT(spin) && \separated(spin, call);
  assigns WAKING, *spin;
  ensures sound: SOUND;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures counts: spin->attempts == (\result ? \min(\old(spin->attempts) + 1, UINT32_MAX) :
        \old(spin->attempts));
  ensures clock_starts_late: (CALLED(wr_os_now) <==> !ANSWER(wr_aio_is_poisoned) &&
        \old(spin->attempts) >= WR_SPINS_BEFORE_CLOCK) && spin->since == (CALLED(wr_os_now) &&
        \old(spin->attempts) == WR_SPINS_BEFORE_CLOCK ? ANSWER(wr_os_now) : \old(spin->since));
  ensures after_its_grace: CALLED(wr_os_now) ==> \let now = ANSWER(wr_os_now);
      \let age = (uint64_t)(now - spin->since); (spin->is_long <==> age >= WR_SPIN_GRACE_NS) &&
      (!\result <==> spin->is_long && 0 < call->deadline <= now) &&
      (CALLED(wr_call_roll) <==> !\result || age >= WR_LONGEST_WAIT_NS);
*/
bool wr_aio_spin(const wr_aio *aio, const wr_call *call, wr_spin *spin);

/* In a pollable pool, tells each event loop that a call may get further now. */
static inline void wr_raise_event(int events)
{
    if (events != WR_NO_EVENTS) {
        wr_os_raise_event(events);
    }
}

/* Pays the wake-up that is owed for clearing a waiters flag. */
/*@
  requires owed: wake_owed == word && (event_owed <==> events != WR_NO_EVENTS);
  assigns WAKING;
  ensures paid: nothing_owed;
*/
static inline void wr_wake_waiters(wr_atomic64 *word, int events)
{
    wr_wake_all(word);
    wr_raise_event(events);
}

#endif
