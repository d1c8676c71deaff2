/*
 * The one rule for what is tried again. An attempt in the background is a hint: what it left undone
 * is done inline, where an error is the caller's own. The exception is a flush, which is a sync or
 * a durable write. The kernel reports a lost write to one flush only, so a second proves nothing.
 */
#ifndef WR_CORE_RETRY_H
#define WR_CORE_RETRY_H

#include <errno.h>
#include <stdbool.h>

typedef enum wr_attempt {
    WR_ATTEMPT_WHOLE,
    WR_ATTEMPT_UNFINISHED, /* nothing is lost, and it may be tried again */
    WR_ATTEMPT_REFUSED,    /* a flush that this descriptor cannot do */
    WR_ATTEMPT_LOSS        /* a flush whose error may be that of any earlier write to the file */
} wr_attempt;

/*@
  // io_uring answers the first and the last when it has no thread, or the submitter's has ended.
  predicate never_tried(integer error) =
      error == ECANCELED || error == EAGAIN || error == EINTR || error == EFAULT;

  predicate wrong_request(integer error) =
      error == EBADF || error == EINVAL || error == EFBIG || error == ESPIPE;
*/

/*@
  assigns \nothing;
  ensures whole: \result == WR_ATTEMPT_WHOLE <==> error == 0 && whole;
  ensures refused: \result == WR_ATTEMPT_REFUSED <==> flushes && wrong_request(error);
  ensures loss: \result == WR_ATTEMPT_LOSS <==>
      flushes && error != 0 && !never_tried(error) && !wrong_request(error);
  ensures named: WR_ATTEMPT_WHOLE <= \result <= WR_ATTEMPT_LOSS;
*/
wr_attempt wr_judge_attempt(bool flushes, bool whole, int error);

#endif
