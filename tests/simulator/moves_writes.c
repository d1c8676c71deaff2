/* Moves that write pages out: singly, in streams, ahead of the clock and in checkpoints. */
#include <string.h>

#include "host.h"
#include "kernel.h"

enum {
    WRITE_STREAM_BYTES = 128 * 1024,
    MORE_THAN_A_WINDOW = 260
};

/* Says whether the call has succeeded. It must have had a reason not to. */
static bool judge_write(sim_host *host, wr_status status)
{
    if (host->claims > 0 || host->locks > 0) {
        sim_expect(status, WR_ERR_STATE, "a write under a claim or a lock");
    } else if (status != WR_OK) {
        sim_check_cause(host, status);
    }
    return status == WR_OK;
}

static void mostly_hold_nothing(sim_host *host)
{
    if (!sim_one_in(&host->random, 8)) {
        sim_end_claims(host);
        sim_end_locks(host);
    }
}

static uint32_t version_in(const sim_pin *pin)
{
    return sim_is_outdated(pin->buffer) ? 0 : sim_latest_version(pin->wish.file, pin->wish.block);
}

static wr_write_config any_config(sim_host *host)
{
    static const uint32_t pacings[] = {0, 1, 2, UINT32_MAX};
    wr_write_config config = {.size = sizeof config};

    config.max_ios = sim_below(&host->random, sim.shape.depth + 1);
    config.write_back_after = pacings[sim_below(&host->random, 4)];
    return config;
}

void sim_move_write(sim_host *host)
{
    wr_status status = WR_OK;

    mostly_hold_nothing(host);
    const sim_pin *pin = sim_any_valid_pin(host);

    if (pin != NULL) {
        const uint32_t version = version_in(pin);

        SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_write_buffer, host->backend, pin->buffer);
        if (judge_write(host, status)) {
            sim_check_written(pin->wish.file, pin->wish.block, version, "wr_write_buffer");
        }
    }
}

void sim_move_clean(sim_host *host)
{
    const uint32_t frames = sim_below(&host->random, 2 * sim.shape.buffers + 1);
    uint32_t found = UINT32_MAX;
    wr_status status = WR_OK;

    mostly_hold_nothing(host);
    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_clean_ahead, host->backend, frames, &found);
    (void)judge_write(host, status);
    SIM_REQUIRE(found <= frames && found <= sim.shape.buffers, SIM_WRONG_ANSWER,
                "the cleaner finds %u pages in %u frames", found, frames);
}

void sim_move_checkpoint(sim_host *host)
{
    const wr_write_config config = any_config(host);
    wr_status status = WR_OK;

    mostly_hold_nothing(host);
    const sim_promise promise = sim_promise_everything();
    const uint64_t began = sim.steps;

    /* Traces check what this promises. Here it only has to end, and to leave checkpoints right. */
    if (sim_one_in(&host->random, 4)) {
        wr_log_position oldest = 0;

        SIM_CALL(host, SIM_OUTLASTS_DEADLINE, status =, wr_oldest_needed, host->backend, UINT64_MAX,
                 &oldest);
        (void)(status == WR_BUSY || judge_write(host, status));
        return;
    }
    SIM_CALL(host, SIM_OUTLASTS_DEADLINE, status =, wr_checkpoint, host->backend, &config);
    if (judge_write(host, status)) {
        sim_check_checkpoint(&promise, began);
    }
}

/* ---- Write streams ---- */

static void begin_write_stream(sim_host *host)
{
    static _Alignas(max_align_t) char memories[SIM_MAX_BACKENDS][WRITE_STREAM_BYTES];
    const wr_write_config config = any_config(host);
    wr_status status = WR_OK;

    SIM_REQUIRE(wr_write_stream_size() <= WRITE_STREAM_BYTES, SIM_MISDIRECTED,
                "a write stream needs %zu bytes", wr_write_stream_size());
    memset(&host->added, 0, sizeof host->added);
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_write_stream_begin, host->backend, &config,
             memories[host->actor], wr_write_stream_size(), &host->write_stream);
    sim_expect(status, WR_OK, "wr_write_stream_begin");
}

void sim_end_write_stream(sim_host *host)
{
    if (host->write_stream != NULL) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, (void), wr_write_stream_end, host->write_stream);
        host->write_stream = NULL;
    }
}

/* A page that fails is dropped, but one whose wait was cut short is not. */
static bool judge_stream(sim_host *host, wr_status status)
{
    const wr_error *error = wr_last_error(host->backend);

    if (judge_write(host, status)) {
        return true;
    }
    if (status != WR_ERR_STATE && status != WR_ERR_TIMEOUT && status != WR_ERR_POISONED) {
        SIM_REQUIRE(error->file < sim.shape.files && error->block < sim.shape.file_blocks,
                    SIM_WRONG_ERROR, "a write stream's error names no page");
        host->added.versions[error->file][error->block] = 0;
    }
    return false;
}

/* Only a full window starts before the stream is finished, and is left to whoever wants it. */
static void add_page(sim_host *host, const sim_pin *pin)
{
    const bool fills_window = !sim.options.small && sim_one_in(&host->random, 64);
    wr_status status = WR_OK;

    for (uint32_t left = fills_window ? MORE_THAN_A_WINDOW : 1; left > 0; left--) {
        const uint32_t version = version_in(pin);

        SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_write_stream_add, host->write_stream,
                 pin->buffer);
        if (!judge_stream(host, status)) {
            return;
        }
        if (version != 0) {
            host->added.versions[pin->wish.file][pin->wish.block] = version;
        }
    }
}

static void finish_write_stream(sim_host *host)
{
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_write_stream_finish, host->write_stream);
    if (!judge_stream(host, status)) {
        return;
    }
    for (wr_file file = 0; file < sim.shape.files; file++) {
        for (wr_block block = 0; block < sim.shape.file_blocks; block++) {
            sim_check_written(file, block, host->added.versions[file][block], "a write stream");
        }
    }
}

void sim_move_write_stream(sim_host *host)
{
    const uint32_t choice = sim_below(&host->random, 8);

    mostly_hold_nothing(host);
    if (host->write_stream == NULL) {
        begin_write_stream(host);
    }
    const sim_pin *pin = sim_any_valid_pin(host);

    if (pin != NULL) {
        add_page(host, pin);
    }
    if (choice == 0) {
        sim_end_write_stream(host);
    } else if (choice < 4) {
        finish_write_stream(host);
    }
}
