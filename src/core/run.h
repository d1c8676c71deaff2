/* The decisions in reading a run of blocks: where it ends, and what a join carries. */
#ifndef WR_CORE_RUN_H
#define WR_CORE_RUN_H

#include <stdbool.h>
#include <stdint.h>

#include "core/outcome.h"

/* A run being claimed from its start. While it is open, buffer number `claimed` is tried next. */
typedef struct wr_claiming {
    uint32_t claimed;
    uint32_t limit;
    bool open;
} wr_claiming;

/*@
  requires not_empty: pinned >= 1 && contiguous >= 1;
  assigns \nothing;
  ensures from_the_first: \result.claimed == 0 && \result.open;
  ensures within_both: \result.limit == \min(pinned, contiguous);
*/
wr_claiming wr_claiming_begin(uint32_t pinned, uint64_t contiguous);

/* It closes only at its limit or at a buffer that cannot be had, so it is the longest run (B17). */
/*@
  requires has_a_next: run.open && run.claimed < run.limit;
  assigns \nothing;
  ensures same_limit: \result.limit == run.limit;
  ensures advances: outcome == WR_STEP_READY ==>
      \result.claimed == run.claimed + 1 && (\result.open <==> \result.claimed < run.limit);
  ensures stops: outcome != WR_STEP_READY ==> \result.claimed == run.claimed && !\result.open;
*/
wr_claiming wr_claiming_after(wr_claiming run, wr_outcome outcome);

/* A caller's reference is always overwritten: with the live one, or with none (B19). */
/*@
  assigns \nothing;
  ensures live: outcome == WR_STEP_JOINED ==> \result == published;
  ensures none: outcome != WR_STEP_JOINED ==> \result == 0;
*/
uint64_t wr_joined_ref(wr_outcome outcome, uint64_t published);

/* A page in a list of those to read or to write. */
typedef struct wr_page_item {
    uint64_t block;
    uint32_t file;
    uint32_t buffer;
    uint32_t note; /* the list owner's: a slot of a stream's queue, or how far a write has got */
} wr_page_item;

/*@
  predicate follows(wr_page_item *pages, integer i) =
      pages[i].file == pages[0].file && pages[i].block == pages[0].block + i;
*/

/* How many leading pages one IO can cover. */
/*@
  requires not_empty: count >= 1 && contiguous >= 1;
  requires readable: \valid_read(pages + (0 .. count - 1));
  assigns \nothing;
  ensures in_range: 1 <= \result <= count && \result <= contiguous;
  ensures consecutive: \forall integer i; 0 <= i < \result ==> follows(pages, i);
  ensures longest: \result == count || \result == contiguous || !follows(pages, \result);
*/
uint32_t wr_consecutive_pages(const wr_page_item *pages, uint32_t count, uint64_t contiguous);

#endif
