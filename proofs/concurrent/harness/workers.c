/* The workers' queue, as its backend fills and stops it, and as one worker serves it. */
#include "../environment/contracts.h"
#include "../model/queue.h"

static void *(*serve)(void *);
static void *served;
static wr_io_request *offered[DEPTH];
static uint32_t offered_count;
static uint32_t added;
static uint8_t removed;
static uint8_t joined;

int wr_os_start_thread(wr_thread *thread, void *(*run)(void *), void *argument)
{
    *thread = crew.started;
    serve = run;
    served = argument;
    return 0;
}

void wr_os_join_thread(wr_thread thread)
{
    check_blocks_now(BLOCKS_ON_IO);
    CHECK(crew.stopping && thread == joined,
          "each worker is joined once, after it is told to stop");
    joined++;
}

/* The IO is the worker's from here on, whether or not its owner has noted the submission. */
static void take_custody(const wr_io_request *request)
{
    const wr_handle_word word = {0, nondet_bool() ? WR_HANDLE_STAGED : WR_HANDLE_SUBMITTED, false,
                                 false};

    CHECK(me.handle_custody == 0, "a worker does each IO before it takes the next");
    shared.handle[request->handle] = wr_pack_handle(word);
    me.handle_custody = ONLY(request->handle);
    removed++;
}

void queue_was_left(queue_view before, queue_view after)
{
    const uint32_t gone = own_worker != 0 && before.count > 0;
    const uint32_t room = DEPTH - before.count;

    added = offered_count < room ? offered_count : room;
    CHECK(after.count == before.count - gone + added,
          "a section takes one request, or adds as many as fit");
    for (uint32_t i = 0; i < DEPTH; i++) {
        CHECK(i >= after.count ||
                  after.entries[i] == (i + gone < before.count ? before.entries[i + gone]
                                                               : offered[i - before.count]),
              "requests leave the queue in the order in which they came");
    }
    if (gone != 0) {
        take_custody(before.entries[0]);
    }
}

static void check_enqueue(void)
{
    offered_count = 1 + any_up_to(DEPTH - 1);
    const uint32_t taken = wr_worker_method()->submit(&rings[MY_SLOT], offered, offered_count);

    CHECK(taken == added, "a submit reports exactly the IOs that were queued");
    if (taken > 0 && taken < offered_count && wakes > 0) {
        PROBE("part of a batch is queued, and a worker is woken");
    }
}

static void check_serve(void)
{
    own_worker = ONLY(WORKERS - 1);
    (void)serve(served);
    CHECK(crew.stopping && crew.queued == 0 && completions == removed,
          "a worker retires only when it is told to, and leaves no IO undone");
    if (completions > 0 && sleeps > 0 && wakes > 0) {
        PROBE("a worker sleeps, does an IO, and passes a wake-up on");
    }
}

int main(void)
{
    build_world();
    me.may_block = BLOCKS_ON_IO;
    for (uint32_t i = 0; i < DEPTH; i++) {
        requests[i].handle = i; /* to a worker, every handle is another's */
        offered[i] = &requests[i];
    }
    const int refusal = wr_workers_start(&backend.aio, &crew, WORKERS, DEPTH);

    CHECK(refusal == 0 && crew.started == WORKERS && crew.queue == (wr_io_request **)(&crew + 1),
          "each worker is started, and the queue lies after them");
    /* An array of its own, on which CBMC is many times faster. */
    crew.queue = crew_queue;
    if (nondet_bool()) {
        check_enqueue();
    } else if (nondet_bool()) {
        check_serve();
    } else {
        wr_workers_stop(&crew);
        CHECK(joined == WORKERS, "each worker is joined once, after it is told to stop");
    }
    check_no_wake_owed();
    CHECK(!queue_is_locked, "no lock or victim is left behind");
}
