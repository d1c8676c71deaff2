#include "device.h"

#include <string.h>

test_device held_device;

static uint32_t hold(void *context, wr_io *const *ios, uint32_t count)
{
    (void)context;
    AT_LEAST(count, 1);
    held_device.calls++;
    uint32_t taken = 0;
    while (taken < count && held_device.count < held_device.room) {
        held_device.held[held_device.count++] = ios[taken++];
    }
    return taken;
}

void device_open(wr_pool_config config)
{
    held_device = (test_device){.room = DEVICE_ROOM};
    rig_hooks.submit = hold;
    config.method = WR_METHOD_HOST;
    rig_open(config);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
}

int64_t device_perform(const wr_io *io, int64_t outcome)
{
    int64_t whole = wr_perform_io(io);
    if (whole <= outcome) {
        return whole;
    }
    size_t spared = outcome > 0 ? (size_t)outcome : 0;
    for (uint32_t i = 0; io->op == WR_OP_READ && i < io->piece_count; i++) {
        size_t kept = io->pieces[i].iov_len < spared ? io->pieces[i].iov_len : spared;
        memset((char *)io->pieces[i].iov_base + kept, 0xEE, io->pieces[i].iov_len - kept);
        spared -= kept;
    }
    return outcome;
}

void device_finish(uint32_t index, int64_t outcome)
{
    CHECK(index < held_device.count);
    wr_io *io = held_device.held[index];
    for (held_device.count--; index < held_device.count; index++) {
        held_device.held[index] = held_device.held[index + 1];
    }
    wr_finish_io(io, device_perform(io, outcome));
}

void device_finish_all(void)
{
    while (held_device.count > 0) {
        device_finish(0, DEVICE_WHOLE);
    }
}
