/* Reading the log back, and applying its changes again. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ledger.h"

typedef struct {
    record current;
    wr_log_position start; /* of `current` */
    wr_log_position end;
    int changes_left; /* of `current`, not yet given to the replay */
} log_reader;

/* What the replay keeps of a change between decoding it and applying it. */
typedef struct {
    change change;
    wr_log_position image; /* where the page's image is, if the change has one */
} pending_change;

size_t record_size(const record *logged)
{
    size_t size = offsetof(record, images);

    for (int i = 0; i < 2; i++) {
        if (logged->changes[i].has_image) {
            size += sizeof(page);
        }
    }
    return size;
}

uint64_t record_checksum(const record *logged, wr_log_position start)
{
    const uint64_t seed = mix(mix(0, engine.control.run), start);

    return checksum(seed, logged, record_size(logged));
}

/* Reads bytes that may wrap around the end of the log. Returns false if the file ends first. */
static bool read_log(wr_log_position position, void *bytes, size_t size)
{
    const uint64_t before_wrap = log_bytes_before_wrap(position);
    const size_t first = size < before_wrap ? size : (size_t)before_wrap;

    return read_log_file(log_offset(position), bytes, first) &&
           read_log_file(log_offset(position + first), (char *)bytes + first, size - first);
}

/* Returns false unless a whole record of this run starts there. */
static bool read_record(wr_log_position start, record *logged)
{
    const size_t head = offsetof(record, images);

    return read_log(start, logged, head) &&
           read_log(start + head, logged->images, record_size(logged) - head) &&
           logged->checksum == record_checksum(logged, start);
}

static wr_log_position round_up_to_block(wr_log_position position)
{
    return (position + BLOCK - 1) / BLOCK * BLOCK;
}

/* The next record follows at once, or after a flush's padding. A gap in the serials is the end. */
static bool read_next_record(log_reader *reader)
{
    const wr_log_position starts[] = {reader->end, round_up_to_block(reader->end)};

    for (int i = 0; i < 2; i++) {
        if (read_record(starts[i], &reader->current) &&
            reader->current.serial == engine.shared->last_serial + 1) {
            engine.shared->last_serial++;
            reader->start = starts[i];
            reader->end = starts[i] + record_size(&reader->current);
            reader->changes_left = 2;
            return true;
        }
    }
    return false;
}

/*
 * A crash can leave whole records beyond a torn one. But if one of them says that the log was
 * already durable past the gap, then the gap is later damage, and acknowledged transfers are lost.
 */
static void refuse_lost_records(wr_log_position end)
{
    const wr_log_position first = round_up_to_block(end);
    record later;

    for (wr_log_position start = first; start < first + 2ULL * LOG_BUFFER; start += BLOCK) {
        if (read_record(start, &later) && later.durable > first) {
            fail(1, "%s: the log is damaged at byte %" PRIu64 ", before acknowledged transfers",
                 options.folder, log_offset(end));
        }
    }
}

/* The replay takes one page at a time, so it is given each record's two changes in turn. */
static wr_next next_change(void *context, wr_replay_target *target, void *data)
{
    log_reader *reader = context;
    pending_change *pending = data;

    if (reader->changes_left == 0 && !read_next_record(reader)) {
        refuse_lost_records(reader->end);
        return WR_NEXT_END;
    }
    const change *changes = reader->current.changes;
    const int index = 2 - reader->changes_left;

    reader->changes_left--;
    pending->change = changes[index];
    pending->image = reader->start + offsetof(record, images);
    if (index == 1 && changes[0].has_image) {
        pending->image += sizeof(page);
    }
    target->block = pending->change.account / ACCOUNTS_PER_PAGE;
    target->image = pending->change.has_image;
    return WR_NEXT_BLOCK;
}

static wr_block blocks_on_disk(void *context, wr_file file)
{
    (void)context;
    return file_blocks(file);
}

/* The buffer comes pinned and locked, and is released here. */
static void apply_change(wr_backend *backend, wr_buffer buffer, const pending_change *pending)
{
    const change *logged = &pending->change;
    page *target = wr_buffer_page(backend, buffer);

    must(backend, wr_mark_dirty(backend, buffer, 0));
    if (logged->has_image && !read_log(pending->image, target, BLOCK)) {
        fail(1, "%s: the log has been cut short during recovery", options.folder);
    }
    target->balances[logged->account % ACCOUNTS_PER_PAGE] = logged->balance;
    target->changes = logged->page_changes;
    target->checksum = logged->page_checksum;
    must(backend, wr_unlock_buffer(backend, buffer));
    must(backend, wr_unpin_buffer(backend, buffer));
}

wr_replay_stats replay_log(wr_backend *backend)
{
    log_reader reader = {.end = engine.control.redo};
    const wr_replay_config config = {.size = sizeof config,
                                     .flags = options.no_prefetch ? WR_REPLAY_NO_PREFETCH : 0,
                                     .next_record = next_change,
                                     .file_blocks = blocks_on_disk,
                                     .context = &reader,
                                     .file = PAGES_FILE,
                                     .data_size = sizeof(pending_change)};
    wr_error error;
    const size_t size = wr_replay_size(&config, &error);

    if (size == 0) {
        fail_error(&error);
    }
    void *memory = private_memory(size);
    wr_replay *replay = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    void *pending = NULL;
    wr_status status = WR_OK;
    wr_replay_stats stats = {.size = sizeof stats};

    /* This is only advice, so it may fail. */
    (void)posix_fadvise(engine.log_reader, 0, 0, POSIX_FADV_SEQUENTIAL);
    must(backend, wr_replay_begin(backend, &config, memory, size, &replay));
    while ((status = wr_replay_next(replay, &buffer, &pending)) == WR_OK) {
        apply_change(backend, buffer, pending);
    }
    must(backend, status); /* WR_END is no error */
    wr_replay_statistics(replay, &stats);
    wr_replay_end(replay);
    free(memory);
    return stats;
}
