#include "core/queue.h"

uint32_t wr_queue_slot(uint32_t head, uint32_t offset, uint32_t capacity)
{
    return offset < capacity - head ? head + offset : offset - (capacity - head);
}

wr_queue wr_queue_name(wr_queue queue)
{
    const wr_queue next = {queue.capacity, queue.head, queue.named + 1, queue.pinned};

    return next;
}

wr_queue wr_queue_pin(wr_queue queue)
{
    const wr_queue next = {queue.capacity, queue.head, queue.named, queue.pinned + 1};

    return next;
}

wr_queue wr_queue_unpin(wr_queue queue)
{
    const wr_queue next = {queue.capacity, queue.head, queue.named, queue.pinned - 1};

    return next;
}

wr_queue wr_queue_pop(wr_queue queue)
{
    const wr_queue next = {queue.capacity, wr_queue_slot(queue.head, 1, queue.capacity),
                           queue.named - 1, queue.pinned > 0 ? queue.pinned - 1 : 0};

    return next;
}
