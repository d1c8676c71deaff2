/* The stubs of the buffer layer. */
#include "../model/table.h"
#include "buffer/write.h"
#include "contracts.h"
#include "pool/descriptors.h"

wr_buffer last_victim = WR_NO_BUFFER;
set victims_written;
set found_by_lookup;
set blocks_looked_up;
set blocks_noted;
set writes_noted;
set flushes_awaited;

bool stub_wr_wait_io(wr_backend *self, const wr_call *call, wr_buffer buffer, bool join)
{
    (void)self;
    reference_waits += !join;
    CHECK(me.pins[buffer] > 0 || (me.ever_set[buffer] & WR_FLAG_DIRTY) != 0,
          "a buffer that is waited for is pinned, or was seen dirty");
    me.awaited_buffer = ONLY(buffer);
    const bool patient = stand_in_patiently(WAIT_IO, call);

    me.awaited_buffer = 0;
    return patient;
}

static bool has_flag(wr_buffer buffer, uint32_t flag)
{
    return buffer < BUFFERS && me.pins[buffer] > 0 && (FLAGS_OF(shared.state[buffer]) & flag) != 0;
}

bool is_victim(wr_buffer buffer)
{
    return buffer < BUFFERS && buffer_may_retag(buffer_view((uint8_t)buffer, shared.state[buffer]));
}

bool is_pinned_block(wr_buffer buffer)
{
    return has_flag(buffer, WR_FLAG_TAG_VALID);
}

bool is_pin_of(wr_buffer buffer, wr_file file, wr_block block)
{
    return is_pinned_block(buffer) && file < FILES && block <= 1 &&
           shared.tag[buffer] == (FACT(block, TAG_BLOCK) | FACT(file, TAG_FILE) |
                                  FACT(shared.epoch[file], TAG_EPOCH));
}

bool is_deliverable(wr_buffer buffer)
{
    return has_flag(buffer, WR_FLAG_VALID);
}

bool may_settle(wr_run run, const wr_extent *extent, uint32_t settled)
{
    return settled >= 1 && settled <= run.count && settled <= extent->blocks;
}

bool has_advanced(uint32_t started, const wr_read *read)
{
    return read->started <= read->count && (read->started > started || started == read->count);
}

/* One more pin on any buffer. Unless it was held already, its header is then any that can be. */
static wr_buffer take_any_pin(void)
{
    const uint8_t buffer = any_up_to(BUFFERS - 1);
    const bool frozen = me.pins[buffer] > 0;
    const bool was_valid = is_deliverable(buffer);
    const uint64_t state = nondet_word();

    __CPROVER_assume(spoilt_rely(buffer, shared.state[buffer], state));
    __CPROVER_assume(!frozen || (FLAGS_OF(shared.state[buffer] & ~state) & WR_FLAG_OUTDATED) == 0);
    __CPROVER_assume(!WITH_LOCKS || page_rely(page_view(buffer, shared.state[buffer]),
                                              page_view(buffer, state), PAGE_SAME_POSITION));
    me.pins[buffer]++;
    shared.state[buffer] = state;
    shared.tag[buffer] = frozen ? shared.tag[buffer] : nondet_byte() & (TAGS - 1);
    __CPROVER_assume(buffer_ok(buffer_view(buffer, shared.state[buffer])));
    __CPROVER_assume(!was_valid || is_deliverable(buffer));
    return buffer;
}

static wr_status any_error(void)
{
    return (wr_status)(-1 - any_up_to(-WR_ERR_SYNC - 1));
}

wr_status stub_wr_find_victim(wr_backend *self, wr_tag tag, wr_pin_mode mode, wr_buffer *victim,
                              wr_error *error)
{
    (void)self;
    CHECK(!table.locked && mode != WR_PIN_PRESENT && tag.file < FILES,
          "a victim is sought with no bucket locked, for a pin that may evict");
    stand_in(PINS(mode));
    *victim = WR_NO_BUFFER;
    if (nondet_bool()) {
        return wr_fail(error, any_error(), "", "");
    }
    *victim = last_victim = take_any_pin();
    __CPROVER_assume(is_victim(last_victim));
    return WR_OK;
}

wr_buffer enter_with_linked_victim(void)
{
    const wr_buffer victim = take_any_pin();

    __CPROVER_assume(is_victim(victim));
    expected_pins[victim]++;
    table.linked = ONLY(victim);
    return victim;
}

bool stub_wr_table_unlink(wr_backend *self, const wr_call *call, wr_buffer buffer)
{
    (void)self;
    CHECK(is_victim(buffer) && table.linked == ONLY(buffer) && !table.locked,
          "only a victim that is still in its chain is unlinked");
    stand_in(NEVER_BLOCKS);
    if (may_give_up(call)) {
        spin_abandoned = true;
        return false;
    }
    table.linked = 0;
    return true;
}

void stub_wr_note_blocks(wr_backend *self, wr_file file, wr_block first, wr_block last)
{
    (void)self;
    CHECK(file < FILES && first <= 1 && last == first, "the block that is noted was asked for");
    blocks_noted |= ONLY(FACT(first, TAG_BLOCK) | FACT(file, TAG_FILE));
}

wr_status stub_wr_pin_listed(wr_backend *self, const wr_call *call, wr_file file, wr_block block,
                             wr_buffer *buffer)
{
    (void)self;
    blocks_looked_up |= ONLY(block <= 1 ? block : 2);
    if (may_give_up(call)) {
        return shared.poisoned ? WR_ERR_POISONED : WR_ERR_TIMEOUT;
    }
    CHECK(file < FILES, "a file's number is checked before it is used");
    stand_in(NEVER_BLOCKS);
    *buffer = nondet_uint32();
    if (nondet_bool()) {
        return nondet_bool() ? WR_ABSENT : WR_ERR_LIMIT;
    }
    *buffer = take_any_pin();
    __CPROVER_assume(is_pin_of(*buffer, file, block));
    found_by_lookup |= ONLY(*buffer);
    return WR_OK;
}

/* The pin list, as the plain array that harness/pin_list.c shows it to be. */
uint32_t stub_wr_hosts_pins(wr_pin_list *list, wr_buffer buffer)
{
    CHECK(list == &backend.pin_list && buffer < BUFFERS, "the pin list is asked about a buffer");
    return me.hosts_pins[buffer];
}

uint64_t stub_wr_own_pins(wr_pin_list *list, wr_buffer buffer)
{
    return (uint64_t)stub_wr_hosts_pins(list, buffer) + me.streams_pins[buffer];
}

void stub_wr_list_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner)
{
    CHECK(list == &backend.pin_list && buffer < BUFFERS, "the pin list is asked about a buffer");
    me.hosts_pins[buffer] += owner == WR_PIN_OF_HOST;
    me.streams_pins[buffer] += owner == WR_PIN_OF_STREAM;
}

void stub_wr_unlist_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner)
{
    CHECK(list == &backend.pin_list && buffer < BUFFERS &&
              (owner == WR_PIN_OF_HOST ? me.hosts_pins[buffer] : me.streams_pins[buffer]) > 0,
          "only a pin that is listed is unlisted");
    me.hosts_pins[buffer] -= owner == WR_PIN_OF_HOST;
    me.streams_pins[buffer] -= owner == WR_PIN_OF_STREAM;
}

wr_status stub_wr_pin(wr_backend *self, wr_file file, wr_block block, wr_pin_mode mode,
                      wr_pin_owner owner, wr_pinned *pinned)
{
    (void)block;
    stand_in(PINS(mode));
    *pinned = (wr_pinned){nondet_uint32(), nondet_uint32()};
    if (file >= FILES || nondet_bool()) {
        return mode == WR_PIN_PRESENT && nondet_bool() ? WR_ABSENT : any_error();
    }
    pinned->buffer = take_any_pin();
    __CPROVER_assume(is_pinned_block(pinned->buffer));
    stub_wr_list_pin(&self->pin_list, pinned->buffer, owner);
    self->pins++;
    return WR_OK;
}

bool is_admission_error(wr_status status)
{
    return status == WR_ERR_LOCATE || status == WR_ERR_ARGUMENT || status == WR_ERR_IO ||
           status == WR_ERR_SYSTEM || status == WR_ERR_SYNC;
}

bool is_locate_error(wr_status status)
{
    return is_admission_error(status) || status == WR_ERR_END_OF_FILE;
}

/* WR_OK, or what a call says that has given up on a spin lock, or on a killed pool's writes. */
static wr_status any_impatience(const wr_call *call)
{
    const bool gave_up = may_give_up(call);

    spin_abandoned |= gave_up;
    return !gave_up ? WR_OK : shared.poisoned ? WR_ERR_POISONED : WR_ERR_TIMEOUT;
}

wr_status stub_wr_locate(wr_backend *self, const wr_call *call, wr_io_op op, wr_file file,
                         wr_block block, uint32_t count, wr_extent *extent, wr_error *error)
{
    const wr_status status = any_error();

    (void)self;
    (void)error;
    CHECK(file < FILES, "a file's number is checked before it is used");
    CHECK(count >= 1, "at least one block is located");
    stand_in(ASKS_HOST);
    if (is_locate_error(status)) {
        return status;
    }
    const wr_status impatience = any_impatience(call);

    if (impatience != WR_OK) {
        return impatience;
    }
    *extent = any_extent();
    block_was_located(op, file, block, extent);
    return WR_OK;
}

bool stub_wr_known_loss(wr_backend *self, const wr_call *call, uint64_t identity, uint64_t since,
                        int *loss)
{
    (void)self;
    (void)identity;
    (void)since;
    stand_in(NEVER_BLOCKS);
    *loss = nondet_bool() ? any_errno() : 0;
    return any_impatience(call) == WR_OK;
}

bool stub_wr_drop_lost_pages_of(wr_backend *self, const wr_call *call, uint64_t identity, int fd)
{
    (void)self;
    (void)identity;
    (void)fd;
    stand_in(NEVER_BLOCKS);
    return any_impatience(call) == WR_OK;
}

wr_write_place stub_wr_place_write(wr_backend *self, wr_file file, wr_block block, int fd)
{
    const uint64_t identity = nondet_byte();

    (void)self;
    (void)block;
    CHECK(file < FILES && (me.claims | me.buffer_custody) != 0, "a write is noted under its claim");
    CHECK(!me.defined || fd == requests[0].io.fd, "the descriptor that is looked up is the IO's");
    writes_noted |= ONLY(file);
    me.flush_unentered = me.defined && identity != WR_NO_IDENTITY;
    return (wr_write_place){nondet_byte(), identity};
}

/* In a poisoned pool nothing can be settled any more, so a flush may go unentered. */
bool stub_wr_lock_flushes(wr_backend *self, const wr_call *call)
{
    const bool locked = !poison_may_come() || nondet_bool();

    (void)self;
    CHECK(call->deadline == WR_NO_DEADLINE, "a flush that is defined waits to be entered");
    me.flush_unentered &= locked;
    return locked;
}

void stub_wr_enter_flush(wr_backend *self, uint64_t ref, uint64_t identity, wr_file file)
{
    (void)self;
    (void)identity;
    (void)file;
    CHECK(me.flush_unentered && ref == defined_io.ref, "a flush is entered once, by its reference");
    stand_in(ENTERS_FLUSH);
    me.flush_unentered = false;
}

bool stub_wr_await_flushes_of(wr_backend *self, const wr_call *call, wr_file file)
{
    (void)self;
    CHECK(file < FILES, "a file's number is checked before it is used");
    flushes_awaited |= ONLY(file);
    const bool patient = stand_in_patiently(AWAITS_FLUSHES, call);

    return patient && !may_give_up(call);
}

uint32_t stub_wr_run_start(wr_backend *self, const wr_call *call, wr_run run,
                           const wr_extent *extent, uint32_t flags, uint64_t *ref)
{
    const uint32_t settled = nondet_byte();

    (void)self;
    CHECK(run.count >= 1 && extent->blocks >= 1 && extent->blocks <= COMBINE,
          "a run that is started has a block, and an extent that one IO may cover");
    if (!stand_in_patiently(RUN_START(flags), call)) {
        return 0;
    }
    __CPROVER_assume(may_settle(run, extent, settled));
    *ref = nondet_word();
    run_was_started(run, extent, settled, *ref);
    return settled;
}

/* ---- Writing ---- */

void enter_with_unlocked(wr_buffer buffer)
{
    __CPROVER_assume(!HAS(me.locks, buffer));
}

wr_status stub_wr_write_victim(wr_backend *self, const wr_call *call, wr_buffer victim,
                               const wr_buffer_ring *ring, wr_error *error)
{
    check_patience(call);
    CHECK(victim < BUFFERS && me.pins[victim] == 0 && (ring == NULL || ring == self->ring),
          "a victim that is written is none of this backend's pages");
    stand_in(MAY_WAIT_ON_IO);
    victims_written |= ONLY(victim);
    if (nondet_bool()) {
        return WR_OK;
    }
    const wr_status status = any_error();

    __CPROVER_assume(is_write_error(status));
    return wr_fail(error, status, "", "");
}

bool is_write_error(wr_status status)
{
    return status < WR_OK && status != WR_ERR_POOL_FULL;
}
