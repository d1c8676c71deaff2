#include "buffer/pin.h"

#include "buffer/clock.h"
#include "buffer/page_table.h"
#include "buffer/rereads.h"
#include "pool/files.h"
#include "pool/guards.h"

#define PRESENT_FLAGS (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)

/* How much a pin counts towards keeping its page. */
typedef enum pin_weight {
    NO_USE,
    BARE_USE,
    FULL_USE
} pin_weight;

typedef struct pin_search {
    wr_tag tag;
    wr_atomic32 *bucket;
    pin_weight weight;
} pin_search;

/*@
  predicate is_pin_search(pin_search *search, wr_pinned *found) =
      \valid_read(search) && APART(search) && is_bucket(search->bucket) &&
      search->tag.file < FILES && OUT(found) && BASE(found) != BASE(search);
*/

static inline wr_outcome take_step(wr_backend *backend, wr_buffer buffer,
                                   wr_header_step (*step_of)(wr_header_word), pin_weight weight,
                                   wr_pinned *pinned)
{
    /*@ calls STEPS_PASSED(header); */
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;
    wr_header_step step;

    /*@
      loop invariant retries: SOUND && page_kept{LoopEntry, Here};
      loop assigns seen, step, STEPPING;
    */
    do {
        seen = wr_header_load(header);
        step = step_of(seen);
        if (step.outcome == WR_STEP_DONE && weight != NO_USE) {
            step.word.flags =
                weight == FULL_USE ? wr_usage_raise(step.word.flags) : step.word.flags | WR_USAGE_1;
        }
    } while (!wr_header_commit(&backend->aio, header, seen, step.word));
    pinned->buffer = buffer;
    pinned->flags = step.word.flags;
    return step.outcome;
}

/* The hit path. The buffer may be retagged between the glance and the pin, but not after it. */
/*@
  requires sound: THE_BACKEND && SOUND && is_pin_search(search, pinned);
  assigns STEPPING, *pinned;
  ensures sound: SOUND;
  ensures that_page_or_none: \result ? PINNED_AS(pinned, search->tag) : undisturbed{Pre, Here};
  ensures counts_as_a_use: \result ==> \let flags = ANSWER(wr_header_pin).word.flags;
      pinned->flags == (search->weight == NO_USE ? flags :
        search->weight == FULL_USE ? ANSWER(wr_usage_raise) : flags | WR_USAGE_1);
*/
static bool pin_unlocked(wr_backend *backend, const pin_search *search, wr_pinned *pinned)
{
    const wr_buffer buffer = wr_table_glance(backend, search->bucket, search->tag);

    if (buffer == WR_NO_BUFFER ||
        take_step(backend, buffer, wr_header_pin, search->weight, pinned) != WR_STEP_DONE) {
        return false;
    }
    const wr_header *header = &backend->headers[buffer];

    if (wr_header_has_tag(header, search->tag)) {
        WR_TRACE(Pin, &header->state, buffer, 0);
        return true;
    }
    WR_TRACE(PinStray, &header->state, buffer, 0);
    wr_unpin_frame(backend, buffer);
    return false;
}

/*@
  requires locked: THE_BACKEND && SOUND && is_pin_search(search, pinned) &&
      holds_leaf(search->bucket) && !page_held.chained && BUFFER_OR_NONE(pinned->buffer);
  assigns STEPPING, *pinned;
  ensures sound: SOUND && BUFFER_OR_NONE(pinned->buffer);
  ensures that_page_or_none: \result == WR_STEP_DONE ? PINNED_AS(pinned, search->tag) :
      undisturbed{Pre, Here} && (\result == WR_STEP_REFUSED || \result == WR_STEP_PIN_LIMIT);
  ensures to_the_end: \result == WR_STEP_REFUSED ==> WALKED_TO == WR_NO_BUFFER;
*/
static wr_outcome pin_in_chain(wr_backend *backend, const pin_search *search, wr_pinned *pinned)
{
    wr_outcome outcome = WR_STEP_REFUSED;

    /*@
      loop invariant walks: SOUND && BUFFER_OR_NONE(buffer) && BUFFER_OR_NONE(pinned->buffer);
      loop invariant outcome == WR_STEP_DONE ? PINNED_AS(pinned, search->tag) :
          undisturbed{Pre, Here} && (outcome == WR_STEP_REFUSED || outcome == WR_STEP_PIN_LIMIT);
      loop invariant buffer == WALKED_TO;
      loop assigns buffer, outcome, STEPPING, *pinned;
    */
    for (wr_buffer buffer = wr_chain_first(search->bucket);
         buffer != WR_NO_BUFFER && outcome == WR_STEP_REFUSED;
         buffer = wr_chain_next(&backend->headers[buffer])) {
        WR_TAKE(member, search->bucket, buffer);
        if (wr_header_has_tag(&backend->headers[buffer], search->tag)) {
            outcome = take_step(backend, buffer, wr_header_pin, search->weight, pinned);
            WR_TRACE_IF(outcome == WR_STEP_DONE, Pin, NULL, buffer, 0);
        }
        WR_GIVE(member, buffer);
    }
    return outcome;
}

/*@
  requires locked:
      THE_BACKEND && SOUND && is_pin_search(search, pinned) && holds_leaf(search->bucket);
  requires a_victim: victim < BLOCKS && (victim == watched ==> EMPTIED && !page_held.chained);
  assigns STEPPING, SPINNING, *pinned;
  ensures sound: SOUND && leaf_held == \old(leaf_held) && pinned->buffer == victim;
  ensures installed: victim == watched ? \result == WR_STEP_DONE && INSTALLED :
      undisturbed{Pre, Here} && (\result == WR_STEP_DONE || \result == WR_STEP_REFUSED);
*/
static wr_outcome install_victim(wr_backend *backend, const pin_search *search, wr_buffer victim,
                                 wr_pinned *pinned)
{
    wr_table_link(backend, search->bucket, victim, search->tag);
    const wr_outcome outcome =
        take_step(backend, victim, wr_header_install, search->weight, pinned);

    WR_TRACE(Install, NULL, victim, 0);
    return outcome;
}

/*
 * Pins the block if it is there, or else installs the victim. With none, a miss is REFUSED, and
 * pinned->buffer is then the oldest outdated page of that block, if any.
 */
/*@
  requires sound: THE_BACKEND && SOUND && is_call(call) && is_pin_search(search, pinned) &&
      !leaf_held && !page_held.chained && BUFFER_OR_NONE(pinned->buffer);
  requires a_victim: BUFFER_OR_NONE(victim) && (victim == watched < BLOCKS ==> EMPTIED);
  assigns STEPPING, SPINNING, *pinned;
  ensures sound: SOUND && !leaf_held && BUFFER_OR_NONE(pinned->buffer);
  ensures found_or_installed: \result != WR_STEP_DONE ? undisturbed{Pre, Here} :
      pinned->buffer != victim || victim == WR_NO_BUFFER ? PINNED_AS(pinned, search->tag) :
      victim == watched ? INSTALLED : undisturbed{Pre, Here};
  ensures with_reason: \result == WR_STEP_ABANDONED ==> may_give_up(call);
  ensures installs_on_a_miss: CALLED(install_victim) <==>
      victim != WR_NO_BUFFER && CALLED(pin_in_chain, \result == WR_STEP_REFUSED);
*/
static wr_outcome pin_locked(wr_backend *backend, const wr_call *call, const pin_search *search,
                             wr_buffer victim, wr_pinned *pinned)
{
    if (!wr_leaf_lock(&backend->aio, call, search->bucket)) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
        return WR_STEP_ABANDONED;
    }
    wr_outcome outcome = pin_in_chain(backend, search, pinned);

    if (outcome == WR_STEP_REFUSED && victim != WR_NO_BUFFER) {
        outcome = install_victim(backend, search, victim, pinned);
    }
    WR_TRACE_IF(outcome == WR_STEP_REFUSED, Miss, NULL, 0, 0);
    wr_leaf_unlock(search->bucket);
    return outcome;
}

/* A victim's failed write goes on naming the victim. */
/*@
  requires error == \null || \valid(error);
  assigns error->file, error->block;
  ensures blamed: \result == status && (status < WR_OK && \old(error->block) == WR_NO_BLOCK ?
        blames(error, tag.file, tag.block) : blames(error, \old(error->file), \old(error->block)));
*/
static wr_status blame_block(wr_error *error, wr_tag tag, wr_status status)
{
    return status < WR_OK && error != NULL && error->block == WR_NO_BLOCK
               ? wr_blame(error, tag.file, tag.block, status)
               : status;
}

/*@
  requires calm:
      THE_BACKEND && CALM && is_pin_search(search, pinned) && pinned->buffer == WR_NO_BUFFER;
  requires error == \null || error == &the_backend.error;
  assigns REPLACING, *pinned;
  ensures calm: CALM;
  ensures that_page_or_none: \result == WR_OK ? PINNED_AS(pinned, search->tag) :
      undisturbed{Pre, Here};
  ensures reported: \result < WR_OK ==> reports(error, \result);
  ensures evicts_on_a_miss: CALLED(wr_find_victim) <==>
      FIRST_ANSWER(wr_status_of_pin) == WR_ABSENT && mode != WR_PIN_PRESENT;
*/
WR_OFF_PATH static wr_status pin_slowly(wr_backend *backend, const pin_search *search,
                                        wr_pin_mode mode, wr_pinned *pinned, wr_error *error)
{
    const wr_call *call = wr_call_of_pin(backend, mode);
    wr_buffer victim = WR_NO_BUFFER;
    wr_status status =
        wr_status_of_pin(backend, pin_locked(backend, call, search, WR_NO_BUFFER, pinned), error);

    if (status == WR_ABSENT && mode == WR_PIN_PRESENT) {
        WR_TRACE(AbandonCall, NULL, 0, 0);
    } else if (status == WR_ABSENT) {
        /* Or each invalidation of the block would leave one more in its chain. */
        if (pinned->buffer != WR_NO_BUFFER) {
            wr_try_first(backend, pinned->buffer);
        }
        wr_note_blocks(backend, search->tag.file, search->tag.block, search->tag.block);
        status = wr_find_victim(backend, search->tag, mode, &victim, error);
    }
    if (victim != WR_NO_BUFFER) {
        status =
            wr_status_of_pin(backend, pin_locked(backend, call, search, victim, pinned), error);
        if (status != WR_OK || pinned->buffer != victim) {
            wr_return_victim(backend, victim);
        }
    }
    return blame_block(error, search->tag, status);
}

static pin_search search_for(const wr_backend *backend, wr_file file, wr_block block,
                             pin_weight weight)
{
    const wr_tag tag = {block, wr_file_epoch(backend, file), file};
    const pin_search search = {tag, wr_bucket_of(backend, tag), weight};

    return search;
}

/*@
  requires attached: THE_BACKEND && attached && is_error(error);
  assigns *error;
  ensures why: reports(error, \result) &&
      (file >= FILES || block == WR_NO_BLOCK ? \result == WR_ERR_ARGUMENT : abandoned(\result));
*/
WR_OFF_PATH static wr_status refuse_pin(const wr_backend *backend, wr_file file, wr_block block,
                                        wr_error *error)
{
    const wr_status status = wr_check_file(backend, error, "pinning a block of", file);

    if (status != WR_OK) {
        return status;
    }
    return block == WR_NO_BLOCK
               ? wr_fail(error, WR_ERR_ARGUMENT, "pinning", "WR_NO_BLOCK is not a block")
               : wr_fail_abandoned(&backend->aio, error, "pinning");
}

/* By the flags that a full use has left. */
static inline bool was_cold_hit(uint32_t flags)
{
    return (flags & WR_USAGE_3) == 0 && (flags & WR_FLAG_VALID) != 0 &&
           (flags & WR_PREFETCHED) == 0;
}

wr_status wr_pin(wr_backend *backend, wr_file file, wr_block block, wr_pin_mode mode,
                 wr_pin_owner owner, wr_pinned *pinned)
{
    wr_error *error = mode <= WR_PIN_PRESENT ? &backend->error : NULL;

    if (file >= backend->max_files || block == WR_NO_BLOCK || wr_aio_is_poisoned(&backend->aio)) {
        return refuse_pin(backend, file, block, error);
    }
    const pin_search search = search_for(
        backend, file, block, backend->ring != NULL || mode == WR_PIN_HINT ? BARE_USE : FULL_USE);

    WR_TRACE(CallPin, &backend->epochs[file], block, 0);
    if (!pin_unlocked(backend, &search, pinned)) {
        /* Copies, so that a hit can keep the originals in registers. */
        const pin_search again = search;
        wr_pinned found = WR_NOTHING_PINNED;
        const wr_status status = pin_slowly(backend, &again, mode, &found, error);

        if (status != WR_OK) {
            return status;
        }
        *pinned = found;
    }
    if ((pinned->flags & WR_PREFETCHED) != 0 && (pinned->flags & PRESENT_FLAGS) != 0 &&
        mode != WR_PIN_HINT) {
        wr_note_prefetch(backend, pinned->buffer, true);
    }
    if (search.weight == FULL_USE && was_cold_hit(pinned->flags)) {
        wr_note_cold_hit(backend, search.tag);
    }
    wr_list_pin(&backend->pin_list, pinned->buffer, owner);
    backend->pins++;
    return WR_OK;
}

/* The buffer was retagged between the look and the pin. */
WR_OFF_PATH static void drop_stray_pin(wr_backend *backend, wr_buffer buffer)
{
    WR_TRACE(PinStray, &backend->headers[buffer].state, buffer, 0);
    wr_unpin_frame(backend, buffer);
    WR_TRACE(AbandonCall, NULL, 0, 0);
}

bool wr_pin_at_home(wr_backend *backend, wr_file file, wr_block block, wr_buffer home)
{
    const wr_tag tag = {block, wr_file_epoch(backend, file), file};
    wr_header *header = &backend->headers[home];
    const wr_header_word seen = wr_header_load(header);

    if (!wr_is_hot_and_readable(seen.flags) || !wr_header_has_tag(header, tag)) {
        return false;
    }
    const wr_header_step step = wr_header_pin(seen);

    if (step.outcome != WR_STEP_DONE || !wr_header_commit(&backend->aio, header, seen, step.word)) {
        return false;
    }
    WR_TRACE(CallPin, &backend->epochs[file], block, 0);
    if (!wr_header_has_tag(header, tag)) {
        drop_stray_pin(backend, home);
        return false;
    }
    WR_TRACE(Pin, &header->state, home, 0);
    wr_list_pin(&backend->pin_list, home, WR_PIN_OF_HOST);
    backend->pins++;
    return true;
}

void wr_unpin(wr_backend *backend, wr_buffer buffer, wr_pin_owner owner)
{
    wr_unlist_pin(&backend->pin_list, buffer, owner);
    backend->pins--;
    (void)wr_header_apply(&backend->aio, &backend->headers[buffer], wr_header_unpin);
    WR_TRACE(CallUnpin, NULL, buffer, 0);
}

wr_status wr_pin_listed(wr_backend *backend, const wr_call *call, wr_file file, wr_block block,
                        wr_buffer *buffer)
{
    const pin_search search = search_for(backend, file, block, NO_USE);
    wr_pinned pinned = WR_NOTHING_PINNED;
    const wr_outcome outcome = pin_locked(backend, call, &search, WR_NO_BUFFER, &pinned);

    *buffer = pinned.buffer;
    return wr_status_of_pin(backend, outcome, &backend->error);
}

bool wr_seems_present(const wr_backend *backend, wr_file file, wr_block block)
{
    const pin_search search = search_for(backend, file, block, NO_USE);
    const wr_buffer buffer = wr_table_glance(backend, search.bucket, search.tag);
    if (buffer == WR_NO_BUFFER) {
        return false;
    }
    const uint32_t flags = wr_header_load(&backend->headers[buffer]).flags;

    return (flags & PRESENT_FLAGS) != 0 && (flags & WR_FLAG_OUTDATED) == 0;
}

WR_OFF_PATH void wr_note_prefetch(wr_backend *backend, wr_buffer buffer, bool used)
{
    wr_header *header = &backend->headers[buffer];
    wr_header_word seen;
    wr_header_word next;

    /*@
      loop invariant retries: SOUND && page_kept{Pre, Here};
      loop assigns seen, next, STEPPING;
    */
    do {
        seen = wr_header_load(header);
        next.pins = seen.pins;
        next.flags = used ? seen.flags & ~WR_PREFETCHED : seen.flags | WR_PREFETCHED;
    } while (!wr_header_commit(&backend->aio, header, seen, next));
    if (next.flags != seen.flags) {
        wr_count(backend->aio.counters, used ? WR_COUNT_PREFETCHES_USED : WR_COUNT_PREFETCHES);
    }
}

void wr_prefetch_bucket(const wr_backend *backend, wr_file file, wr_block block)
{
    if (file < backend->max_files) {
        wr_prefetch(search_for(backend, file, block, NO_USE).bucket);
    }
}

void wr_prefetch_header(const wr_backend *backend, wr_file file, wr_block block)
{
    if (file < backend->max_files) {
        const wr_buffer first = wr_chain_first(search_for(backend, file, block, NO_USE).bucket);

        if (first != WR_NO_BUFFER) {
            wr_prefetch(&backend->headers[first]);
        }
    }
}

void wr_prefetch_home(const wr_backend *backend, wr_file file, wr_block block)
{
    if (file < backend->max_files) {
        const wr_buffer home = wr_home_of(backend, file, block);

        wr_prefetch(&backend->headers[home]);
        wr_prefetch(&backend->log_positions[home]);
    }
}

void wr_prefetch_eviction(const wr_backend *backend, wr_file file, wr_block block)
{
    if (file < backend->max_files) {
        const wr_header *home = &backend->headers[wr_home_of(backend, file, block)];

        wr_prefetch(wr_bucket_of(backend, wr_header_tag(home)));
    }
}
