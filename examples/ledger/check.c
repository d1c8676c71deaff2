/* `ledger check`: recover, and then add up every page. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "ledger.h"

static wr_next next_page(void *context, wr_file *file, wr_block *block, void *data)
{
    wr_block *next = context;

    (void)file, (void)data;
    *block = (*next)++;
    return *block < engine.pages ? WR_NEXT_BLOCK : WR_NEXT_END;
}

/* Reports every page that cannot be read, and then fails. */
static void add_up(wr_backend *backend, uint64_t *total, uint64_t *changes)
{
    wr_block next = 0;
    const wr_stream_config config = {
        .size = sizeof config, .next_block = next_page, .context = &next, .file = PAGES_FILE};
    const size_t size = wr_stream_size(&config, NULL);
    wr_stream *stream = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    bool whole = true;

    must(backend, wr_stream_begin(backend, &config, shared_memory(size), size, &stream));
    for (wr_block block = 0; block < engine.pages; block++) {
        if (wr_stream_next(stream, &buffer, NULL) != WR_OK) {
            report(wr_last_error(backend));
            must(backend, wr_stream_skip(stream));
            whole = false;
            continue;
        }
        const page *read = wr_buffer_page(backend, buffer);

        for (int i = 0; i < ACCOUNTS_PER_PAGE; i++) {
            *total += (uint64_t)read->balances[i];
        }
        *changes += read->changes;
        must(backend, wr_unpin_buffer(backend, buffer));
    }
    wr_stream_end(stream);
    if (!whole) {
        _exit(1);
    }
}

void check_ledger(void)
{
    wr_backend *backend = open_ledger(false, 1);
    const uint64_t expected = engine.control.accounts * OPENING_BALANCE;
    const uint64_t checkpointed = engine.control.serial;
    uint64_t total = 0, changes = 0;
    const double start = now();
    const wr_replay_stats stats = replay_log(backend);
    const double replayed = now();

    begin_run(backend, 0);
    const double recovered = now();
    const uint64_t last = engine.control.serial;

    add_up(backend, &total, &changes);
    must_work(dprintf(STDOUT_FILENO,
                      "{\"total\": %" PRId64 ", \"expected_total\": %" PRIu64
                      ", \"last_serial\": %" PRIu64 ", \"replayed\": %" PRIu64
                      ", \"recovery_seconds\": %f, \"checkpoint_seconds\": %f"
                      ", \"prefetched\": %" PRIu64 ", \"skipped_present\": %" PRIu64
                      ", \"skipped_repeat\": %" PRIu64 ", \"skipped_new\": %" PRIu64
                      ", \"skipped_image\": %" PRIu64 ", \"method\": \"%s\"}\n",
                      (int64_t)total, expected, last, last - checkpointed, replayed - start,
                      recovered - replayed, stats.prefetched, stats.skipped_present,
                      stats.skipped_repeat, stats.skipped_new, stats.skipped_image,
                      wr_method_name(wr_pool_method(engine.pool))),
              "printing");
    if (total != expected || changes != 2 * last) {
        fail(1, "%s: the pages do not hold exactly the logged transfers", options.folder);
    }
    close_ledger(backend);
}
