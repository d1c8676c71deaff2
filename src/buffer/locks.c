/* The public calls that take, convert and drop content locks. */
#include "buffer/locks.h"

#include "aio/line.h"
#include "aio/roll_call.h"
#include "buffer/content_lock.h"
#include "buffer/undo.h"
#include "core/usage.h"
#include "pool/guards.h"

#define LOCKING "locking"
#define CLEANING_UP "taking the cleanup lock of"
/* Added to a mode, for the trace alone. */
#define FOR_CLEANUP 0x4U

wr_status wr_fail_on_page(wr_backend *backend, wr_buffer buffer, wr_status status)
{
    const wr_tag tag = wr_header_tag(&backend->headers[buffer]);

    return wr_blame(&backend->error, tag.file, tag.block, status);
}

wr_status wr_refuse_on_page(wr_backend *backend, wr_buffer buffer, const char *operation,
                            const char *reason)
{
    return wr_fail_on_page(backend, buffer,
                           wr_fail(&backend->error, WR_ERR_STATE, operation, reason));
}

/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns page_now, the_backend.error;
  ensures sound: SOUND && looked{Pre, Here};
  ensures reported: abandoned(\result) && reports(&the_backend.error, \result);
*/
static wr_status abandon_lock(wr_backend *backend, wr_buffer buffer)
{
    return wr_fail_on_page(backend, buffer,
                           wr_fail_abandoned(&backend->aio, &backend->error, LOCKING));
}

/* The holder may be dead, and a host that keeps trying would hang. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns page_now, WAKING, the_backend.error;
  ensures sound: SOUND && looked{Pre, Here};
  ensures busy: \result == WR_BUSY ||
      (poisoned && abandoned(\result) && reports(&the_backend.error, \result));
*/
static wr_status report_busy(wr_backend *backend, wr_buffer buffer)
{
    wr_call_roll(&backend->aio);
    return wr_aio_is_poisoned(&backend->aio) ? abandon_lock(backend, buffer) : WR_BUSY;
}

/* An event loop that only ever tries would otherwise never see a finished write end. */
/*@
  requires ready: THE_BACKEND && READY && buffer < BLOCKS;
  assigns WAITING;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count == \old(the_aio.staged_count);
  ensures if_it_costs_nothing: CALLED(wr_aio_poll) <==>
      \old(the_aio.staged_count) == 0 && HAS(ANSWER(wr_header_load_with_ref), WR_FLAG_PUBLISHED);
*/
static void poll_write(wr_backend *backend, wr_buffer buffer)
{
    uint64_t ref = WR_NO_REF;

    if (backend->aio.staged_count == 0 &&
        (wr_header_load_with_ref(&backend->headers[buffer], &ref).flags & WR_FLAG_PUBLISHED) != 0) {
        (void)wr_aio_poll(&backend->aio, ref);
    }
}

/*@
  requires ready: THE_BACKEND && READY && buffer < BLOCKS && (buffer == watched ==> unlocked);
  requires no_wait_with_a_claim: !WITH_MODE(TRY) ==> !page_held.claimed;
  assigns WAITING;
  ensures ready: READY && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures locked: ONLY_ON(buffer, \result != WR_STEP_DONE ? HOLDS_AS(Pre) :
        WITH_MODE(EXCLUSIVE) ? HOLDS_BUT(Pre, owns, (_Bool)1) : HOLDS_BUT(Pre, shares, (_Bool)1));
  ensures under_no_io: \result == WR_STEP_DONE ==> STILL_IF_EXCLUSIVE;
  ensures for_cleanup: buffer == watched && \result == WR_STEP_DONE && (mode & FOR_CLEANUP) != 0 ==>
      page_seen.word.pins == 1;
  ensures waits_if_told: buffer == watched && \result == WR_STEP_REFUSED ==>
      WITH_MODE(TRY) || (mode & FOR_CLEANUP) != 0;
  ensures in_its_mode:
      GIVEN(wr_lock_page, how) == (WITH_MODE(EXCLUSIVE) ? WR_TAKE_ALONE : 0) + (WITH_MODE(TRY) ? 0 :
        WR_TAKE_WAIT) && (CALLED(poll_write) <==> WITH_MODE(EXCLUSIVE) && WITH_MODE(TRY));
  ensures if_it_can_be_had: \result == WR_STEP_DONE <==>
      ANSWER(wr_lock_page) == WR_STEP_DONE && ((mode & FOR_CLEANUP) != 0 ==> LAST_WORD.pins == 1);
*/
static wr_outcome take_for_host(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    const uint32_t how = ((mode & WR_LOCK_EXCLUSIVE) != 0 ? WR_TAKE_ALONE : 0) |
                         ((mode & WR_LOCK_TRY) == 0 ? WR_TAKE_WAIT : 0);

    WR_TRACE(CallLock, NULL, buffer, mode);
    if (how == WR_TAKE_ALONE) {
        poll_write(backend, buffer);
    }
    const wr_outcome outcome = wr_lock_page(backend, wr_hosts_call(backend), buffer, how);

    if (outcome != WR_STEP_DONE || (mode & FOR_CLEANUP) == 0) {
        return outcome;
    }
    const bool sole = wr_header_load(&backend->headers[buffer]).pins == 1;

    WR_TRACE(CountPins, &backend->headers[buffer].state, buffer, 0);
    if (!sole) {
        wr_unlock_page(backend, buffer);
    }
    return sole ? WR_STEP_DONE : WR_STEP_REFUSED;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST && buffer < BLOCKS;
  assigns page_now, the_backend.error;
  ensures at_rest: AT_REST && looked{Pre, Here} && FAILS_ALOUD;
  ensures has_room: \result == WR_OK ==> the_backend.lock_count < WR_MAX_LOCKS;
  ensures exact: buffer == watched ==>
      (\result == WR_OK <==> unlocked && the_backend.lock_count < WR_MAX_LOCKS);
*/
static wr_status check_may_hold(wr_backend *backend, wr_buffer buffer)
{
    if (wr_held_lock_on(backend, buffer) != NULL) {
        return wr_refuse_on_page(backend, buffer, LOCKING, "the backend has that lock already");
    }
    if (backend->lock_count == WR_MAX_LOCKS) {
        return wr_fail_on_page(
            backend, buffer,
            wr_fail(&backend->error, WR_ERR_LIMIT, LOCKING, "the backend holds 128 locks"));
    }
    return WR_OK;
}

WR_OFF_PATH static wr_status let_go_of_spoilt(wr_backend *backend, wr_buffer buffer)
{
    wr_unlock_page(backend, buffer);
    return wr_fail_spoilt(backend, buffer, LOCKING, &backend->error);
}

/* Lists a lock that has just been taken, unless its page turns out to be spoilt. */
static inline wr_status give_lock_to_host(wr_backend *backend, wr_buffer buffer, bool exclusive)
{
    const wr_held_lock lock = {0, buffer, exclusive, WR_CHANGE_NONE, WR_UNDO_NONE, 0, false};

    if ((wr_header_load(&backend->headers[buffer]).flags & WR_SPOILT) != 0) {
        return let_go_of_spoilt(backend, buffer);
    }
    backend->locks[backend->lock_count++] = lock;
    return WR_OK;
}

wr_status wr_lock_for_host(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    const wr_status status = check_may_hold(backend, buffer);

    if (status != WR_OK) {
        return status;
    }
    const wr_outcome outcome = take_for_host(backend, buffer, mode);

    if (outcome != WR_STEP_DONE) {
        return outcome == WR_STEP_REFUSED ? report_busy(backend, buffer)
                                          : abandon_lock(backend, buffer);
    }
    return give_lock_to_host(backend, buffer, (mode & WR_LOCK_EXCLUSIVE) != 0);
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  assigns LOOKING, the_backend.error;
  ensures at_rest: AT_REST && looked{Pre, Here} && FAILS_ALOUD;
  ensures slips_are_refused: \result == WR_OK ==> buffer < BLOCKS && (!WITH_MODE(TRY) ==>
        marks == 0) && (buffer == watched ==> page_held.hosts_pins > 0 && FLAG(VALID));
  ensures and_nothing_else: buffer == watched < BLOCKS && page_held.hosts_pins > 0 &&
      \old(FLAG(VALID)) && (WITH_MODE(TRY) || marks == 0) ==>
      \result == ((mode & (uint32_t)~known_modes) == 0 ? WR_OK : WR_ERR_ARGUMENT);
*/
static inline wr_status check_may_lock(wr_backend *backend, wr_buffer buffer, uint32_t mode,
                                       uint32_t known_modes)
{
    wr_status status = wr_check_pinned(backend, buffer, LOCKING);

    if (status == WR_OK && (mode & ~known_modes) != 0) {
        status = wr_fail(&backend->error, WR_ERR_ARGUMENT, LOCKING, "the mode is unknown");
    }
    if (status == WR_OK && (mode & WR_LOCK_TRY) == 0) {
        status = wr_check_no_claims(backend, LOCKING);
    }
    if (status == WR_OK && !wr_buffer_is_valid(backend, buffer)) {
        status = wr_refuse_on_page(backend, buffer, LOCKING, "the page is not valid");
    }
    return status;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  LOCKS_FOR_HOST;
  ensures knows_both_modes: GIVEN(check_may_lock, known_modes) == WR_LOCK_EXCLUSIVE + WR_LOCK_TRY;
*/
WR_HIT_PATH WR_OFF_PATH static wr_status check_and_lock(wr_backend *backend, wr_buffer buffer,
                                                        uint32_t mode)
{
    const wr_status status = check_may_lock(backend, buffer, mode, WR_LOCK_EXCLUSIVE | WR_LOCK_TRY);

    return status == WR_OK ? wr_lock_for_host(backend, buffer, mode) : status;
}

/*@
  requires at_rest: THE_BACKEND && AT_REST;
  LOCKS_FOR_HOST;
  ensures no_slip_gets_by: !CALLED(check_and_lock) ==>
      mode == WR_LOCK_SHARED && marks == 0 && CALLED(wr_buffer_is_valid, \result);
*/
WR_HIT_PATH wr_status wr_lock_buffer(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    if (mode != WR_LOCK_SHARED || backend->host_claims != 0 ||
        !wr_buffer_is_valid(backend, buffer) || wr_hosts_pins(&backend->pin_list, buffer) == 0 ||
        backend->lock_count == WR_MAX_LOCKS || wr_held_lock_on(backend, buffer) != NULL ||
        !wr_share_calm_page(backend, buffer)) {
        return check_and_lock(backend, buffer, mode);
    }
    WR_TRACE(CallLock, &backend->headers[buffer].state, buffer, mode);
    WR_TRACE(LockShared, &backend->headers[buffer].content_lock, buffer, 0);
    return give_lock_to_host(backend, buffer, false);
}

/* A write's pin does not count, since taking the lock ends that write. */
static bool others_have_pinned(const wr_backend *backend, wr_buffer buffer)
{
    const wr_header_word word = wr_header_load(&backend->headers[buffer]);

    return word.pins > ((word.flags & WR_FLAG_PUBLISHED) != 0 ? 2U : 1U);
}

static bool delays_earlier_cleanup(wr_backend *backend, const wr_place *place)
{
    const wr_aio *aio = &backend->aio;

    for (uint32_t slot = wr_slots_used(aio->pool.company); slot > 0; slot--) {
        const uint64_t buffer = wr_line_awaited_earlier(aio, place, slot - 1, backend->headers) /
                                sizeof *backend->headers;

        if (buffer < backend->blocks && wr_own_pins(&backend->pin_list, (wr_buffer)buffer) != 0) {
            return true;
        }
    }
    return false;
}

/*
 * It naps and looks again, so that an unpin never has to wake anybody. Those that do so could wait
 * for one another's pins, so each gives way to an earlier one whose page it has pinned.
 */
static wr_status await_sole_pin(wr_backend *backend, wr_buffer buffer, wr_spin *spin)
{
    wr_aio *aio = &backend->aio;
    wr_place place = {0, 0, 0, false};
    wr_status status = WR_OK;

    wr_aio_submit_staged(aio);
    do {
        if (!wr_line_is_first(aio, &place, &backend->headers[buffer].state) ||
            delays_earlier_cleanup(backend, &place)) {
            status = WR_BUSY;
        } else if (!wr_aio_spin(aio, wr_hosts_call(backend), spin)) {
            status = abandon_lock(backend, buffer);
        }
    } while (status == WR_OK && others_have_pinned(backend, buffer));
    wr_line_leave(aio, &place);
    return status;
}

wr_status wr_lock_for_cleanup(wr_backend *backend, wr_buffer buffer, uint32_t mode)
{
    wr_spin spin = {0, 0, false};
    wr_status status = check_may_lock(backend, buffer, mode, WR_LOCK_TRY);

    status = status == WR_OK ? check_may_hold(backend, buffer) : status;
    /* Whoever has the page pinned may be waiting for any lock, whatever the host's order. */
    if (status == WR_OK && mode != WR_LOCK_TRY) {
        status = wr_check_holds_nothing(backend, CLEANING_UP);
    }
    if (status == WR_OK && wr_own_pins(&backend->pin_list, buffer) != 1) {
        return wr_refuse_on_page(backend, buffer, CLEANING_UP,
                                 "the backend, or a stream of its, has a second pin on it");
    }
    while (status == WR_OK) {
        status = others_have_pinned(backend, buffer)
                     ? WR_BUSY
                     : wr_lock_for_host(backend, buffer, mode | WR_LOCK_EXCLUSIVE | FOR_CLEANUP);
        if (status != WR_BUSY) {
            return status;
        }
        status = mode == WR_LOCK_TRY ? report_busy(backend, buffer)
                                     : await_sole_pin(backend, buffer, &spin);
    }
    return status;
}

WR_HIT_PATH WR_OFF_PATH static wr_status find_and_unlock(wr_backend *backend, wr_buffer buffer)
{
    wr_held_lock *held = wr_held_lock_on(backend, buffer);

    return held != NULL ? wr_end_hold(backend, held, false)
                        : wr_fail(&backend->error, WR_ERR_STATE, "unlocking",
                                  "the backend has no lock on the buffer");
}

WR_HIT_PATH wr_status wr_unlock_buffer(wr_backend *backend, wr_buffer buffer)
{
    const uint32_t count = backend->lock_count;

    if (count == 0 || backend->locks[count - 1].buffer != buffer ||
        backend->locks[count - 1].change != WR_CHANGE_NONE) {
        return find_and_unlock(backend, buffer);
    }
    backend->lock_count = count - 1;
    wr_unlock_page(backend, buffer);
    return WR_OK;
}

wr_held_lock *wr_exclusive_hold(wr_backend *backend, wr_buffer buffer, const char *operation)
{
    wr_held_lock *held = wr_held_lock_on(backend, buffer);

    if (held == NULL || !held->exclusive) {
        (void)wr_fail(&backend->error, WR_ERR_STATE, operation,
                      "the backend does not hold its exclusive lock");
        return NULL;
    }
    return held;
}

wr_status wr_upgrade_lock(wr_backend *backend, wr_buffer buffer)
{
    wr_held_lock *held = wr_held_lock_on(backend, buffer);

    if (held == NULL || held->exclusive) {
        return wr_fail(&backend->error, WR_ERR_STATE, "upgrading a lock",
                       "the backend does not hold the buffer's shared lock");
    }
    poll_write(backend, buffer);
    held->exclusive = wr_upgrade_page(backend, buffer);
    return held->exclusive ? WR_OK : report_busy(backend, buffer);
}

wr_status wr_downgrade_lock(wr_backend *backend, wr_buffer buffer)
{
    const char *operation = "downgrading the lock of";
    wr_held_lock *held = wr_exclusive_hold(backend, buffer, "downgrading a lock");

    if (held == NULL) {
        return WR_ERR_STATE;
    }
    if (held->change == WR_CHANGE_OFFERED || held->change == WR_CHANGE_REFUSED ||
        (wr_header_load(&backend->headers[buffer]).flags & WR_SPOILT) != 0) {
        return wr_refuse_on_page(
            backend, buffer, operation,
            "its change is to be taken back, or its new page has been: unlock it");
    }
    if (held->change == WR_CHANGE_OPEN) {
        wr_keep_change(backend, held);
    }
    wr_close_change(held);
    held->exclusive = false;
    wr_downgrade_page(backend, buffer);
    return WR_OK;
}
