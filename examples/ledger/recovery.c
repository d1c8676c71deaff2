/* Reading the log back, and redoing it. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "ledger.h"

typedef struct {
    record last;
    wr_log_position start, end; /* of `last` */
    int changes_left;
} log_reader;

/* What replay keeps of a change until its turn. */
typedef struct {
    change change;
    wr_log_position image;
} redo;

size_t record_size(const record *logged)
{
    const size_t images = (logged->changes[0].has_image != 0) + (logged->changes[1].has_image != 0);

    return offsetof(record, images) + images * sizeof(page);
}

uint64_t record_checksum(const record *logged, wr_log_position start)
{
    return checksum(mix(mix(0, engine.control.run), start), logged, record_size(logged));
}

/* False if the file ends first. */
static bool read_log(wr_log_position position, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        uint64_t contiguous = 0;
        const off_t offset = (off_t)log_offset(position + done, &contiguous);
        const size_t wanted = size - done < contiguous ? size - done : contiguous;
        const int64_t got = must_work(
            pread(engine.log_reader, (char *)bytes + done, wanted, offset), "reading the log");

        if (got == 0) {
            return false;
        }
        done += (size_t)got;
    }
    return true;
}

static bool read_record(wr_log_position start, record *logged)
{
    const size_t head = offsetof(record, images);

    return read_log(start, logged, head) &&
           read_log(start + head, logged->images, record_size(logged) - head) &&
           logged->checksum == record_checksum(logged, start);
}

static wr_log_position next_block_start(wr_log_position position)
{
    return (position + BLOCK - 1) / BLOCK * BLOCK;
}

/* The next record follows at once, or after a flush's padding. A gap in the serials is the end. */
static bool advance(log_reader *reader)
{
    const wr_log_position starts[] = {reader->end, next_block_start(reader->end)};

    for (int i = 0; i < 2; i++) {
        if (read_record(starts[i], &reader->last) &&
            reader->last.serial == engine.shared->serial + 1) {
            engine.shared->serial++;
            reader->start = starts[i];
            reader->end = starts[i] + record_size(&reader->last);
            reader->changes_left = 2;
            return true;
        }
    }
    return false;
}

/* A crash can leave later flushes beyond a torn one, but none that saw the torn one durable. */
static void refuse_lost_records(wr_log_position end)
{
    const wr_log_position first = next_block_start(end);
    record later;
    uint64_t contiguous = 0;

    for (wr_log_position start = first; start < first + 2ULL * LOG_BUFFER; start += BLOCK) {
        if (read_record(start, &later) && later.durable > first) {
            fail(1, "%s: the log is damaged at byte %" PRIu64 ", before acknowledged transfers",
                 options.folder, log_offset(end, &contiguous));
        }
    }
}

static wr_next next_change(void *context, wr_replay_target *target, void *data)
{
    log_reader *reader = context;

    if (reader->changes_left == 0 && !advance(reader)) {
        refuse_lost_records(reader->end);
        return WR_NEXT_END;
    }
    const int side = 2 - reader->changes_left--;
    const change *changes = reader->last.changes;
    const size_t image = side == 1 && changes[0].has_image;

    *(redo *)data = (redo){changes[side], reader->start + offsetof(record, images) + image * BLOCK};
    target->block = changes[side].account / ACCOUNTS_PER_PAGE;
    target->image = changes[side].has_image;
    return WR_NEXT_BLOCK;
}

static wr_block pages_on_disk(void *context, wr_file file)
{
    (void)context;
    return (wr_block)must_work(lseek(engine.files[file], 0, SEEK_END), "pages") / BLOCK;
}

wr_replay_stats replay_log(wr_backend *backend)
{
    log_reader reader = {.end = engine.control.redo};
    const wr_replay_config config = {.size = sizeof config,
                                     .flags = options.no_prefetch ? WR_REPLAY_NO_PREFETCH : 0,
                                     .next_record = next_change,
                                     .file_blocks = pages_on_disk,
                                     .context = &reader,
                                     .file = PAGES_FILE,
                                     .data_size = sizeof(redo)};
    const size_t size = wr_replay_size(&config, NULL);
    wr_replay_stats stats = {.size = sizeof stats};
    wr_replay *replay = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    void *data = NULL;

    (void)posix_fadvise(engine.log_reader, 0, 0, POSIX_FADV_SEQUENTIAL);
    must(backend, wr_replay_begin(backend, &config, shared_memory(size), size, &replay));
    while (must(backend, wr_replay_next(replay, &buffer, &data)) == WR_OK) {
        const redo *next = data;
        page *target = wr_buffer_page(backend, buffer);

        must(backend, wr_mark_dirty(backend, buffer, 0));
        if (next->change.has_image && !read_log(next->image, target, BLOCK)) {
            fail(1, "%s: the log has been cut short during recovery", options.folder);
        }
        target->balances[next->change.account % ACCOUNTS_PER_PAGE] = next->change.balance;
        target->changes = next->change.page_changes;
        target->checksum = next->change.page_checksum;
        must(backend, wr_unlock_buffer(backend, buffer));
        must(backend, wr_unpin_buffer(backend, buffer));
    }
    wr_replay_statistics(replay, &stats);
    wr_replay_end(replay);
    return stats;
}
