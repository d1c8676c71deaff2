/* Pinning a block: spec/Pinning.tla. */
#ifndef WR_BUFFER_PIN_H
#define WR_BUFFER_PIN_H

#include "buffer/victim.h"

typedef struct wr_pinned {
    wr_buffer buffer;
    uint32_t flags; /* the header's, as the pin found them */
} wr_pinned;

static const wr_pinned WR_NOTHING_PINNED = {WR_NO_BUFFER, 0};

/* It goes through the backend's ring, if there is one. */
/*@
  requires calm: THE_BACKEND && CALM && OUT(pinned) && owner <= WR_PIN_OF_STREAM;
  assigns PINNING, *pinned;
  ensures calm: CALM && frozen{Pre, Here} && PINS_COUNTED(\result == WR_OK ? 1 : 0);
  ensures a_block: \result == WR_OK ==>
      pinned->buffer < BLOCKS && file < FILES && block != WR_NO_BLOCK;
  ensures that_block_or_none: \result != WR_OK || pinned->buffer != watched ? HOLDS_AS(Pre) :
      LISTED_FOR(owner, 1) && stands_for(file, block) &&
      (HAS(*pinned, WR_FLAG_VALID) ==> FLAG(VALID));
  ensures reported: \result < WR_OK && mode <= WR_PIN_PRESENT ==>
      reports(&the_backend.error, \result);
  ensures unless_poisoned: CALLED(refuse_pin) <==>
      file >= FILES || block == WR_NO_BLOCK || ANSWER(wr_aio_is_poisoned);
  ensures rings_and_hints_count_little: CALLS(pin_unlocked) == CALLS(pin_unlocked, search->weight ==
        (the_backend.ring != \null || OWN(mode) == WR_PIN_HINT ? BARE_USE : FULL_USE));
  ensures uses_a_prefetch: CALLED(wr_note_prefetch, used) <==>
      \result == WR_OK && HAS(*pinned, WR_PREFETCHED) && IS_PRESENT(*pinned) && mode != WR_PIN_HINT;
  ensures notes_a_cold_hit: CALLED(wr_note_cold_hit) <==> \result == WR_OK &&
      the_backend.ring == \null && mode != WR_PIN_HINT && HAS(*pinned, WR_FLAG_VALID) &&
      !HAS(*pinned, WR_USAGE_3) && !HAS(*pinned, WR_PREFETCHED);
*/
wr_status wr_pin(wr_backend *backend, wr_file file, wr_block block, wr_pin_mode mode,
                 wr_pin_owner owner, wr_pinned *pinned);

/* The same for the host, but only of a page that is hot, readable and in the frame `home`. */
/*@
  requires sound: THE_BACKEND && SOUND && file < FILES && home < BLOCKS;
  assigns STEPPING, PIN_LIST;
  ensures sound: SOUND && frozen{Pre, Here} && PINS_COUNTED(\result ? 1 : 0);
  ensures that_block_or_none: !\result || home != watched ? HOLDS_AS(Pre) :
      LISTED_SINCE(Pre, 1, 0) && stands_for(file, block) && FLAG(VALID);
  ensures current: \result && home == watched ==> page_now.tag.epoch == ANSWER(wr_load64);
  ensures unspoilt: \result ==> CALLED(wr_header_commit, !HAS(seen, WR_SPOILT));
*/
bool wr_pin_at_home(wr_backend *backend, wr_file file, wr_block block, wr_buffer home);

/* Drops a pin that wr_pin took, and that no claim or lock needs. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS && owner <= WR_PIN_OF_STREAM;
  requires its_to_drop: buffer == watched ==> (page_held.claimed ==> page_held.pins > 1) &&
      (owner == WR_PIN_OF_HOST ? page_held.hosts_pins : page_held.streams_pins) > 0;
  assigns STEPPING, PIN_LIST;
  ensures unpinned: SOUND && ONLY_ON(buffer, LISTED_FOR(owner, -1)) && PINS_COUNTED(-1);
*/
void wr_unpin(wr_backend *backend, wr_buffer buffer, wr_pin_owner owner);

/* A brief pin, as wr_pin_frame takes, on whichever buffer has the block. Else WR_ABSENT. */
/*@
  requires sound: THE_BACKEND && SOUND && is_call(call) && file < FILES && OUT(buffer) &&
      !leaf_held && !page_held.chained;
  assigns STEPPING, SPINNING, *buffer, the_backend.error;
  ensures sound: SOUND && !leaf_held;
  ensures reported: \result == WR_ABSENT || FAILS_ALOUD;
  ensures that_block_or_none: \result != WR_OK ? undisturbed{Pre, Here} :
      *buffer < BLOCKS && ONLY_ON(*buffer, PINS_SINCE(Pre, 1) && stands_for(file, block));
*/
wr_status wr_pin_listed(wr_backend *backend, const wr_call *call, wr_file file, wr_block block,
                        wr_buffer *buffer);

/* Whether the block seems to be valid or on its way. It takes no pin and no lock. */
/*@
  requires sound: THE_BACKEND && SOUND && file < FILES;
  assigns LOOKING;
  ensures only_looked: SOUND && looked{Pre, Here};
  ensures exact: \result <==>
      ANSWER(wr_table_glance) != WR_NO_BUFFER && IS_PRESENT(LAST_WORD) && !FOUND(OUTDATED);
*/
bool wr_seems_present(const wr_backend *backend, wr_file file, wr_block block);

/* Sets or clears WR_PREFETCHED on a pinned buffer, and counts that if it changes. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS;
  assigns STEPPING;
  ensures sound: SOUND && undisturbed{Pre, Here};
  ensures noted: buffer == watched ==> (HAS(page_now.word, WR_PREFETCHED) <==> !used);
  ensures counted: \let changed = GIVEN(wr_header_commit, next).flags != LAST_WORD.flags;
      COUNTS_IF(changed && used, PREFETCHES_USED) && COUNTS_IF(changed && !used, PREFETCHES);
*/
void wr_note_prefetch(wr_backend *backend, wr_buffer buffer, bool used);

/* Two hints, for a block that is about to be pinned; give the first time to work. */
void wr_prefetch_bucket(const wr_backend *backend, wr_file file, wr_block block);
/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures if_there_is_one: CALLED(wr_prefetch) <==>
      file < FILES && ANSWER(wr_chain_first) != WR_NO_BUFFER;
*/
void wr_prefetch_header(const wr_backend *backend, wr_file file, wr_block block);

/* Two more, for one that is likely to be missed, and to be given its home. */
void wr_prefetch_home(const wr_backend *backend, wr_file file, wr_block block);
void wr_prefetch_eviction(const wr_backend *backend, wr_file file, wr_block block);

#endif
