#include "pool/flushes.h"

#include "aio/handle_word.h"
#include "core/retry.h"
#include "pool/leaf_lock.h"

static wr_flush_record *flush_records(const wr_pool *pool)
{
    return (wr_flush_record *)wr_pool_at(pool, pool->layout.flush_records);
}

wr_loss *wr_loss_entry(wr_flush_registry *registry, uint64_t identity)
{
    const wr_loss *losses = registry->losses;
    uint32_t i = 0;

    /*@
      loop invariant i < WR_MOST_LOSSES && \forall integer k;
          0 <= k < i ==> IS_ANOTHER_FILES(the_pool.flushes.losses[k]);
      loop assigns i;
      loop variant WR_MOST_LOSSES - i;
    */
    while (i + 1 < WR_MOST_LOSSES && losses[i].number != 0 && losses[i].identity != identity) {
        i++;
    }
    return &registry->losses[i];
}

/*@
  requires registry == &the_pool.flushes && \valid_read(record) && BASE(record) != BASE(&the_pool);
  assigns ALL(the_pool.flushes.losses, WR_MOST_LOSSES);
  ensures on_record: \exists integer n; 0 <= n < WR_MOST_LOSSES &&
      \let loss = &the_pool.flushes.losses[n]; loss->identity == record->identity &&
      loss->error == error && loss->fd == record->fd && loss->handle == handle_in(record->ref) &&
      loss->file == record->file &&
      (loss->unheard <==> \old(loss->unheard) || record->file == WR_NO_FILE);
  ensures numbered: STORES(&the_pool.flushes.loss_count, (uint64_t)(ANSWER(wr_load64) + 1));
*/
static void record_loss(wr_flush_registry *registry, const wr_flush_record *record, int error)
{
    wr_loss *loss = wr_loss_entry(registry, record->identity);

    loss->identity = record->identity;
    loss->error = error;
    loss->fd = record->fd;
    loss->handle = wr_ref_handle(record->ref);
    loss->file = record->file;
    loss->unheard |= record->file == WR_NO_FILE;
    wr_number_loss(registry, loss);
}

/*@
  requires sound: SOUND && is_handle(handle);
  assigns handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here};
  ensures exact: handle == WATCHED_HANDLE && handle_in(ref) == watched_handle ==>
      (\result <==> has_ended(ref));
*/
static bool flush_has_ended(const wr_io_handle *handle, uint64_t ref)
{
    const wr_handle_word word = wr_handle_load(handle);

    return word.generation != wr_ref_generation(ref) || word.state == WR_HANDLE_COMPLETED_SHARED;
}

/*@
  requires registry == &the_pool.flushes && \valid_read(record) && BASE(record) != BASE(&the_pool);
  assigns ALL(the_pool.flushes.losses, WR_MOST_LOSSES);
  ensures each_loss_of_a_file: CALLED(record_loss) <==>
      record->identity != WR_NO_IDENTITY && is_loss(error);
*/
static void judge_flush(wr_flush_registry *registry, const wr_flush_record *record, int error)
{
    if (record->identity != WR_NO_IDENTITY &&
        wr_judge_attempt(true, true, error) == WR_ATTEMPT_LOSS) {
        record_loss(registry, record, error);
    }
}

/*
 * Under the lock. Anybody may do it, so that nothing depends on a flush's issuer. A handle's error
 * stays until its next flush is staged, and entering that one comes here first.
 */
/*@
  requires sound: pool == &the_pool && SOUND && flushes_sound;
  assigns handle_now, the_pool.flushes, ALL(the_flush_records, HANDLES);
  ensures sound: SOUND && flushes_sound && handle_glanced{Pre, Here};
  ensures those_that_ended: throughout: CALLS(judge_flush) == CALLS(flush_has_ended, \result);
*/
static void retire_ended_flushes(wr_pool *pool)
{
    const wr_io_handle *handles = (const wr_io_handle *)wr_pool_at(pool, pool->layout.handles);

    /*@
      loop invariant walks: handle_glanced{Pre, Here} && flushes_sound &&
          (link == &the_pool.flushes.first || \exists integer h;
            0 <= h < HANDLES && link == &the_flush_records[h].next);
      loop assigns link, handle_now, the_pool.flushes, ALL(the_flush_records, HANDLES);
    */
    for (uint32_t *link = &pool->flushes.first; *link != 0;) {
        const wr_io_handle *handle = &handles[*link - 1];
        wr_flush_record *record = &flush_records(pool)[*link - 1];

        if (!flush_has_ended(handle, record->ref)) {
            link = &record->next;
            continue;
        }
        judge_flush(&pool->flushes, record, handle->flush_error);
        *link = record->next;
    }
}

bool wr_lock_flushes(wr_backend *backend, const wr_call *call)
{
    if (!wr_leaf_lock(&backend->aio, call, &backend->pool->flushes.lock)) {
        return false;
    }
    WR_TAKE(flushes, backend->pool);
    retire_ended_flushes(backend->pool);
    return true;
}

void wr_enter_flush(wr_backend *backend, uint64_t ref, uint64_t identity, wr_file file)
{
    wr_flush_registry *registry = &backend->pool->flushes;
    const wr_flush_record record = {ref,  identity,        ++registry->tickets,
                                    file, registry->first, backend->aio.handed_out->io.fd};

    backend->aio.handed_out->flushes = true;
    backend->aio.pool.handles[wr_ref_handle(ref)].flushes = true;
    flush_records(backend->pool)[wr_ref_handle(ref)] = record;
    registry->first = wr_ref_handle(ref) + 1;
    wr_leaf_unlock(&registry->lock);
}

/*@
  predicate is_awaited_flush(integer h, integer identity, integer file, integer last_ticket) =
      \let record = &the_flush_records[h]; record->ticket <= last_ticket &&
      (file != WR_NO_FILE ? record->file == file : record->identity == identity);
*/

/* The newest with that identity or of that file, among those entered by `last_ticket`. */
/*@
  requires sound: pool == &the_pool && attached && flushes_sound;
  assigns \nothing;
  ensures one_that_counts: \result != WR_NO_REF ==> \exists integer h; 0 <= h < HANDLES &&
      the_flush_records[h].ref == \result && is_awaited_flush(h, identity, file, last_ticket);
  ensures the_newest: \let h = the_pool.flushes.first - 1; h >= 0 &&
      is_awaited_flush(h, identity, file, last_ticket) ==> \result == the_flush_records[h].ref;
*/
static uint64_t flush_in_flight(const wr_pool *pool, uint64_t identity, wr_file file,
                                uint64_t last_ticket)
{
    /*@
      loop invariant walks: link <= HANDLES;
      loop invariant \let first = the_pool.flushes.first;
          link == first || (first > 0 && !is_awaited_flush(first - 1, identity, file, last_ticket));
      loop assigns link;
    */
    for (uint32_t link = pool->flushes.first; link != 0;) {
        const wr_flush_record *record = &flush_records(pool)[link - 1];

        if (record->ticket <= last_ticket &&
            (file != WR_NO_FILE ? record->file == file : record->identity == identity)) {
            return record->ref;
        }
        link = record->next;
    }
    return WR_NO_REF;
}

/* On success the lock is held. Flushes that begin meanwhile are not waited for. */
/*@
  requires ready: THE_BACKEND && READY && is_call(call);
  assigns WAITING, FLUSHES;
  ensures supplied: SUPPLIED && undisturbed{Pre, Here} && !handle_held.ring &&
      handle_advanced{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures locked:
      LOCKS_LEAF(FLUSHES_LOCK, \result) && (\result ? flushes_sound : may_give_up(call));
  ensures none_is_left: \result ==> ANSWER(flush_in_flight) == WR_NO_REF;
*/
static bool await_flushes_and_lock(wr_backend *backend, const wr_call *call, uint64_t identity,
                                   wr_file file)
{
    wr_flush_registry *registry = &backend->pool->flushes;
    uint64_t last_ticket = UINT64_MAX;

    /*@
      loop invariant retries: READY && undisturbed{Pre, Here} && handle_advanced{Pre, Here} &&
          the_aio.staged_count <= \at(the_aio.staged_count, Pre);
      loop assigns last_ticket, WAITING, FLUSHES;
    */
    while (wr_lock_flushes(backend, call)) {
        last_ticket = wr_min(registry->tickets, last_ticket);
        const uint64_t ref = flush_in_flight(backend->pool, identity, file, last_ticket);

        if (ref == WR_NO_REF) {
            return true;
        }
        wr_leaf_unlock(&registry->lock);
        WR_TRACE_IF(file != WR_NO_FILE, AwaitFileHandle, NULL, wr_ref_handle(ref),
                    wr_ref_generation(ref));
        if (wr_aio_wait(&backend->aio, call, ref) == WR_STEP_ABANDONED) {
            break;
        }
    }
    return false;
}

/*@
  requires locked:
      registry == &the_pool.flushes && sized && holds_leaf(FLUSHES_LOCK) && flushes_sound;
  assigns SPINNING, ALL(the_pool.flushes.losses, WR_MOST_LOSSES);
  ensures unlocked: UNLOCKS_LEAF(FLUSHES_LOCK);
  ensures as_recorded: \exists integer n;
      0 <= n < WR_MOST_LOSSES && \let loss = &the_pool.flushes.losses[n];
      (n == WR_MOST_LOSSES - 1 || loss->number == 0 || loss->identity == identity) &&
      \result == (loss->number > since ? loss->error : 0) &&
      (loss->unheard <==> \old(loss->unheard) && \result == 0);
*/
static int read_loss_and_unlock(wr_flush_registry *registry, uint64_t identity, uint64_t since)
{
    wr_loss *loss = wr_loss_entry(registry, identity);
    const int error = loss->number > since ? loss->error : 0;

    loss->unheard &= error == 0;
    wr_leaf_unlock(&registry->lock);
    return error;
}

bool wr_settle_flushes(wr_backend *backend, const wr_call *call, uint64_t identity, uint64_t since,
                       int *loss)
{
    *loss = 0;
    if (identity == WR_NO_IDENTITY) {
        return true;
    }
    if (!await_flushes_and_lock(backend, call, identity, WR_NO_FILE)) {
        return false;
    }
    *loss = read_loss_and_unlock(&backend->pool->flushes, identity, since);
    return true;
}

bool wr_known_loss(wr_backend *backend, const wr_call *call, uint64_t identity, uint64_t since,
                   int *loss)
{
    *loss = 0;
    if (identity == WR_NO_IDENTITY || wr_losses_so_far(backend->pool) <= since) {
        return true;
    }
    if (!wr_lock_flushes(backend, call)) {
        return false;
    }
    *loss = read_loss_and_unlock(&backend->pool->flushes, identity, since);
    return true;
}

bool wr_await_flushes_of(wr_backend *backend, const wr_call *call, wr_file file)
{
    if (!await_flushes_and_lock(backend, call, WR_NO_IDENTITY, file)) {
        return false;
    }
    wr_leaf_unlock(&backend->pool->flushes.lock);
    return true;
}

int wr_take_unheard_loss(wr_pool *pool)
{
    int error = 0;

    retire_ended_flushes(pool);
    for (uint32_t i = 0; i < WR_MOST_LOSSES; i++) {
        wr_loss *loss = &pool->flushes.losses[i];

        error = loss->unheard ? loss->error : error;
        loss->unheard = false;
    }
    return error;
}
