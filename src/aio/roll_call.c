#include "aio/roll_call.h"

#include "core/patience.h"
#include "os/event.h"
#include "os/sleep.h"

void wr_take_seat(wr_aio *aio)
{
    wr_seat *seat = &aio->pool.seats[aio->slot];

    if (!aio->pool.local) {
        aio->process = wr_os_this_process();
        wr_store64(&seat->check, aio->process.name ^ aio->process.namespaces, WR_RELAXED);
        wr_store64(&seat->process, aio->process.name, WR_RELAXED);
    }
}

void wr_leave_seat(const wr_aio *aio)
{
    wr_store64(&aio->pool.seats[aio->slot].process, 0, WR_RELAXED);
}

/* The second look is for a process that has detached, and only then ended. */
/*@
  requires a_seat: THE_AIO && \valid_read(seat);
  assigns \nothing;
  ensures exact: steady ==> \let name = value_at(&seat->process);
      (\result <==> name != 0 && name != the_aio.process.name && value_at(&seat->check) ==
        (uint64_t)(name ^ the_aio.process.namespaces) && ANSWER(wr_os_process_has_ended));
  ensures looked_twice: \result ==> CALLS(wr_load64, word == &OWN(seat)->process &&
        \result == GIVEN(wr_os_process_has_ended, name) && CALLED(wr_os_process_has_ended)) == 1;
*/
static bool has_died_in(const wr_aio *aio, const wr_seat *seat)
{
    const uint64_t name = wr_load64(&seat->process, WR_RELAXED);

    return name != 0 && name != aio->process.name &&
           wr_load64(&seat->check, WR_RELAXED) == (name ^ aio->process.namespaces) &&
           wr_os_process_has_ended(name) && wr_load64(&seat->process, WR_RELAXED) == name;
}

void wr_call_roll(const wr_aio *aio)
{
    wr_atomic64 *last = &aio->pool.company->last_roll_call;

    if (aio->process.name == 0) {
        return;
    }
    const uint64_t now = wr_os_now();

    if (now - wr_load64(last, WR_RELAXED) < WR_LONGEST_WAIT_NS) {
        return;
    }
    wr_store64(last, now, WR_RELAXED);
    /*@
      loop invariant slot <= SLOTS;
      loop invariant CALLS(has_died_in) == ANSWER(wr_load_slots) - slot;
      loop assigns slot;
      loop variant slot;
    */
    for (uint32_t slot = wr_slots_used(aio->pool.company); slot > 0; slot--) {
        if (has_died_in(aio, &aio->pool.seats[slot - 1])) {
            wr_poison(aio->pool.poisoned, aio->pool.events);
            return;
        }
    }
}

void wr_poison(wr_atomic32 *flag, int events)
{
    wr_store32(flag, 1, WR_RELAXED);
    if (events != WR_NO_EVENTS) {
        wr_os_raise_event(events);
    }
}
