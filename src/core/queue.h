/*
 * A stream's circular queue. From `head`, `named` slots hold blocks, and the first `pinned` of
 * those hold pins. Nothing else says which slots are pinned, so no stale copy can (B12).
 */
#ifndef WR_CORE_QUEUE_H
#define WR_CORE_QUEUE_H

#include <stdint.h>

typedef struct wr_queue {
    uint32_t capacity;
    uint32_t head;
    uint32_t named;
    uint32_t pinned;
} wr_queue;

/*@
  predicate sound_queue(wr_queue queue) =
      queue.head < queue.capacity && queue.pinned <= queue.named <= queue.capacity;
*/

/* Different offsets below the capacity get different slots. */
/*@
  requires in_queue: head < capacity && offset <= capacity;
  assigns \nothing;
  ensures wraps_once: \result ==
      (head + offset < capacity ? head + offset : head + offset - capacity);
*/
uint32_t wr_queue_slot(uint32_t head, uint32_t offset, uint32_t capacity);

/*@
  requires has_room: sound_queue(queue) && queue.named < queue.capacity;
  assigns \nothing;
  ensures sound: sound_queue(\result);
  ensures one_more: \result.named == queue.named + 1;
  ensures same_rest: \result.capacity == queue.capacity && \result.head == queue.head &&
      \result.pinned == queue.pinned;
*/
wr_queue wr_queue_name(wr_queue queue);

/*@
  requires has_unpinned: sound_queue(queue) && queue.pinned < queue.named;
  assigns \nothing;
  ensures sound: sound_queue(\result);
  ensures one_more: \result.pinned == queue.pinned + 1;
  ensures same_rest: \result.capacity == queue.capacity && \result.head == queue.head &&
      \result.named == queue.named;
*/
wr_queue wr_queue_pin(wr_queue queue);

/*@
  requires has_pinned: sound_queue(queue) && queue.pinned > 0;
  assigns \nothing;
  ensures sound: sound_queue(\result);
  ensures one_less: \result.pinned == queue.pinned - 1;
  ensures same_rest: \result.capacity == queue.capacity && \result.head == queue.head &&
      \result.named == queue.named;
*/
wr_queue wr_queue_unpin(wr_queue queue);

/*@
  requires not_empty: sound_queue(queue) && queue.named > 0;
  assigns \nothing;
  ensures sound: sound_queue(\result) && \result.capacity == queue.capacity;
  ensures one_less: \result.named == queue.named - 1 && \result.pinned == \max(queue.pinned - 1, 0);
  ensures next_is_first: \result.head == (queue.head + 1 < queue.capacity ? queue.head + 1 : 0);
*/
wr_queue wr_queue_pop(wr_queue queue);

#endif
