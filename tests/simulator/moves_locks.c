/* Moves under content locks: changing pages, making new ones, and the host's own writes. */
#include <string.h>

#include "host.h"
#include "versions.h"

static void accept_lock(sim_host *host, sim_pin *pin, sim_lock lock)
{
    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        const sim_host *other = sim_host_of(actor);

        for (uint32_t i = 0; i < other->pin_count; i++) {
            const sim_pin *its = &other->pins[i];

            SIM_REQUIRE(its->buffer != pin->buffer || its->lock == SIM_UNLOCKED ||
                            (its->lock == SIM_SHARED && lock == SIM_SHARED),
                        SIM_UNSTABLE_PAGE, "backends %u and %u both have the lock of buffer %u",
                        actor, host->actor, pin->buffer);
        }
    }
    SIM_REQUIRE(lock == SIM_SHARED ||
                    (sim_header_word(pin->buffer).flags & WR_FLAG_IN_PROGRESS) == 0,
                SIM_UNSTABLE_PAGE, "buffer %u is locked exclusively under a write", pin->buffer);
    SIM_REQUIRE(!sim_is_spoilt(pin->buffer), SIM_WRONG_PAGE, "spoilt buffer %u is locked",
                pin->buffer);
    if (lock == SIM_EXCLUSIVE) {
        sim_note_taken(pin->buffer);
    }
    pin->lock = lock;
    host->locks++;
}

void sim_unlock(sim_host *host, sim_pin *pin, wr_status expected)
{
    wr_status status = WR_OK;

    pin->lock = SIM_UNLOCKED;
    host->locks--;
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_unlock_buffer, host->backend, pin->buffer);
    sim_expect(status, expected, "wr_unlock_buffer");
}

static void unlock(sim_host *host, sim_pin *pin)
{
    sim_check_latest(pin->buffer);
    sim_unlock(host, pin, WR_OK);
}

void sim_end_locks(sim_host *host)
{
    for (uint32_t i = 0; i < host->pin_count; i++) {
        if (host->pins[i].lock != SIM_UNLOCKED) {
            unlock(host, &host->pins[i]);
        }
    }
}

static void write_for_pool(sim_host *host, const sim_pin *pin)
{
    const sim_wish wish = pin->wish;
    uint32_t length = sim_one_in(&host->random, 3) ? 0 : SIM_BLOCK_SIZE;
    wr_start_result result = WR_ALREADY_DONE;
    wr_log_position position = 0;
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_start_buffer_io, host->backend, pin->buffer,
             WR_IO_OUTPUT, NULL, &result);
    if (sim_gave_up(host, status)) {
        return;
    }
    sim_expect(status, WR_OK, "wr_start_buffer_io for output");
    if (result != WR_READY_FOR_IO) {
        return;
    }
    const bool has_descriptor = !sim_had_any_fault();

    SIM_CALL(host, SIM_NEVER_SLEEPS, position =, wr_buffer_log_position, host->backend,
             pin->buffer);
    if (!has_descriptor || (sim_has(SIM_OWN_LOG) && position > wr_log_durable(sim.log))) {
        length = 0;
    }
    if (length != 0) {
        (void)sim_open_block(host->actor, wish.file, wish.block);
        sim_flush_log((uint32_t)position);
        sim_check_outgoing(sim_frame_of(pin->buffer), wish.file, wish.block);
        sim_write_to_cache(wish.file, wish.block, 0, length);
    }
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_terminate_buffer_io, host->backend, pin->buffer,
             length);
    sim_expect(status, WR_OK, "wr_terminate_buffer_io for output");
}

/* The agreed order is that of the buffers' numbers. Returns the highest locked, plus one. */
static wr_buffer next_in_order(const sim_host *host, wr_buffer wanted, bool *held)
{
    wr_buffer next = 0;

    for (const sim_pin *pin = host->pins; pin < host->pins + host->pin_count; pin++) {
        if (pin->lock != SIM_UNLOCKED) {
            next = pin->buffer >= next ? pin->buffer + 1 : next;
            *held |= pin->buffer == wanted;
        }
    }
    return next;
}

static bool take_lock(sim_host *host, sim_pin *pin, sim_lock lock)
{
    bool held = false;
    const bool wait =
        pin->buffer >= next_in_order(host, pin->buffer, &held) && !sim_one_in(&host->random, 5);
    const uint32_t mode =
        (lock == SIM_EXCLUSIVE ? WR_LOCK_EXCLUSIVE : 0) | (wait ? 0 : WR_LOCK_TRY);
    wr_status status = WR_OK;

    SIM_CALL(host, wait ? SIM_MAY_SLEEP : SIM_NEVER_SLEEPS, status =, wr_lock_buffer, host->backend,
             pin->buffer, mode);
    if (held || (wait && host->claims > 0)) {
        sim_expect(status, WR_ERR_STATE, "wr_lock_buffer, twice or under a claim,");
        return false;
    }
    if (sim_gave_up(host, status) || (status == WR_BUSY && !wait)) {
        return false;
    }
    if (status != WR_OK && sim_is_spoilt(pin->buffer)) {
        sim_check_cause(host, status);
        return false;
    }
    sim_expect(status, WR_OK, "wr_lock_buffer");
    accept_lock(host, pin, lock);
    return true;
}

/* Mostly, so that the page can be written and evicted. Otherwise the lock lasts into other moves.
 */
static void let_go(sim_host *host, sim_pin *pin)
{
    if (!sim_one_in(&host->random, 4)) {
        unlock(host, pin);
        if (!sim_one_in(&host->random, 4)) {
            sim_drop_pin(host, (uint32_t)(pin - host->pins));
        }
    }
}

static void upgrade(sim_host *host, sim_pin *pin)
{
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_upgrade_lock, host->backend, pin->buffer);
    if (status != WR_BUSY && !sim_gave_up(host, status)) {
        sim_expect(status, WR_OK, "wr_upgrade_lock");
        pin->lock = SIM_UNLOCKED;
        host->locks--;
        accept_lock(host, pin, SIM_EXCLUSIVE);
    }
}

static void downgrade(sim_host *host, sim_pin *pin)
{
    wr_status status = WR_OK;

    pin->lock = SIM_SHARED;
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_downgrade_lock, host->backend, pin->buffer);
    sim_expect(status, WR_OK, "wr_downgrade_lock");
}

/* It waits only with a deadline, since no host has a duty to unpin. */
static bool take_cleanup_lock(sim_host *host, sim_pin *pin)
{
    const bool waits = host->deadline != WR_NO_DEADLINE;
    wr_status status = WR_OK;

    SIM_CALL(host, waits ? SIM_MAY_SLEEP : SIM_NEVER_SLEEPS, status =, wr_lock_for_cleanup,
             host->backend, pin->buffer, waits ? 0 : WR_LOCK_TRY);
    if (status == WR_OK) {
        accept_lock(host, pin, SIM_EXCLUSIVE);
    } else if (status != WR_BUSY && status != WR_ERR_STATE && !sim_gave_up(host, status)) {
        sim_check_cause(host, status);
    }
    return status == WR_OK;
}

void sim_move_lock(sim_host *host)
{
    sim_pin *pin = sim_any_valid_pin(host);
    const sim_lock lock = sim_one_in(&host->random, 3) ? SIM_SHARED : SIM_EXCLUSIVE;

    if (pin == NULL || !(sim_one_in(&host->random, 8) ? take_cleanup_lock(host, pin)
                                                      : take_lock(host, pin, lock))) {
        return;
    }
    sim_check_latest(pin->buffer);
    if (pin->lock == SIM_SHARED && sim_one_in(&host->random, 3)) {
        upgrade(host, pin);
    }
    if (pin->lock == SIM_EXCLUSIVE && !sim_make_change(host, pin)) {
        return;
    }
    if (pin->lock == SIM_EXCLUSIVE && sim_one_in(&host->random, 6)) {
        downgrade(host, pin);
    }
    if (pin->lock == SIM_SHARED && sim_one_in(&host->random, 2)) {
        write_for_pool(host, pin);
    }
    let_go(host, pin);
}

/* The descriptor may then have seen no write but the host's. */
void sim_move_own_write(sim_host *host)
{
    sim_pin *pin = sim_any_valid_pin(host);

    if (pin == NULL || !take_lock(host, pin, SIM_EXCLUSIVE) || !sim_make_change(host, pin)) {
        return;
    }
    unlock(host, pin);
    if (take_lock(host, pin, SIM_SHARED)) {
        write_for_pool(host, pin);
        let_go(host, pin);
    }
}

static void accept_new_page(sim_host *host, sim_wish wish, wr_buffer buffer)
{
    static const char zeros[SIM_BLOCK_SIZE];
    sim_pin *pin = sim_keep_pin(host, sim_accept_pin(wish, buffer));

    accept_lock(host, pin, SIM_EXCLUSIVE);
    SIM_REQUIRE(memcmp(sim_frame_of(buffer), zeros, sizeof zeros) == 0 &&
                    wr_has_flags(sim_header_word(buffer).flags, WR_FLAG_VALID | WR_FLAG_DIRTY),
                SIM_WRONG_PAGE, "new buffer %u is not a dirty page of zeros", buffer);
    pin->seen_valid = true;
    if (sim_finish_change(host, pin, true)) {
        let_go(host, pin);
    }
}

static void make_new_page(sim_host *host, wr_file file, wr_block block)
{
    wr_buffer buffer = 0;
    wr_status status = WR_OK;

    sim_end_locks(host);
    const bool has_room = sim_make_room(host);
    const sim_wish wish = sim_wish_for(file, block);

    if (!has_room || !sim_begin_change(wish.file, wish.block)) {
        return;
    }
    sim_note_made_anew(wish.file, wish.block);
    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_new_buffer, host->backend, wish.file, wish.block,
             &buffer);
    if (host->claims > 0) {
        sim_expect(status, WR_ERR_STATE, "wr_new_buffer under a claim");
    } else if (status == WR_OK) {
        accept_new_page(host, wish, buffer);
    } else if (status != WR_ERR_STATE || sim_call_of(host->actor)->seen_outdated == 0) {
        sim_check_error(host, status, wish, 1);
    }
    sim_end_change(wish.file);
}

void sim_move_new_page(sim_host *host)
{
    const sim_wish wish = sim_any_wish(host);

    make_new_page(host, wish.file, wish.block);
}

/* Neighbours that are dirty together, for combined writes. */
void sim_move_load(sim_host *host)
{
    const sim_wish first = sim_any_wish(host);
    const wr_block end = first.block + sim_between(&host->random, 2, sim.shape.combine + 1);

    for (wr_block block = first.block; block < end && block < sim.shape.file_blocks; block++) {
        make_new_page(host, first.file, block);
    }
}
