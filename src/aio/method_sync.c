#include "aio/method.h"

static int sync_open(wr_ring *ring, uint32_t depth)
{
    (void)ring;
    (void)depth;
    return 0;
}

static void sync_nothing(wr_ring *ring)
{
    (void)ring;
}

static uint32_t sync_submit(wr_ring *ring, wr_io_request *const *requests, uint32_t count)
{
    (void)ring;
    (void)requests;
    (void)count;
    return 0;
}

static bool sync_take(wr_ring *ring, wr_io_completion *completion)
{
    (void)ring;
    (void)completion;
    return false;
}

const wr_io_method *wr_sync_method(void)
{
    static const wr_io_method method = {sync_open, sync_nothing, sync_submit, sync_nothing,
                                        sync_take};

    return &method;
}
