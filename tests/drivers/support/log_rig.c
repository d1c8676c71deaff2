#include "log_rig.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

wr_log *the_log;

wr_status try_create_log(wr_log_config config, wr_log **log, wr_error *error)
{
    config.size = sizeof config;
    config.file = config.file != 0 ? config.file : LOG_FILE;
    size_t size = wr_log_size(rig.pool, &config, error);
    void *region = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(region != MAP_FAILED);
    memset(region, 0xA5, size);
    return wr_log_create(rig.pool, &config, region, size, log, error);
}

void create_log(wr_log_config config)
{
    file_create(&rig.files[LOG_FILE], BLOCK, 2);
    reopen_file(LOG_FILE);
    reopen_file(0);
    OK(try_create_log(config, &the_log, NULL));
}

static wr_log_position durable_hook(void *context)
{
    (void)context;
    return wr_log_durable(the_log);
}

static int flush_hook(void *context, wr_backend *backend, wr_log_position position)
{
    (void)context;
    return wr_log_flush(the_log, backend, position) == WR_OK ? 0 : EIO;
}

void use_log_hooks(void)
{
    rig_hooks.durable_log = durable_hook;
    rig_hooks.flush_log = flush_hook;
}

wr_log_stats log_stats(void)
{
    wr_log_stats found = {.size = sizeof found};
    wr_log_statistics(the_log, &found);
    return found;
}

uint8_t log_byte_at(wr_log_position position)
{
    return (uint8_t)(1 + position % 251);
}

uint32_t fill_record(void *length, void *record, wr_log_position start)
{
    for (uint32_t i = 0; i < *(uint32_t *)length; i++) {
        ((uint8_t *)record)[i] = log_byte_at(start + i);
    }
    return *(uint32_t *)length;
}

wr_status try_append(wr_backend *backend, uint32_t length, wr_log_position *end)
{
    uint8_t record[5 * BLOCK];
    return wr_log_append(the_log, backend, record, length, fill_record, &length, end);
}

wr_log_position append(wr_backend *backend, uint32_t length)
{
    wr_log_position end = 0;
    OK(try_append(backend, length, &end));
    return end;
}

void start_flush(wr_backend *backend, wr_log_position position)
{
    FAILS(backend, wr_log_flush(the_log, backend, position), WR_ERR_TIMEOUT);
}
