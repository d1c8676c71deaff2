#include "pool/lost_pages.h"

#include "pool/flushes.h"
#include "pool/leaf_lock.h"

/* Drops have a lock of their own: one can be slow, and flushes of other files must go on. */
static bool lock_drops_and_flushes(wr_backend *backend, const wr_call *call)
{
    if (!wr_leaf_lock(&backend->aio, call, &backend->pool->dropping)) {
        return false;
    }
    if (!wr_lock_flushes(backend, call)) {
        wr_leaf_unlock(&backend->pool->dropping);
        return false;
    }
    return true;
}

bool wr_forgive_losses(wr_backend *backend, const wr_call *call, wr_file file)
{
    wr_pool *pool = backend->pool;
    wr_atomic64 *losses_before = &backend->files[file].losses_before;

    if (wr_losses_so_far(pool) == 0) {
        return true;
    }
    if (!lock_drops_and_flushes(backend, call)) {
        return false;
    }
    pool->flushes.forgiven = wr_losses_so_far(pool);
    wr_store64(losses_before, pool->flushes.forgiven, WR_RELAXED);
    wr_leaf_unlock(&pool->flushes.lock);
    wr_leaf_unlock(&pool->dropping);
    return true;
}

/* The shared entry cannot say which of its files have had their drop. */
/*@
  requires locked:
      registry == &the_pool.flushes && sized && holds_leaf(FLUSHES_LOCK) && flushes_sound;
  assigns SPINNING, ALL(the_pool.flushes.losses, WR_MOST_LOSSES);
  ensures unlocked: UNLOCKS_LEAF(FLUSHES_LOCK);
  ensures once_for_each_loss: \exists integer n;
      0 <= n < WR_MOST_LOSSES && \let loss = &the_pool.flushes.losses[n];
      (n == WR_MOST_LOSSES - 1 || \old(loss->number) == 0 || loss->identity == identity) &&
      (\result <==> \old(loss->number) != 0 && (n == WR_MOST_LOSSES - 1 || \old(loss->fd) >= 0)) &&
      loss->fd == (loss->identity == identity ? -1 : \old(loss->fd)) &&
      (\result && \old(loss->number) <= the_pool.flushes.forgiven ?
        loss->number == (uint64_t)(ANSWER(wr_load64) + 1) &&
        STORES(&the_pool.flushes.loss_count, loss->number) : loss->number == \old(loss->number));
*/
static bool begin_drop_and_unlock(wr_flush_registry *registry, uint64_t identity)
{
    wr_loss *loss = wr_loss_entry(registry, identity);
    const bool owed =
        loss->number != 0 && (loss->fd >= 0 || loss == &registry->losses[WR_MOST_LOSSES - 1]);

    /* The file may be in use again, and the drop expose a loss that no flush has reported yet. */
    if (owed && loss->number <= registry->forgiven) {
        wr_number_loss(registry, loss);
    }
    loss->fd = loss->identity == identity ? -1 : loss->fd;
    wr_leaf_unlock(&registry->lock);
    return owed;
}

/*@
  requires sound: THE_BACKEND && SOUND && is_call(call) && !leaf_held;
  assigns FLUSHES, WAKING, handle_now;
  ensures sound: SOUND && handle_glanced{Pre, Here} && !leaf_held;
  ensures with_reason: !\result ==> may_give_up(call);
  ensures in_turn: (CALLED(wr_lock_flushes) <==> ANSWER(wr_leaf_lock)) &&
      (\result <==> CALLED(wr_lock_flushes, \result));
  ensures if_owed: (CALLED(begin_drop_and_unlock) <==> \result) &&
      (CALLED(wr_os_drop_cache) <==> CALLED(begin_drop_and_unlock, \result));
*/
static bool drop_if_owed(wr_backend *backend, const wr_call *call, uint64_t identity, int fd)
{
    wr_pool *pool = backend->pool;

    if (!lock_drops_and_flushes(backend, call)) {
        return false;
    }
    if (begin_drop_and_unlock(&pool->flushes, identity)) {
        wr_os_drop_cache(fd);
    }
    wr_leaf_unlock(&pool->dropping);
    return true;
}

/* The host may have closed it since its flush ended, and the number gone to another file. */
/*@
  assigns \nothing;
  ensures same_file: \result <==>
      CALLED(wr_os_inspect, fd == OWN(fd) && \result == 0 && facts->identity == OWN(identity));
*/
static bool is_still_open(int fd, uint64_t identity)
{
    wr_file_facts facts;

    return wr_os_inspect(fd, &facts) == 0 && facts.identity == identity;
}

bool wr_drop_lost_pages_of(wr_backend *backend, const wr_call *call, uint64_t identity, int fd)
{
    if (!is_still_open(fd, identity) || drop_if_owed(backend, call, identity, fd)) {
        return true;
    }
    if (!wr_aio_is_poisoned(&backend->aio)) {
        return false;
    }
    /* Whoever began a drop may have died, and a poisoned pool pins no more pages. */
    wr_os_drop_cache(fd);
    return true;
}

/* The pool's own flush is forgotten with its file, but the host may yet wait for a transfer. */
static bool is_forgotten(const wr_backend *backend, const wr_loss *loss)
{
    return loss->file != WR_NO_FILE &&
           loss->number <= wr_load64(&backend->files[loss->file].losses_before, WR_RELAXED);
}

void wr_drop_lost_pages(wr_backend *backend)
{
    wr_flush_registry *registry = &backend->pool->flushes;

    for (wr_loss *loss = registry->losses;
         loss < &registry->losses[WR_MOST_LOSSES] && wr_lock_flushes(backend, &WR_PATIENT_CALL);
         loss++) {
        const bool recorded = loss->number != 0;
        const uint64_t identity = loss->identity;
        const int fd = loss->fd;
        const bool own = recorded && fd >= 0 &&
                         loss->handle / backend->aio.pool.depth == backend->aio.slot &&
                         !is_forgotten(backend, loss);

        wr_leaf_unlock(&registry->lock);
        if (own) {
            (void)wr_drop_lost_pages_of(backend, &WR_PATIENT_CALL, identity, fd);
        }
        if (!recorded) {
            return;
        }
    }
}
