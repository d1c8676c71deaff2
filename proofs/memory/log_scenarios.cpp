/* Scenarios of the write-ahead log. A record is one block, and its ring holds two. */
#include "host.hpp"
#include "log/access.h"

namespace
{

wr_log *logs[2];

void make_log_words(unsigned index)
{
    wr_log *log = reinterpret_cast<wr_log *>(checked().logs[index]);

    make_word(&log->lock);
    make_word(&log->durable);
    make_word(&log->probed);
    for (wr_atomic64 &counter : log->counters) {
        make_inert_word(&counter);
    }
}

void create_log(unsigned index)
{
    const wr_log_config config = {sizeof config, LOG_FILE + index, 0,
                                  BLOCK_SIZE,    2 * BLOCK_SIZE,   2};

    REQUIRE(wr_log_create(pool, &config, checked().logs[index], sizeof checked().logs[index],
                          &logs[index], nullptr) == WR_OK,
            "a log fits its region");
}

uint32_t stamp_block(void * /*context*/, void *record, wr_log_position start)
{
    static_cast<page *>(record)->block = static_cast<uint32_t>(FILE_BLOCKS + start / BLOCK_SIZE);
    return BLOCK_SIZE;
}

void commit(wr_log *log, wr_backend *backend)
{
    page record = {0, 1, {}, 1};
    wr_log_position end = 0;

    REQUIRE(wr_log_append(log, backend, &record, sizeof record, stamp_block, nullptr, &end) ==
                    WR_OK &&
                wr_log_flush(log, backend, end) == WR_OK,
            "a record is committed");
    for (uint32_t block = FILE_BLOCKS; block <= record.block; block++) {
        REQUIRE(disk.durable[block] != 0, "a commit comes after every record up to its own");
    }
}

void create_first_log()
{
    make_log_words(0);
    make_log_words(1);
    create_log(0);
}

/* ---- log ---- */

template <unsigned count> void commit_records(wr_backend *&backend)
{
    for (unsigned i = 0; i < count; i++) {
        commit(logs[0], backend);
    }
}

/* ---- log-durable: host 1 goes by the pool's record, as one without the log's hooks does ---- */

void create_watched_log()
{
    create_first_log();
    make_word(&pool->log_durable);
}

void compare_positions(wr_backend *& /*backend*/)
{
    const wr_log_position durable = wr_log_durable(logs[0]);

    REQUIRE(wr_load64(&pool->log_durable, WR_RELAXED) >= durable,
            "the pool knows of every flush that a host has seen done");
}

/* ---- log-reuse ---- */

void create_first_of_two_logs()
{
    create_first_log();
    make_word(&pool->logs);
}

void commit_and_destroy(wr_backend *&backend)
{
    commit(logs[0], backend);
    REQUIRE(wr_log_destroy(logs[0], backend) == WR_OK, "an unused log can be destroyed");
}

void create_and_commit(wr_backend *&backend)
{
    create_log(1);
    commit(logs[1], backend);
}

} // namespace

/* clang-format off */
const scenario log_scenarios[] = {
    /* name, buffers, slots, depth, kernel, prepare, hosts, conclude */
    {"log",       1, 2, 1, RING, create_first_log, {commit_records<2>, commit_records<1>}, nullptr},
    {"log-durable", 1, 2, 1, RING, create_watched_log,
                    {commit_records<1>, compare_positions}, nullptr},
    {"log-reuse", 1, 2, 1, RING, create_first_of_two_logs,
                  {commit_and_destroy, create_and_commit}, nullptr},
    {},
};
/* clang-format on */
