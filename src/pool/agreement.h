/*
 * Any backend may read or write any page, so what protects pages is the pool's: its backends agree
 * on their hooks, and one without the log's hooks is held to the log all the same.
 */
#ifndef WR_POOL_AGREEMENT_H
#define WR_POOL_AGREEMENT_H

#include "pool/backend.h"

/* Counts a backend with these hooks in, or returns why it would harm the others' pages. */
const char *wr_join_agreement(wr_pool *pool, const wr_hooks *hooks);
void wr_leave_agreement(wr_pool *pool);

/* Whether a backend has had the log's hooks, or the pool a log of the library's. */
/*@
  requires pool == &the_pool;
  assigns \nothing;
  ensures either: \result <==> ANSWER(has_log_hooks) || ANSWER(wr_load32) != 0;
*/
bool wr_pool_has_log(const wr_pool *pool);

/* How far pages may be written, without a flush. It may run the durable_log hook. */
/*@
  requires ready: THE_BACKEND && READY;
  assigns WAITING, known_durable;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures known: known_durable == \max(\old(known_durable), \result);
  ensures from_who_knows:
      \result == (the_backend.hooks.durable_log != \null ? ANSWER(host_durable_log) :
        !ANSWER(wr_pool_has_log) ? UINT64_MAX : ANSWER(has_log_hooks) ? 0 : ANSWER(wr_load64));
*/
wr_log_position wr_durable_position(wr_backend *backend);

/*@
  requires ready: THE_BACKEND && READY;
  assigns WAITING, known_durable;
  ensures ready:
      READY && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures known: known_durable >= \old(known_durable) && (\result ==> position <= known_durable);
  ensures exact: \result <==> position == 0 || position <= ANSWER(wr_durable_position);
*/
static inline bool wr_log_covers(wr_backend *backend, wr_log_position position)
{
    return position == 0 || position <= wr_durable_position(backend);
}

#endif
