/* What a step on a header or a handle decided. The names are the specification's. */
#ifndef WR_CORE_OUTCOME_H
#define WR_CORE_OUTCOME_H

typedef enum wr_outcome {
    WR_STEP_DONE,
    WR_STEP_REFUSED,
    WR_STEP_PIN_LIMIT,
    WR_STEP_READY,
    WR_STEP_ALREADY_DONE,
    WR_STEP_JOINED,
    WR_STEP_IN_PROGRESS,
    WR_STEP_MUST_WAIT,
    WR_STEP_FINISHED,
    WR_STEP_SLEEP,
    WR_STEP_REAP,
    WR_STEP_ABANDONED /* of no step: a wait gave up, at a deadline or in a poisoned pool */
} wr_outcome;

#endif
