/* Moves on the library's own log, which every backend writes through one description. */
#include "host.h"
#include "log_file.h"

enum {
    LONGEST_RECORD = SIM_BLOCK_SIZE
};

void sim_create_log(sim_random *random)
{
    static _Alignas(WR_REGION_ALIGNMENT) char
        region[WR_REGION_ALIGNMENT + SIM_MOST_LOG_SECTORS * SIM_BLOCK_SIZE];
    wr_log_config config = {.size = sizeof config, .file = sim_log_file()};

    config.buffer_size = sim_between(random, 2, SIM_MOST_LOG_SECTORS) * SIM_BLOCK_SIZE;
    config.max_flushes = sim_below(random, 4);
    SIM_REQUIRE(wr_log_size(sim.pool, &config, NULL) <= sizeof region, SIM_MISDIRECTED,
                "the log needs more memory");
    sim_expect(wr_log_create(sim.pool, &config, region, sizeof region, &sim.log, NULL), WR_OK,
               "wr_log_create");
}

void sim_destroy_log(sim_host *host)
{
    wr_status status = WR_ERR_TIMEOUT;

    while (status == WR_ERR_TIMEOUT) {
        SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_log_destroy, sim.log, host->backend);
        if (sim_gave_up(host, status)) {
            sim_set_deadline(host, WR_NO_DEADLINE);
        }
    }
    if (sim_judge_log(host, status) && !sim_was_told()) {
        sim_check_acknowledged(sim_log_appended());
    }
}

/* A write that was cancelled, interrupted or short is no reason. */
bool sim_judge_log(sim_host *host, wr_status status)
{
    if (status == WR_ERR_LOG) {
        SIM_REQUIRE(sim_flush_has_failed(SIM_LOG_INODE), SIM_WRONG_ERROR,
                    "the log has failed for good, and none of its writes has");
        sim_note_told();
    } else if (status != WR_OK) {
        sim_check_cause(host, status);
    }
    return status == WR_OK;
}

static uint32_t stamp(void *context, void *record, wr_log_position start)
{
    const uint32_t *length = context;

    sim_fill_record(record, start, *length);
    return *length;
}

wr_log_position sim_append_record(sim_host *host)
{
    uint32_t length = sim_between(&host->random, 1, LONGEST_RECORD);
    char record[LONGEST_RECORD];
    wr_log_position end = 0;
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_log_append, sim.log, host->backend, record,
             LONGEST_RECORD, stamp, &length, &end);
    return sim_judge_log(host, status) ? end : 0;
}

void sim_move_commit(sim_host *host)
{
    const wr_log_position end =
        sim_one_in(&host->random, 4) ? sim_log_appended() : sim_append_record(host);
    wr_status status = WR_OK;

    if (sim_one_in(&host->random, 4)) {
        return;
    }
    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_log_flush, sim.log, host->backend, end);
    if (sim_judge_log(host, status)) {
        sim_check_acknowledged(end);
    }
}
