/* Making a log durable: the committers of spec/LogFlush.tla. */
#include <string.h>

#include "core/retry.h"
#include "log/access.h"
#include "pool/files.h"
#include "pool/flushes.h"

static const char FLUSHING[] = "flushing the log";

/* A committer's view of one slot, from when it last held the lock. */
typedef struct wr_flush_task {
    wr_flush flush;
    wr_log_write write;
    uint32_t slot;
    int loss;    /* that settling the write has found */
    int refusal; /* of its own inline write, which may be tried again */
} wr_flush_task;

static void seal_flush(wr_log *log, uint32_t slot)
{
    const uint64_t appended = log->window.appended;
    const uint32_t write_size = log->config.write_size;
    const uint64_t end = wr_log_round_down(appended + write_size - 1, write_size);

    memset(wr_log_ring(log) + wr_log_ring_index(log, appended), 0, end - appended);
    wr_log_count(log, WR_LOG_PADDING, end - appended);
    log->records[slot] = log->unsealed_records;
    log->unsealed_records = 0;
    log->window = wr_log_seal(log->window, slot, end);
    WR_TRACE_LOG(Seal, slot, 0);
}

/*
 * Only for as many records as all the unfinished flushes hold. A flush for every committer that
 * arrives would cost more, in writes and wake-ups, than its head start gains.
 */
static bool is_worth_a_flush(const wr_log *log)
{
    uint64_t in_flushes = 0;

    for (uint32_t slot = 0; slot < log->window.slots; slot++) {
        const wr_flush *flush = &log->window.flushes[slot];

        in_flushes += flush->from < flush->to ? log->records[slot] : 0;
    }
    return log->unsealed_records >= in_flushes;
}

/* Joins or seals, for a position that is not durable. */
static wr_flush_task choose_flush(wr_log *log, wr_log_position position)
{
    const wr_log_window *window = &log->window;
    uint32_t slot = wr_log_next_flush(*window, position);

    if (position > window->sealed) {
        const uint32_t free_slot = wr_log_free_slot(*window);

        if (free_slot < window->slots && is_worth_a_flush(log)) {
            seal_flush(log, free_slot);
            slot = free_slot;
        } else {
            slot = wr_log_oldest(*window, position);
        }
    }
    const wr_flush_task task = {window->flushes[slot], log->writes[slot], slot, 0, 0};

    if (task.flush.ref != WR_NO_REF) {
        WR_TRACE_LOG(Join, slot, 0);
    }
    return task;
}

/* With a handle, describes as much of the flush as is contiguous in both the ring and the file. */
/*@
  requires working: THE_LOG && THE_BACKEND && WORKING && OUT(place) && flush.from < flush.to;
  assigns ISSUING, LOCATED, *place, the_backend.error;
  ensures ready: READY && TABLES && location_sound && submitted_or_batched &&
      undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count);
  ensures handle: FAILS_ALOUD && (the_aio.handed_out != \null <==> \result == WR_OK);
  ensures to_its_place: \result == WR_OK ==>
      DESCRIBED.op == WR_OP_DURABLE_WRITE && lie_at(the_log.config.file, flush.from / BLOCK_SIZE, 1,
        DESCRIBED.fd, DESCRIBED.offset - flush.from % BLOCK_SIZE);
  ensures its_first_bytes: \result == WR_OK ==>
      \let index = flush.from % the_log.config.buffer_size;
      DESCRIBED.piece_count == 1 && PIECE(0).iov_base == (void *)&the_log_ring[index] &&
      1 <= DESCRIBED.length <= \min(flush.to - flush.from, the_log.config.buffer_size - index);
  ensures as_much_as_it_can: GIVEN(wr_log_locate, length) == \min(flush.to - flush.from,
        the_log.config.buffer_size - flush.from % the_log.config.buffer_size) &&
      (\result == WR_OK <==> CALLED(wr_aio_acquire, \result));
*/
static wr_status describe_flush(wr_log *log, wr_backend *backend, wr_flush flush,
                                wr_log_place *place)
{
    const uint32_t index = wr_log_ring_index(log, flush.from);
    const uint64_t in_ring = log->config.buffer_size - index;
    const uint64_t length = wr_min(flush.to - flush.from, in_ring);
    const wr_status status =
        wr_log_locate(log, backend, flush.from, length, place, &backend->error);

    if (status != WR_OK) {
        return status;
    }
    if (!wr_aio_acquire(&backend->aio, wr_hosts_call(backend))) {
        return wr_fail_abandoned(&backend->aio, &backend->error, FLUSHING);
    }
    wr_aio_describe(&backend->aio, WR_OP_DURABLE_WRITE, place->fd, place->offset);
    wr_aio_add_piece(&backend->aio, wr_log_ring(log) + index, place->length);
    return WR_OK;
}

/*@
  predicate is_writing_below(integer slot) = \exists integer k;
      0 <= k < slot && the_log.window.flushes[k].ref != WR_NO_REF;
*/

/*@
  requires log == &the_log && log_sound;
  assigns \nothing;
  ensures some:
      \result <= the_log.window.slots && (\result > 0 <==> is_writing_below(the_log.window.slots));
*/
static uint64_t writes_in_flight(const wr_log *log)
{
    uint64_t count = 0;

    /*@
      loop invariant count <= slot <= the_log.window.slots &&
          (count > 0 <==> is_writing_below(slot));
      loop assigns slot, count;
      loop variant the_log.window.slots - slot;
    */
    for (uint32_t slot = 0; slot < log->window.slots; slot++) {
        count += log->window.flushes[slot].ref != WR_NO_REF;
    }
    return count;
}

/*@
  requires log == &the_log && log_sound;
  assigns \nothing;
  ensures counted: STORES(&the_log.counters[WR_LOG_WRITES], (uint64_t)(ANSWER(wr_load64) + 1)) &&
      STORES_IF(ANSWER(writes_in_flight) > FIRST_ANSWER(wr_load64),
        &the_log.counters[WR_LOG_MOST_IN_FLIGHT], ANSWER(writes_in_flight));
*/
static void count_log_write(wr_log *log)
{
    const uint64_t in_flight = writes_in_flight(log);

    if (in_flight > wr_load64(&log->counters[WR_LOG_MOST_IN_FLIGHT], WR_RELAXED)) {
        wr_store64(&log->counters[WR_LOG_MOST_IN_FLIGHT], in_flight, WR_RELAXED);
    }
    wr_log_count(log, WR_LOG_WRITES, 1);
}

/* Under the log's lock: whether no other committer has come first, and the log has not failed. */
/*@
  requires log == &the_log && \valid_read(task) && task->slot < WR_LOG_SLOTS;
  assigns \nothing;
  ensures exact: \let flush = the_log.window.flushes[task->slot];
      \result <==> the_log.failure == 0 && flush.ref == WR_NO_REF &&
      flush.from == task->flush.from && flush.to == task->flush.to;
*/
static bool is_still_to_write(const wr_log *log, const wr_flush_task *task)
{
    const wr_flush *flush = &log->window.flushes[task->slot];

    return log->failure == 0 && flush->ref == WR_NO_REF && flush->from == task->flush.from &&
           flush->to == task->flush.to;
}

/* Under the log's lock and that of the pool's flushes. It drops the second. */
/*@
  requires locked: THE_LOG && THE_BACKEND && SUPPLIED && log_sound && holds_leaf(FLUSHES_LOCK) &&
      flushes_sound && !page_held.custody;
  requires described: the_aio.handed_out != \null && (in_hand ==> STATE == WR_HANDLE_HANDED_OUT) &&
      OUT(place) && OUT(task) && task->slot < WR_LOG_SLOTS;
  assigns HANDLE_STEPPING, FLUSHES, ALL(the_handles, HANDLES), ALL(the_targets, TARGETS),
      the_aio.handed_out->flushes, the_log.writes[task->slot],
      the_log.window.flushes[task->slot].ref, task->flush.ref, task->write;
  ensures defined: SUPPLIED && UNLOCKS_LEAF(FLUSHES_LOCK) &&
      handle_held.ring == \old(handle_held.ring) && (in_hand ==> STATE == WR_HANDLE_DEFINED);
  ensures with_its_outcome: has_subject(HANDED_OUT);
  ensures published:
      task->flush.ref == the_log.window.flushes[task->slot].ref && task->flush.ref != WR_NO_REF;
  ensures one_outcome: GIVEN(wr_aio_define, subject).count == 1;
*/
static void define_log_write(wr_log *log, wr_backend *backend, wr_flush_task *task,
                             const wr_log_place *place)
{
    wr_flush *flush = &log->window.flushes[task->slot];
    const wr_io_subject subject = {WR_TARGET_OUTCOME, &log->outcomes[task->slot], 1, WR_NO_FILE,
                                   WR_NO_BLOCK};

    log->writes[task->slot].identity = place->facts.cached ? place->facts.identity : WR_NO_IDENTITY;
    log->writes[task->slot].since = wr_losses_so_far(backend->pool);
    WR_TRACE_LOG(StartWrite, task->slot, flush->from + place->length);
    task->write = log->writes[task->slot];
    task->flush.ref = flush->ref = wr_aio_define(&backend->aio, subject);
    wr_enter_flush(backend, task->flush.ref, place->facts.identity, log->config.file);
    count_log_write(log);
}

/* With no deadline its issuer has nothing else to do, and a system call is the shortest way. */
/*@
  requires defined: THE_BACKEND && SUPPLIED && io_defined && the_aio.staged_count == 0 && OUT(task);
  assigns STAGING, task->refusal;
  ensures ready: READY && the_aio.handed_out == \null && sent{Pre, Here} && submitted_or_batched;
  ensures the_shortest_way: CALLED(wr_aio_run_inline) <==> \old(task->write.got_nowhere) ||
      (!HAS_DEADLINE && \old(the_pool.config.method) != WR_METHOD_HOST);
*/
static void issue_log_write(wr_backend *backend, wr_flush_task *task)
{
    if (task->write.got_nowhere || (wr_hosts_call(backend)->deadline == WR_NO_DEADLINE &&
                                    backend->pool->config.method != WR_METHOD_HOST)) {
        task->refusal = wr_aio_run_inline(&backend->aio).io.error;
    } else {
        wr_aio_stage(&backend->aio);
    }
}

/* StartWrite. It leaves task->flush.ref unset if another committer has come first. */
/*@
  requires working: THE_LOG && THE_BACKEND && WORKING && the_aio.staged_count == 0;
  requires a_flush: OUT(task) && task->slot < WR_LOG_SLOTS && task->flush.from < task->flush.to &&
      task->flush.ref == WR_NO_REF;
  assigns READING, UNDER_LOG_LOCK, task->flush.ref, task->write, task->refusal;
  ensures working: WORKING && undisturbed{Pre, Here} && FAILS_ALOUD;
  ensures only_the_flush_it_described: task->flush.ref != WR_NO_REF ==>
      \result == WR_OK && the_log.failure == 0 && the_log.window.flushes[task->slot] == task->flush;
  ensures unless_overtaken: \result == WR_OK <==>
      CALLED(is_still_to_write, !\result) || CALLED(issue_log_write);
*/
static wr_status start_log_write(wr_log *log, wr_backend *backend, wr_flush_task *task)
{
    wr_log_place place;
    wr_status status = describe_flush(log, backend, task->flush, &place);

    if (status == WR_OK) {
        status = wr_log_lock(log, backend, FLUSHING);
    }
    if (status != WR_OK) {
        wr_aio_release(&backend->aio);
        return status;
    }
    const bool wanted = is_still_to_write(log, task);

    if (!wanted || !wr_lock_flushes(backend, wr_hosts_call(backend))) {
        wr_log_unlock(log);
        wr_aio_release(&backend->aio);
        return wanted ? wr_fail_abandoned(&backend->aio, &backend->error, FLUSHING) : WR_OK;
    }
    define_log_write(log, backend, task, &place);
    wr_log_unlock(log);
    issue_log_write(backend, task);
    return WR_OK;
}

/* Tells the pool, and everybody who takes no lock. */
static void publish_durable(wr_log *log, wr_backend *backend)
{
    wr_pool *pool = backend->pool;

    /* The host may have read the log's file through the pool. */
    wr_raise_epoch(backend, log->config.file);
    if (wr_load64(&pool->logs, WR_RELAXED) == 1) {
        wr_store64(&pool->log_durable, log->window.durable, WR_RELAXED);
    }
    /* Release: a host that sees its flush done goes on to write the page, which asks the pool. */
    wr_store64(&log->durable, log->window.durable, WR_RELEASE);
    if (log->window.durable == log->window.appended) {
        (void)wr_aio_add(&backend->aio, &pool->logs_unflushed, UINT64_MAX);
    }
}

/* NoteResult, under the lock, once the task's write has ended and been settled. */
static void note_log_write(wr_log *log, wr_backend *backend, wr_flush_task task)
{
    if (task.flush.ref == WR_NO_REF || log->window.flushes[task.slot].ref != task.flush.ref) {
        return;
    }
    const wr_io_result result = backend->aio.pool.outcomes[log->outcomes[task.slot]];
    const int error = task.loss != 0 ? task.loss : result.error;
    const uint64_t bytes = error == 0 ? wr_log_round_down(result.bytes, log->config.write_size) : 0;

    if (wr_judge_attempt(true, false, error) == WR_ATTEMPT_LOSS && log->failure == 0) {
        log->failure = error;
    }
    log->writes[task.slot].refusal = log->writes[task.slot].got_nowhere ? error : 0;
    log->writes[task.slot].got_nowhere = bytes == 0;
    log->window = wr_log_advance(log->window, task.slot, bytes);
    WR_TRACE_LOG(NoteResult, task.slot, 0);
    if (bytes != 0) {
        publish_durable(log, backend);
    }
}

static wr_status attend_to_flush(wr_log *log, wr_backend *backend, wr_flush_task *task)
{
    if (task->flush.ref == WR_NO_REF) {
        const wr_status status = start_log_write(log, backend, task);

        if (status != WR_OK || task->flush.ref == WR_NO_REF) {
            return status;
        }
    }
    if (wr_aio_wait(&backend->aio, wr_hosts_call(backend), task->flush.ref) != WR_STEP_ABANDONED) {
        /* Another waiter may have settled the write, and noted its result. */
        const bool noted = wr_log_durable(log) >= task->flush.to;

        WR_TRACE_LOG(Await, task->slot, 0);
        if (noted || wr_settle_flushes(backend, wr_hosts_call(backend), task->write.identity,
                                       task->write.since, &task->loss)) {
            return WR_OK;
        }
    }
    return wr_fail_abandoned(&backend->aio, &backend->error, FLUSHING);
}

static wr_status flush_up_to(wr_log *log, wr_backend *backend, wr_log_position position)
{
    wr_flush_task task = {{0, 0, WR_NO_REF}, {WR_NO_IDENTITY, 0, false, 0}, 0, 0, 0};
    wr_status status = wr_log_check_user(log, backend, FLUSHING);

    wr_aio_submit_staged(&backend->aio);
    while (status == WR_OK && position > wr_log_durable(log)) {
        status = wr_log_lock(log, backend, FLUSHING);
        if (status != WR_OK) {
            return status;
        }
        note_log_write(log, backend, task);
        if (position <= log->window.durable) {
            wr_log_unlock(log);
            return WR_OK;
        }
        if (position > log->window.appended) {
            wr_log_unlock(log);
            return wr_fail(&backend->error, WR_ERR_ARGUMENT, FLUSHING,
                           "the position is beyond the end of the log");
        }
        if (log->failure != 0) {
            return wr_log_unlock_failed(log, backend, FLUSHING);
        }
        /* A waiter gives up with the writer that it joined, or it could join retries for ever. */
        if (task.refusal == 0 && task.flush.ref != WR_NO_REF && task.write.got_nowhere &&
            log->window.flushes[task.slot].from == task.flush.from) {
            task.refusal = log->writes[task.slot].refusal;
        }
        if (task.refusal != 0) {
            wr_log_unlock(log);
            return wr_fail_io(&backend->error, WR_OP_WRITE, log->config.file,
                              task.flush.from / wr_block_size(backend), task.refusal);
        }
        WR_TRACE_LOG(CallFlush, 0, position);
        task = choose_flush(log, position);
        wr_log_unlock(log);
        status = attend_to_flush(log, backend, &task);
    }
    return status;
}

wr_status wr_log_flush(wr_log *log, wr_backend *backend, wr_log_position position)
{
    const wr_status status = flush_up_to(log, backend, position);

    WR_TRACE_LOG(Return, status != WR_OK, position);
    return status;
}
