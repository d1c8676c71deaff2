/* A host's error path, and its slips with pins. */
#include "host.h"

/* A backend's look-ahead and other backends may well have the buffer pinned. */
void sim_move_stray_unpin(sim_host *host)
{
    const wr_buffer buffer = sim_below(&host->random, sim.shape.buffers);
    uint32_t held[SIM_MAX_BUFFERS] = {0};
    wr_status status = WR_OK;

    (void)sim_count_pins(host, held);
    if (held[buffer] == 0) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_unpin_buffer, host->backend, buffer);
        sim_expect(status, WR_ERR_STATE, "unpinning a buffer that the host has not pinned");
    }
}

static void check_ended(sim_stream *stream)
{
    wr_buffer buffer = WR_NO_BUFFER;

    if (stream->stream != NULL) {
        sim_expect(wr_stream_next(stream->stream, &buffer, NULL), WR_ERR_STATE,
                   "a stream after wr_release_all");
        sim_end_stream(stream);
    }
}

void sim_release_all(sim_host *host, wr_status expected)
{
    const sim_patience patience = host->transferring ? SIM_OUTLASTS_DEADLINE : SIM_NEVER_SLEEPS;
    wr_status status = WR_OK;

    host->pin_count = 0;
    host->claims = 0;
    host->locks = 0;
    host->in_batch = false;
    host->transferring = false;
    for (uint32_t i = 0; i < SIM_MAX_RANGES; i++) {
        host->ranges[i].read.count = 0;
    }
    SIM_CALL(host, patience, status =, wr_release_all, host->backend);
    if (!sim_gave_up(host, status)) {
        sim_expect(status, expected, "wr_release_all");
    }
    for (uint32_t i = 0; i < SIM_MAX_STREAMS; i++) {
        check_ended(&host->streams[i]);
    }
    sim_end_write_stream(host);
}

void sim_move_release_all(sim_host *host)
{
    sim_release_all(host, WR_OK);
}
