#include "log_file.h"

#include <inttypes.h>

#include "page_cache.h"

/* Only the last few sectors are kept. Each has its number, plus one, for its version. */
enum {
    SECTORS_KEPT = 4 * SIM_MOST_LOG_SECTORS,
    BYTES_KEPT = SECTORS_KEPT * SIM_BLOCK_SIZE
};

static char expected[BYTES_KEPT];
static wr_log_position appended;
static wr_log_position on_disk;
static wr_log_position acknowledged;

void sim_log_file_reset(void)
{
    appended = 0;
    on_disk = 0;
    acknowledged = 0;
}

void sim_fill_record(char *record, wr_log_position start, uint32_t length)
{
    SIM_REQUIRE(start >= appended && start - appended < SIM_BLOCK_SIZE && start >= acknowledged,
                SIM_WRONG_ANSWER, "a record begins at %" PRIu64 ", and the last ended at %" PRIu64,
                start, appended);
    for (; appended < start; appended++) {
        expected[appended % BYTES_KEPT] = 0;
    }
    for (uint32_t i = 0; i < length; i++, appended++) {
        record[i] = (char)(appended % 127 + 1);
        expected[appended % BYTES_KEPT] = record[i];
    }
}

wr_log_position sim_log_appended(void)
{
    return appended;
}

void sim_write_log(const char *memory, wr_log_position position, uint64_t good)
{
    SIM_REQUIRE(position >= acknowledged, SIM_STRAY_WRITE,
                "the log is written at %" PRIu64 ", which it has acknowledged", position);
    for (wr_log_position at = position; at < position + good; at++) {
        const uint64_t sector = at / SIM_BLOCK_SIZE;

        SIM_REQUIRE(memory[at - position] == (at < appended ? expected[at % BYTES_KEPT] : 0),
                    SIM_UNSTABLE_PAGE, "byte %" PRIu64 " of the log is not what was appended", at);
        if ((at + 1) % SIM_BLOCK_SIZE == 0) {
            sim_store_page(SIM_LOG_INODE, sector % SECTORS_KEPT, (uint32_t)sector + 1);
        }
    }
}

uint64_t sim_log_pages(wr_log_position position, uint64_t bytes)
{
    uint64_t pages = 0;

    for (uint64_t sector = position / SIM_BLOCK_SIZE; sector * SIM_BLOCK_SIZE < position + bytes;
         sector++) {
        pages |= 1ULL << sector % SECTORS_KEPT;
    }
    return pages;
}

bool sim_log_is_on_disk(wr_log_position position)
{
    for (uint64_t sector = on_disk / SIM_BLOCK_SIZE;
         sim_page_on_disk(SIM_LOG_INODE, sector % SECTORS_KEPT) == sector + 1; sector++) {
        on_disk += SIM_BLOCK_SIZE;
    }
    return position <= on_disk;
}

void sim_check_acknowledged(wr_log_position position)
{
    SIM_REQUIRE(sim_log_is_on_disk(position), SIM_LOST_COMMIT,
                "the log is called durable up to %" PRIu64 ", and the disk has %" PRIu64 " bytes",
                position, on_disk);
    acknowledged = position > acknowledged ? position : acknowledged;
}
