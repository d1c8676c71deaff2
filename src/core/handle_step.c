#include "core/handle_step.h"

/*@ assigns \nothing;
    ensures moves: word.state == from ==> \result.word == next && \result.outcome == WR_STEP_DONE;
    ensures stays: word.state != from ==> \result.word == word && \result.outcome ==
   WR_STEP_REFUSED;
*/
static inline wr_handle_step handle_move(wr_handle_word word, wr_handle_state from,
                                         wr_handle_word next)
{
    const wr_handle_step moved = {next, WR_STEP_DONE};
    const wr_handle_step refused = {word, WR_STEP_REFUSED};

    return word.state == from ? moved : refused;
}

wr_handle_step wr_handle_acquire(wr_handle_word word)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_HANDED_OUT;
    return handle_move(word, WR_HANDLE_IDLE, next);
}

wr_handle_step wr_handle_release(wr_handle_word word)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_IDLE;
    next.generation++;
    return handle_move(word, WR_HANDLE_HANDED_OUT, next);
}

wr_handle_step wr_handle_define(wr_handle_word word)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_DEFINED;
    return handle_move(word, WR_HANDLE_HANDED_OUT, next);
}

wr_handle_step wr_handle_stage(wr_handle_word word)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_STAGED;
    return handle_move(word, WR_HANDLE_DEFINED, next);
}

wr_handle_step wr_handle_submit(wr_handle_word word, bool in_ring)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_SUBMITTED;
    next.in_ring = in_ring;
    next.waiters = false;
    return handle_move(word, WR_HANDLE_STAGED, next);
}

wr_handle_step wr_handle_complete_io(wr_handle_word word)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_COMPLETED_IO;
    next.in_ring = false;
    return handle_move(word, WR_HANDLE_SUBMITTED, next);
}

wr_handle_step wr_handle_complete_shared(wr_handle_word word)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_COMPLETED_SHARED;
    next.waiters = false;
    return handle_move(word, WR_HANDLE_COMPLETED_IO, next);
}

wr_handle_step wr_handle_reclaim(wr_handle_word word)
{
    wr_handle_word next = word;

    next.state = WR_HANDLE_IDLE;
    next.generation++;
    return handle_move(word, WR_HANDLE_COMPLETED_SHARED, next);
}

wr_handle_step wr_handle_await(wr_handle_word word, bool current)
{
    wr_handle_step step = {word, WR_STEP_SLEEP};

    if (!current || word.state == WR_HANDLE_COMPLETED_SHARED) {
        step.outcome = WR_STEP_FINISHED;
    } else if (word.state == WR_HANDLE_IDLE || word.state == WR_HANDLE_HANDED_OUT) {
        step.outcome = WR_STEP_REFUSED;
    } else if (word.in_ring) {
        step.outcome = WR_STEP_REAP;
    } else {
        step.word.waiters = true;
    }
    return step;
}
