/* The hosts' hooks, other than locate and submit. */
#include <errno.h>

#include "host.h"
#include "kernel.h"
#include "log_file.h"
#include "scheduler.h"
#include "versions.h"

static int verify(void *context, wr_file file, wr_block block, void *page, uint32_t length)
{
    const bool rejected = sim_injects(SIM_FAILED_IO);

    (void)context;
    sim_system_call(SIM_HOST_WORK, NULL);
    SIM_REQUIRE(length > 0 && length <= SIM_BLOCK_SIZE, SIM_UNVERIFIED,
                "a page of %u bytes is to be verified", length);
    sim_monitor_verified(page, file, block, rejected);
    if (rejected) {
        sim_note_fault((sim_fault){WR_ERR_CORRUPT, EBADMSG, file, block});
    }
    return rejected ? EBADMSG : 0;
}

static void before_write(void *context, wr_file file, wr_block block, void *page)
{
    (void)context;
    sim_system_call(SIM_HOST_WORK, NULL);
    sim_monitor_callback("the before_write hook");
    sim_check_outgoing(page, file, block);
    sim_monitor_prepared(page, file, block);
}

/* Others flush the log too, and not as far as any page needs. */
static wr_log_position durable_log(void *context)
{
    (void)context;
    if (sim_has(SIM_OWN_LOG)) {
        return wr_log_durable(sim.log);
    }
    if (sim_durable_log() < sim_log_end() && sim_one_in(&sim.faults, 8)) {
        sim_flush_log(sim_durable_log() + 1);
    }
    return sim_durable_log();
}

static bool write_log(sim_host *host)
{
    static char records[SIM_BLOCK_SIZE];
    wr_transfer *transfer = &host->log_write;

    *transfer = (wr_transfer){.op = WR_OP_DURABLE_WRITE,
                              .fd = SIM_HOOK_FD,
                              .offset = sim_scratch_offset(host->actor, SIM_HOOK_FD),
                              .memory = records,
                              .length = sizeof records};
    return wr_start_transfer(host->backend, transfer) == WR_OK &&
           wr_wait_transfer(host->backend, transfer) == WR_OK;
}

static bool make_durable(sim_host *host, wr_log_position position)
{
    if (sim_has(SIM_OWN_LOG)) {
        return sim_judge_log(host, wr_log_flush(sim.log, host->backend, position));
    }
    return sim_has(SIM_TRANSFERS) ? write_log(host) : !sim_injects(SIM_FAILED_IO);
}

static int flush_log(void *context, wr_backend *backend, wr_log_position position)
{
    const wr_log_position end = sim_has(SIM_OWN_LOG) ? sim_log_appended() : sim_log_end();
    sim_host *host = context;

    SIM_REQUIRE(backend == host->backend && position <= end, SIM_WRONG_ANSWER,
                "the log is to be flushed beyond its end, or through another backend");
    sim_monitor_begin_flush();
    sim_system_call(SIM_HOST_WORK, NULL);
    const bool good = make_durable(host, position);

    sim_monitor_end_flush();
    if (!good) {
        sim_note_fault((sim_fault){WR_ERR_LOG, EROFS, WR_NO_FILE, WR_NO_BLOCK});
        return EROFS;
    }
    sim_flush_log((uint32_t)position);
    return 0;
}

static void close_descriptors(void *context)
{
    const sim_host *host = context;

    sim_monitor_callback("the close_descriptors hook");
    for (wr_file file = 0; file < sim.shape.files; file++) {
        sim_close_file(host->actor, file);
    }
}

static int64_t perform(void *context, const wr_io *io)
{
    (void)context;
    return wr_perform_io(io);
}

static bool has_perform_hook(const sim_host *host)
{
    return host->actor % 2 == 1 &&
           (sim.shape.method != WR_METHOD_IO_URING || sim_has(SIM_RINGLESS));
}

wr_hooks sim_hooks_of(sim_host *host)
{
    return (wr_hooks){.size = sizeof(wr_hooks),
                      .context = host,
                      .locate = sim_locate,
                      .verify = sim_has(SIM_VERIFY) ? verify : NULL,
                      .before_write = before_write,
                      .durable_log = sim_has(SIM_LOG) ? durable_log : NULL,
                      .flush_log = sim_has(SIM_LOG) ? flush_log : NULL,
                      .submit = sim.shape.method == WR_METHOD_HOST ? sim_submit_hook : NULL,
                      .close_descriptors = host->actor != 1 ? close_descriptors : NULL,
                      .perform = has_perform_hook(host) ? perform : NULL};
}
