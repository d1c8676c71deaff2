#include "pool/files.h"

void wr_raise_epoch(wr_backend *backend, wr_file file)
{
    if (backend->aio.pool.local) {
        (void)wr_aio_add(&backend->aio, &backend->epochs[file], 1);
        return;
    }
    /* Release: pairs with wr_file_epoch. */
    (void)wr_fetch_add64(&backend->epochs[file], 1, WR_RELEASE);
    WR_TRACE(InvalidateFile, NULL, 0, 0);
}

void wr_raise_to(const wr_aio *aio, wr_atomic64 *word, uint64_t value)
{
    /*@
      loop invariant retries: seen == ANSWER(wr_load64) || (!the_aio.pool.local && (seen ==
              ANSWER(wr_cas64) || ANSWER(wr_cas64) == GIVEN(wr_cas64, expected) && seen == value));
      loop assigns seen;
    */
    for (uint64_t seen = wr_load64(word, WR_RELAXED); seen < value;) {
        if (aio->pool.local) {
            wr_store64(word, value, WR_RELAXED);
            return;
        }
        const uint64_t found = wr_cas64(word, seen, value, WR_RELAXED, WR_RELAXED);

        seen = found == seen ? value : found;
    }
}

void wr_widen_span(const wr_aio *aio, wr_block_span *span, wr_block first, wr_block last)
{
    wr_raise_to(aio, &span->below_top, WR_NO_BLOCK - first);
    wr_raise_to(aio, &span->end, last + 1);
}

void wr_note_file_in_use(wr_backend *backend, wr_file file)
{
    wr_raise_to(&backend->aio, &backend->pool->files_changed, (uint64_t)file + 1);
}

void wr_note_blocks(wr_backend *backend, wr_file file, wr_block first, wr_block last)
{
    wr_widen_span(&backend->aio, &backend->files[file].known, first, last);
}

void wr_note_dirtied(wr_backend *backend, wr_file file)
{
    wr_note_file_in_use(backend, file);
    (void)wr_aio_add(&backend->aio, &backend->files[file].dirtied, 1);
}

void wr_note_cleaned(const wr_backend *backend, wr_file file, uint32_t pages)
{
    wr_atomic64 *cleaned = &backend->files[file].cleaned;

    if (backend->aio.pool.local) {
        (void)wr_aio_add(&backend->aio, cleaned, pages);
        return;
    }
    /* Release: a checkpoint that counts these pages as synced knows which blocks to sync. */
    (void)wr_fetch_add64(cleaned, pages, WR_RELEASE);
    WR_TRACE(NoteCleaned, NULL, file, pages);
}

bool wr_has_dirty_pages(const wr_pool *pool)
{
    const wr_file_state *files = (const wr_file_state *)wr_pool_at(pool, pool->layout.files);

    for (uint64_t file = wr_load64(&pool->files_changed, WR_RELAXED); file > 0; file--) {
        if (wr_load64(&files[file - 1].dirtied, WR_RELAXED) !=
            wr_load64(&files[file - 1].cleaned, WR_RELAXED)) {
            return true;
        }
    }
    return false;
}

/*
 * The word has an errno, a flag, and above them the incarnation that they are about. So a sync that
 * fails while its file is being forgotten cannot blame the number's next file.
 */
enum {
    SYNC_ERRNO_MASK = 0xFFF,
    SYNC_REPORTED = 0x1000,
    SYNC_INCARNATION_SHIFT = 16
};

void wr_note_failed_sync(wr_backend *backend, wr_file file, uint64_t incarnation, int system_error)
{
    wr_note_file_in_use(backend, file);
    if (wr_failed_sync(&backend->files[file]) == 0) {
        wr_raise_to(&backend->aio, &backend->files[file].failed_sync,
                    incarnation << SYNC_INCARNATION_SHIFT | (uint64_t)system_error);
    }
}

int wr_failed_sync(const wr_file_state *state)
{
    const uint64_t word = wr_load64(&state->failed_sync, WR_RELAXED);

    return word != 0 && word >> SYNC_INCARNATION_SHIFT == wr_file_incarnation(state)
               ? (int)(word & SYNC_ERRNO_MASK)
               : 0;
}

wr_status wr_report_failed_sync(wr_file_state *state, wr_file file, const char *operation,
                                wr_error *error)
{
    const uint64_t word = wr_load64(&state->failed_sync, WR_RELAXED);

    if (error != NULL) {
        wr_store64(&state->failed_sync, word | SYNC_REPORTED, WR_RELAXED);
    }
    (void)wr_fail_errno(error, WR_ERR_SYNC, operation, "a sync failed, and writes may be lost",
                        (int)(word & SYNC_ERRNO_MASK));
    return wr_blame(error, file, WR_NO_BLOCK, WR_ERR_SYNC);
}

bool wr_failed_sync_is_reported(const wr_file_state *state)
{
    return (wr_load64(&state->failed_sync, WR_RELAXED) & SYNC_REPORTED) != 0;
}
