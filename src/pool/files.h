/* The host's files: which pages are current, what has been changed, and what has failed. */
#ifndef WR_POOL_FILES_H
#define WR_POOL_FILES_H

#include "pool/backend.h"

static inline uint64_t wr_file_epoch(const wr_backend *backend, wr_file file)
{
    /* Acquire: a read for the new epoch is issued after the change that called for it. */
    return wr_load64(&backend->epochs[file], WR_ACQUIRE);
}

/* Outdates every page of the file at once. */
/*@
  requires a_file: THE_BACKEND && attached && file < FILES;
  assigns \nothing;
  ensures raised: ADDS(&the_epochs[file], 1);
*/
void wr_raise_epoch(wr_backend *backend, wr_file file);

static inline uint64_t wr_file_incarnation(const wr_file_state *state)
{
    return wr_load64(&state->incarnation, WR_RELAXED);
}

static inline wr_block wr_span_start(const wr_block_span *span)
{
    return WR_NO_BLOCK - wr_load64(&span->below_top, WR_RELAXED);
}

static inline wr_block wr_span_end(const wr_block_span *span)
{
    return wr_load64(&span->end, WR_RELAXED);
}

static inline void wr_set_span(wr_block_span *span, wr_block start, wr_block end)
{
    wr_store64(&span->below_top, WR_NO_BLOCK - start, WR_RELAXED);
    wr_store64(&span->end, end, WR_RELAXED);
}

/* Makes the word at least `value`. It orders nothing. */
/*@
  requires plain: THE_AIO && is_plain64(word);
  assigns \nothing;
  ensures at_least: the_aio.pool.local ? STORES_IF(ANSWER(wr_load64) < value, word, value) :
      ANSWER(wr_load64) >= value || ANSWER(wr_cas64) >= value ||
      ANSWER(wr_cas64) == GIVEN(wr_cas64, expected);
  ensures never_lowered: throughout:
      CALLS(wr_cas64) == CALLS(wr_cas64, word == OWN(word) && expected < value == OWN(value));
*/
void wr_raise_to(const wr_aio *aio, wr_atomic64 *word, uint64_t value);

void wr_widen_span(const wr_aio *aio, wr_block_span *span, wr_block first, wr_block last);

/* Whether any page of the pool is dirty. Exact while no backend is inside a call. */
bool wr_has_dirty_pages(const wr_pool *pool);

/* Checkpoints are to look at the file. */
/*@
  requires attached: THE_BACKEND && attached;
  assigns \nothing;
  ensures covered: RAISES(&the_pool.files_changed, file + 1);
*/
void wr_note_file_in_use(wr_backend *backend, wr_file file);

/* For blocks that are about to enter the page table, or have been allocated. */
/*@
  requires a_file: THE_BACKEND && attached && file < FILES;
  assigns \nothing;
  ensures covered: WIDENS(the_files[file].known, first, last);
*/
void wr_note_blocks(wr_backend *backend, wr_file file, wr_block first, wr_block last);

/* A failed sync stays with that incarnation of the file. wr_failed_sync gives its errno, or 0. */
/*@
  requires a_file: THE_BACKEND && attached && file < FILES;
  assigns \nothing;
  ensures the_first_stands: RAISES(&the_files[file].failed_sync, ANSWER(wr_failed_sync) != 0 ? 0 :
        (uint64_t)(incarnation << SYNC_INCARNATION_SHIFT) | (uint64_t)system_error);
*/
void wr_note_failed_sync(wr_backend *backend, wr_file file, uint64_t incarnation, int system_error);
/*@
  requires \valid_read(state);
  assigns \nothing;
  ensures an_errno: 0 <= \result <= WR_LARGEST_ERRNO;
  ensures of_this_incarnation: steady ==> \let word = value_at(&state->failed_sync);
      \result == (word != 0 && word >> SYNC_INCARNATION_SHIFT == value_at(&state->incarnation) ?
        word & SYNC_ERRNO_MASK : 0);
*/
int wr_failed_sync(const wr_file_state *state);

/* The error for it. The second says whether the host has been given that error. */
/*@
  requires a_file: attached && file < FILES && state == &the_files[file] && is_error(error);
  assigns *error;
  ensures reported:
      \result == WR_ERR_SYNC && reports(error, \result) && blames(error, file, WR_NO_BLOCK);
  ensures to_the_host:
      STORES_IF(error != \null, &state->failed_sync, ANSWER(wr_load64) | SYNC_REPORTED) &&
      GIVEN(wr_fail_errno, system_error) == (ANSWER(wr_load64) & SYNC_ERRNO_MASK);
*/
wr_status wr_report_failed_sync(wr_file_state *state, wr_file file, const char *operation,
                                wr_error *error);
bool wr_failed_sync_is_reported(const wr_file_state *state);

/* Counts a change, which wr_note_cleaned is to balance. */
/*@
  requires a_file: THE_BACKEND && attached && file < FILES;
  assigns \nothing;
  ensures counted: ADDS(&the_files[file].dirtied, 1);
*/
void wr_note_dirtied(wr_backend *backend, wr_file file);

/* Comes before the pages turn clean, so that a checkpoint that finds them clean syncs the file. */
/*@
  requires a_file: THE_BACKEND && attached && file < FILES;
  assigns \nothing;
  ensures counted: ADDS(&the_files[file].cleaned, pages);
*/
void wr_note_cleaned(const wr_backend *backend, wr_file file, uint32_t pages);

#endif
