/* `ledger check`: recover, and then add up every page. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"

typedef struct {
    uint64_t balances; /* unsigned, so that adding up cannot overflow */
    uint64_t changes;
} totals;

static wr_next next_page(void *context, wr_file *file, wr_block *block, void *data)
{
    wr_block *next = context;

    (void)file;
    (void)data;
    *block = (*next)++;
    return *block < engine.pages ? WR_NEXT_BLOCK : WR_NEXT_END;
}

/* If some pages cannot be read, it reports every one of them and then ends the process. */
static totals add_up_pages(wr_backend *backend)
{
    wr_block next = 0;
    const wr_stream_config config = {
        .size = sizeof config, .next_block = next_page, .context = &next, .file = PAGES_FILE};
    wr_error error;
    const size_t size = wr_stream_size(&config, &error);

    if (size == 0) {
        fail_error(&error);
    }
    void *memory = private_memory(size);
    wr_stream *stream = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = WR_OK;
    totals sum = {0};
    bool all_read = true;

    must(backend, wr_stream_begin(backend, &config, memory, size, &stream));
    while ((status = wr_stream_next(stream, &buffer, NULL)) != WR_END) {
        if (status != WR_OK) {
            print_error(wr_last_error(backend));
            must(backend, wr_stream_skip(stream));
            all_read = false;
            continue;
        }
        const page *stored = wr_buffer_page(backend, buffer);

        for (int i = 0; i < ACCOUNTS_PER_PAGE; i++) {
            sum.balances += (uint64_t)stored->balances[i];
        }
        sum.changes += stored->changes;
        must(backend, wr_unpin_buffer(backend, buffer));
    }
    wr_stream_end(stream);
    free(memory);
    if (!all_read) {
        _exit(1);
    }
    return sum;
}

void check_ledger(void)
{
    wr_backend *backend = open_ledger(false, 1);
    const uint64_t expected_total = engine.control.accounts * OPENING_BALANCE;
    const uint64_t checkpointed_serial = engine.control.serial;
    const double started_at = monotonic_seconds();
    const wr_replay_stats stats = replay_log(backend);
    const double replayed_at = monotonic_seconds();

    begin_run(backend, 0);
    const double checkpointed_at = monotonic_seconds();
    const uint64_t last_serial = engine.control.serial;
    const totals sum = add_up_pages(backend);

    printf("{\"total\": %" PRId64, (int64_t)sum.balances);
    printf(", \"expected_total\": %" PRIu64, expected_total);
    printf(", \"last_serial\": %" PRIu64, last_serial);
    printf(", \"replayed\": %" PRIu64, last_serial - checkpointed_serial);
    printf(", \"recovery_seconds\": %f", replayed_at - started_at);
    printf(", \"checkpoint_seconds\": %f", checkpointed_at - replayed_at);
    printf(", \"prefetched\": %" PRIu64, stats.prefetched);
    printf(", \"skipped_present\": %" PRIu64, stats.skipped_present);
    printf(", \"skipped_repeat\": %" PRIu64, stats.skipped_repeat);
    printf(", \"skipped_new\": %" PRIu64, stats.skipped_new);
    printf(", \"skipped_image\": %" PRIu64, stats.skipped_image);
    printf(", \"method\": \"%s\"}\n", wr_method_name(wr_pool_method(engine.pool)));
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fail_errno("printing");
    }
    if (sum.balances != expected_total || sum.changes != 2 * last_serial) {
        fail(1, "%s: the pages do not hold exactly the logged transfers", options.folder);
    }
    close_ledger(backend);
}
