#include "pool/agreement.h"

#include "pool/files.h"

/* The pool's word has these flags, and above them a count of backends. */
enum {
    HAS_VERIFY = 0x1,
    HAS_BEFORE_WRITE = 0x2,
    HAS_LOG_HOOKS = 0x4,
    HOOK_FLAGS = 0x7,
    ONE_BACKEND = 0x8
};

static const char *disagreement(const wr_pool *pool, uint64_t agreed, uint64_t offered)
{
    const uint64_t lacked = agreed & HOOK_FLAGS & ~offered;
    /* Earlier backends without the log's hooks do no harm: see wr_durable_position. */
    const uint64_t added = offered & ~agreed & ~(uint64_t)HAS_LOG_HOOKS;
    uint64_t different = lacked | added;

    if (agreed < ONE_BACKEND) {
        different = lacked != 0 && wr_has_dirty_pages(pool) ? lacked & ~(uint64_t)HAS_VERIFY : 0;
    }
    if ((different & HAS_LOG_HOOKS) != 0) {
        return "the pool's pages follow a log, so every backend needs the durable_log and "
               "flush_log hooks";
    }
    if ((different & HAS_BEFORE_WRITE) != 0) {
        return "all of a pool's backends need the before_write hook, or none: any may write "
               "another's page";
    }
    return different != 0 ? "all of a pool's backends need the verify hook, or none: any may "
                            "complete another's read"
                          : NULL;
}

const char *wr_join_agreement(wr_pool *pool, const wr_hooks *hooks)
{
    const uint64_t offered = (hooks->verify != NULL ? HAS_VERIFY : 0) |
                             (hooks->before_write != NULL ? HAS_BEFORE_WRITE : 0) |
                             (hooks->flush_log != NULL ? HAS_LOG_HOOKS : 0);

    for (;;) {
        const uint64_t agreed = wr_load64(&pool->hooks, WR_RELAXED);
        const uint64_t next = ((agreed & ~(uint64_t)HOOK_FLAGS) + ONE_BACKEND) | offered;
        const char *fault = disagreement(pool, agreed, offered);

        if (fault != NULL ||
            wr_cas64(&pool->hooks, agreed, next, WR_RELAXED, WR_RELAXED) == agreed) {
            return fault;
        }
    }
}

void wr_leave_agreement(wr_pool *pool)
{
    (void)wr_fetch_add64(&pool->hooks, 0 - (uint64_t)ONE_BACKEND, WR_RELAXED);
}

/*@
  requires pool == &the_pool;
  assigns \nothing;
  ensures exact: \result <==> (ANSWER(wr_load64) & HAS_LOG_HOOKS) != 0;
*/
static bool has_log_hooks(const wr_pool *pool)
{
    return (wr_load64(&pool->hooks, WR_RELAXED) & HAS_LOG_HOOKS) != 0;
}

bool wr_pool_has_log(const wr_pool *pool)
{
    return has_log_hooks(pool) || wr_load32(&pool->had_log, WR_RELAXED) != 0;
}

wr_log_position wr_durable_position(wr_backend *backend)
{
    /*@ calls host_durable_log; */
    const wr_pool *pool = backend->pool;
    wr_log_position durable = UINT64_MAX;

    if (backend->hooks.durable_log != NULL) {
        wr_aio_submit_staged(&backend->aio);
        durable = backend->hooks.durable_log(backend->hooks.context);
    } else if (wr_pool_has_log(pool)) {
        /* Others' hooks may answer for a log that the pool knows nothing of. */
        durable = has_log_hooks(pool) ? 0 : wr_load64(&pool->log_durable, WR_RELAXED);
    }
    /*@ ghost if (durable > known_durable) known_durable = durable; */
    return durable;
}
