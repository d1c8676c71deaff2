/* One change to a page, and the ways in which it ends: logged, cancelled, refused or abandoned. */
#include <string.h>

#include "host.h"
#include "scheduler.h"

/* Under SIM_ERROR_PATHS, each befalls one change in TWIST_ODDS. */
enum {
    ABANDON,
    CANCEL,
    LEAVE_UNLOGGED,
    FORGET_SECOND_MARK,
    TWIST_ODDS = 16
};

static wr_status mark_dirty(sim_host *host, const sim_pin *pin, wr_log_position position)
{
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_mark_dirty, host->backend, pin->buffer, position);
    return status;
}

/* The page has junk in it, so other oracles notice if it is neither restored nor spoilt. */
static wr_status expect_backing_out(const sim_pin *pin, bool undoable)
{
    if (undoable) {
        sim_note_taken_back(pin->wish.file, pin->wish.block);
        return WR_OK;
    }
    sim_note_spoilt(pin->wish.file, pin->wish.block);
    sim_note_told();
    return WR_ERR_LOG;
}

static void cancel(sim_host *host, const sim_pin *pin, bool undoable)
{
    wr_status status = WR_OK;

    if (undoable) {
        (void)expect_backing_out(pin, true);
    }
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_cancel_change, host->backend, pin->buffer);
    sim_expect(status, undoable ? WR_OK : WR_ERR_STATE, "wr_cancel_change");
}

/* Returns 0 if the log has refused it. */
static wr_log_position log_change(sim_host *host, bool may_retry)
{
    if (!sim_has(SIM_OWN_LOG)) {
        return sim_log_end() + 1;
    }
    const wr_log_position position = sim_append_record(host);

    return position == 0 && may_retry && sim_one_in(&host->random, 2) ? sim_append_record(host)
                                                                      : position;
}

bool sim_finish_change(sim_host *host, sim_pin *pin, bool undoable)
{
    const uint32_t twist =
        sim_has(SIM_ERROR_PATHS) ? sim_below(&host->random, TWIST_ODDS) : TWIST_ODDS;

    memset(sim_frame_of(pin->buffer), SIM_JUNK, SIM_BLOCK_SIZE / 2);
    sim_system_call(SIM_HOST_WORK, NULL);
    if (twist == ABANDON && (undoable || sim_has(SIM_LOG | SIM_OWN_LOG))) {
        sim_release_all(host, expect_backing_out(pin, undoable));
        return false;
    }
    if (twist == CANCEL) {
        cancel(host, pin, undoable);
        if (undoable) {
            return true;
        }
    }
    if (twist == LEAVE_UNLOGGED) {
        sim_change_page(pin->buffer, 0);
        sim_unlock(host, pin, WR_OK);
        return false;
    }
    /* After a failed append, only the second mark says that a later record is the change's. */
    const wr_log_position position = log_change(host, twist != FORGET_SECOND_MARK);

    if (position == 0) {
        sim_unlock(host, pin, expect_backing_out(pin, undoable));
        return false;
    }
    sim_change_page(pin->buffer, position);
    /* The pool knows of an append to its only log, even if the host forgets the second mark. */
    if (twist == FORGET_SECOND_MARK && sim_has(SIM_OWN_LOG)) {
        sim_unlock(host, pin, WR_OK);
        return false;
    }
    sim_expect(mark_dirty(host, pin, position), WR_OK, "wr_mark_dirty, again,");
    return true;
}

bool sim_make_change(sim_host *host, sim_pin *pin)
{
    const wr_file file = pin->wish.file;

    if (!sim_begin_change(file, pin->wish.block)) {
        return true;
    }
    const bool undoable = sim_has(SIM_ERROR_PATHS | SIM_OWN_LOG) && !sim_one_in(&host->random, 4);
    const bool outdated_before = sim_is_outdated(pin->buffer);
    wr_status status = WR_OK;

    if (undoable) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_begin_change, host->backend, pin->buffer);
    } else {
        status = mark_dirty(host, pin, 0);
    }
    const bool refused = outdated_before || (status != WR_OK && sim_is_outdated(pin->buffer));

    sim_expect(status, refused ? WR_ERR_STATE : WR_OK, "beginning a change");
    const bool still_locked = status != WR_OK || sim_finish_change(host, pin, undoable);

    sim_end_change(file);
    return still_locked;
}
