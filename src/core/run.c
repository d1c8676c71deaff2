#include "core/run.h"

wr_claiming wr_claiming_begin(uint32_t pinned, uint64_t contiguous)
{
    const wr_claiming run = {0, contiguous < pinned ? (uint32_t)contiguous : pinned, true};

    return run;
}

wr_claiming wr_claiming_after(wr_claiming run, wr_outcome outcome)
{
    wr_claiming next = {run.claimed, run.limit, false};

    if (outcome == WR_STEP_READY) {
        next.claimed++;
        next.open = next.claimed < next.limit;
    }
    return next;
}

uint64_t wr_joined_ref(wr_outcome outcome, uint64_t published)
{
    return outcome == WR_STEP_JOINED ? published : 0;
}

uint32_t wr_consecutive_pages(const wr_page_item *pages, uint32_t count, uint64_t contiguous)
{
    uint32_t length = 1;

    /*@
      loop invariant in_range: 1 <= length <= count && length <= contiguous;
      loop invariant so_far: \forall integer i; 0 <= i < length ==> follows(pages, i);
      loop assigns length;
      loop variant count - length;
    */
    while (length < count && length < contiguous && pages[length].file == pages[0].file &&
           pages[length].block > pages[0].block && pages[length].block - pages[0].block == length) {
        length++;
    }
    return length;
}
