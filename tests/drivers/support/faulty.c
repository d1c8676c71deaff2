#include "faulty.h"

atomic_int next_flush_error;
atomic_int next_write_error;

static int64_t fail_on_request(void *context, const wr_io *io)
{
    (void)context;
    int error = 0;
    if (io->op == WR_OP_SYNC || io->op == WR_OP_DURABLE_WRITE) {
        error = atomic_exchange(&next_flush_error, 0);
    } else if (io->op == WR_OP_WRITE) {
        error = atomic_exchange(&next_write_error, 0);
    }
    return error != 0 ? -error : wr_perform_io(io);
}

void open_faulty(void)
{
    rig_hooks.perform = fail_on_request;
    RIG_OPEN(.blocks = 4);
    add_file(0);
    add_file(1);
}
