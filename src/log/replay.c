/*
 * Replay that looks ahead: spec/Replay.tla. A window of decoded records feeds a read stream with
 * the blocks that are worth reading, and each other record finds its page when its turn comes.
 */
#include <stdalign.h>
#include <string.h>

#include "buffer/change.h"
#include "core/replay_filter.h"
#include "pool/guards.h"
#include "pool/sized.h"

enum {
    DEFAULT_REPLAY_WINDOW = 1024,
    CHAINS_PER_RECORD = 2
};

static const char REPLAYING[] = "replaying";

struct wr_replay {
    wr_backend *backend;
    wr_replay_config config;
    wr_stream *stream;
    uint64_t era;   /* see wr_check_not_ended */
    wr_next source; /* the callback's last answer */
    bool in_callback;
    bool failed;    /* the last wr_replay_next failed on the next record */
    wr_buffer held; /* the next record's pin, if its lock could not be had */

    /* The window is the records after `delivered`, up to `decoded`. */
    uint64_t delivered;
    uint64_t offered; /* the stream has been given every block to read up to here */
    uint64_t decoded;
    uint32_t capacity;
    wr_replay_entry *entries;
    uint64_t *chains; /* the newest record of each */
    char *data;

    uint64_t verdicts[WR_VERDICT_NONE + 1];
};

/* Where each part lies in the host's memory. */
typedef struct wr_replay_layout {
    uint64_t entries;
    uint64_t chains;
    uint64_t data;
    uint64_t stream;
    uint64_t size;
} wr_replay_layout;

static wr_replay_entry *replay_entry(const wr_replay *replay, uint64_t number)
{
    return &replay->entries[number % replay->capacity];
}

static void *replay_data(const wr_replay *replay, uint64_t number)
{
    const uint64_t stride = wr_aligned_for_any(replay->config.data_size);

    return stride == 0 ? NULL : replay->data + number % replay->capacity * stride;
}

/* Offer: the stream's callback. */
static wr_next offer_block(void *context, wr_file *file, wr_block *block, void *unused)
{
    wr_replay *replay = (wr_replay *)context;

    (void)unused;
    if (replay->offered < replay->delivered) {
        replay->offered = replay->delivered;
    }
    while (replay->offered < replay->decoded) {
        const wr_replay_entry *entry = replay_entry(replay, ++replay->offered);

        if (entry->verdict == WR_VERDICT_READ) {
            *file = entry->file;
            *block = entry->block;
            return WR_NEXT_BLOCK;
        }
    }
    return WR_NEXT_PAUSE;
}

static wr_stream_config replay_stream_config(const wr_replay_config *config, wr_replay *replay)
{
    wr_stream_config stream;

    memset(&stream, 0, sizeof stream);
    stream.size = sizeof stream;
    stream.next_block = offer_block;
    stream.context = replay;
    stream.max_look_ahead = config->max_look_ahead;
    stream.max_ios = config->max_ios;
    return stream;
}

static const char *replay_config_fault(const wr_replay_config *config)
{
    if (config->next_record == NULL) {
        return "the next_record callback is required";
    }
    if ((config->flags & ~WR_REPLAY_NO_PREFETCH) != 0) {
        return "a flag is unknown";
    }
    if (config->max_look_ahead > WR_MAX_LOOK_AHEAD) {
        return "max_look_ahead must be at most 65536";
    }
    return config->data_size > WR_MAX_DATA_SIZE ? "data_size must be at most 65536" : NULL;
}

static wr_status plan_replay(const wr_replay_config *given, wr_replay_config *config,
                             wr_replay_layout *layout, wr_error *error)
{
    const char *operation = "configuring a replay";
    const wr_status status =
        wr_sized_import(config, sizeof *config, WR_SIZE_THROUGH(wr_replay_config, max_ios), given,
                        operation, error);

    if (status != WR_OK) {
        return status;
    }
    if (replay_config_fault(config) != NULL) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation, replay_config_fault(config));
    }
    if (config->max_look_ahead == 0) {
        config->max_look_ahead = DEFAULT_REPLAY_WINDOW;
    }
    const wr_stream_config stream = replay_stream_config(config, NULL);
    const uint64_t stream_size = wr_stream_size(&stream, error);
    const uint64_t records = config->max_look_ahead;

    layout->entries = wr_aligned_for_any(sizeof(wr_replay));
    layout->chains = layout->entries + wr_aligned_for_any(records * sizeof(wr_replay_entry));
    layout->data =
        layout->chains + wr_aligned_for_any(records * CHAINS_PER_RECORD * sizeof(uint64_t));
    layout->stream = layout->data + records * wr_aligned_for_any(config->data_size);
    layout->size = layout->stream + stream_size;
    if (layout->size > PTRDIFF_MAX) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation, "it is larger than the address space");
    }
    return stream_size != 0 ? WR_OK : WR_ERR_ARGUMENT;
}

size_t wr_replay_size(const wr_replay_config *config, wr_error *error)
{
    wr_replay_config settled;
    wr_replay_layout layout = {0, 0, 0, 0, 0};

    return plan_replay(config, &settled, &layout, error) == WR_OK ? (size_t)layout.size : 0;
}

/* Beyond a quarter of the pool, a block that was found there would often be gone by its turn. */
static uint32_t replay_capacity(const wr_replay_config *config, uint32_t pool_blocks)
{
    if ((config->flags & WR_REPLAY_NO_PREFETCH) != 0 || pool_blocks < 4) {
        return 1;
    }
    return config->max_look_ahead < pool_blocks / 4 ? config->max_look_ahead : pool_blocks / 4;
}

wr_status wr_replay_begin(wr_backend *backend, const wr_replay_config *config, void *memory,
                          size_t memory_size, wr_replay **replay)
{
    wr_replay_config settled;
    wr_replay_layout layout = {0, 0, 0, 0, 0};
    wr_status status = plan_replay(config, &settled, &layout, &backend->error);
    wr_replay *fresh = (wr_replay *)memory;

    *replay = NULL;
    if (status != WR_OK) {
        return status;
    }
    if (memory == NULL || (uintptr_t)memory % alignof(max_align_t) != 0 ||
        memory_size < layout.size) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, "beginning a replay",
                       "its memory is NULL, misaligned, or smaller than wr_replay_size asks for");
    }
    memset(memory, 0, layout.data);
    fresh->backend = backend;
    fresh->era = backend->era;
    fresh->config = settled;
    fresh->source = WR_NEXT_BLOCK;
    fresh->held = WR_NO_BUFFER;
    fresh->capacity = replay_capacity(&settled, backend->blocks);
    fresh->entries = (wr_replay_entry *)((char *)memory + layout.entries);
    fresh->chains = (uint64_t *)((char *)memory + layout.chains);
    fresh->data = (char *)memory + layout.data;
    const wr_stream_config stream = replay_stream_config(&settled, fresh);

    status = wr_stream_begin(backend, &stream, (char *)memory + layout.stream,
                             layout.size - layout.stream, &fresh->stream);
    if (status == WR_OK) {
        wr_store32(&backend->pool->had_replay, 1, WR_RELAXED);
        *replay = fresh;
    }
    return status;
}

/* The pin also counts as a use, which keeps the page for its turn. */
static bool is_in_pool(wr_backend *backend, wr_file file, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;

    return wr_pin_if_present(backend, file, block, &buffer) == WR_OK &&
           wr_unpin_buffer(backend, buffer) == WR_OK;
}

/* Chains the newest record, and gives its verdict. */
static wr_verdict judge_record(wr_replay *replay, wr_replay_entry *entry)
{
    const wr_replay_config *config = &replay->config;
    const uint64_t hash = (entry->block + ((uint64_t)entry->file << 40)) * 0x9E3779B97F4A7C15U;
    uint64_t *chain = &replay->chains[(hash >> 32) * replay->capacity * CHAINS_PER_RECORD >> 32];
    const bool repeated = wr_replay_find(replay->entries, replay->capacity, replay->delivered,
                                         *chain, entry->file, entry->block) != 0;
    const bool exists = config->file_blocks == NULL ||
                        entry->block < config->file_blocks(config->context, entry->file);
    const bool in_doubt =
        wr_replay_verdict(exists, entry->image, repeated, false) == WR_VERDICT_READ;

    entry->earlier = *chain;
    *chain = replay->decoded;
    return wr_replay_verdict(exists, entry->image, repeated,
                             in_doubt && is_in_pool(replay->backend, entry->file, entry->block));
}

static void decode_record(wr_replay *replay)
{
    const wr_replay_config *config = &replay->config;
    wr_replay_target target = {WR_NO_BLOCK, config->file, false, {0}};

    wr_aio_submit_staged(&replay->backend->aio);
    replay->source =
        config->next_record(config->context, &target, replay_data(replay, replay->decoded + 1));
    if (replay->source != WR_NEXT_BLOCK) {
        return;
    }
    wr_replay_entry *entry = replay_entry(replay, ++replay->decoded);
    const bool looks = (config->flags & WR_REPLAY_NO_PREFETCH) == 0 && target.block != WR_NO_BLOCK;

    entry->block = target.block;
    entry->file = target.file;
    entry->image = target.image;
    wr_aio_submit_staged(&replay->backend->aio);
    entry->verdict = looks ? judge_record(replay, entry) : WR_VERDICT_NONE;
    replay->verdicts[entry->verdict]++;
}

/* A quarter of the window at a time, so that the stream has many reads to submit together. */
static void fill_replay_window(wr_replay *replay)
{
    if (replay->source != WR_NEXT_BLOCK ||
        replay->decoded - replay->delivered > 3 * (uint64_t)replay->capacity / 4) {
        return;
    }
    replay->in_callback = true;
    while (replay->source == WR_NEXT_BLOCK &&
           replay->decoded - replay->delivered < replay->capacity) {
        decode_record(replay);
    }
    replay->in_callback = false;
    wr_stream_resume(replay->stream);
}

static wr_status lock_replayed_page(wr_replay *replay, const wr_replay_entry *entry,
                                    wr_buffer *buffer)
{
    wr_status status = WR_OK;

    if (entry->image) {
        return wr_offer_new_buffer(replay->backend, entry->file, entry->block, buffer);
    }
    if (replay->held == WR_NO_BUFFER) {
        wr_buffer pinned = WR_NO_BUFFER;

        status = entry->verdict == WR_VERDICT_READ
                     ? wr_stream_next(replay->stream, &pinned, NULL)
                     : wr_read_buffer(replay->backend, entry->file, entry->block, &pinned);
        replay->held = status == WR_OK ? pinned : WR_NO_BUFFER;
    }
    if (status == WR_OK) {
        status = wr_lock_buffer(replay->backend, replay->held, WR_LOCK_EXCLUSIVE);
    }
    if (status == WR_OK) {
        *buffer = replay->held;
        replay->held = WR_NO_BUFFER;
    }
    return status;
}

wr_status wr_replay_next(wr_replay *replay, wr_buffer *buffer, void **data)
{
    *buffer = WR_NO_BUFFER;
    if (wr_check_not_ended(replay->backend, replay->era, REPLAYING) != WR_OK) {
        return WR_ERR_STATE;
    }
    if (replay->in_callback) {
        return wr_fail(&replay->backend->error, WR_ERR_STATE, REPLAYING,
                       "the call comes from that replay's own callback");
    }
    fill_replay_window(replay);
    if (wr_check_not_ended(replay->backend, replay->era, REPLAYING) != WR_OK) {
        return WR_ERR_STATE;
    }
    if (replay->delivered == replay->decoded) {
        return replay->source == WR_NEXT_PAUSE ? WR_PAUSED : WR_END;
    }
    const wr_replay_entry *entry = replay_entry(replay, replay->delivered + 1);
    const wr_status status =
        entry->block != WR_NO_BLOCK ? lock_replayed_page(replay, entry, buffer) : WR_OK;

    if (data != NULL) {
        *data = replay_data(replay, replay->delivered + 1);
    }
    replay->failed = status != WR_OK && status != WR_ERR_STATE;
    replay->delivered += status == WR_OK;
    return status;
}

static void drop_held_page(wr_replay *replay)
{
    if (replay->held != WR_NO_BUFFER && replay->era == replay->backend->era) {
        (void)wr_unpin_buffer(replay->backend, replay->held);
        replay->held = WR_NO_BUFFER;
    }
}

wr_status wr_replay_skip(wr_replay *replay)
{
    if (!replay->failed || replay->in_callback) {
        return wr_fail(&replay->backend->error, WR_ERR_STATE, "skipping a record",
                       "the replay has not just failed on one");
    }
    if (replay->held == WR_NO_BUFFER &&
        replay_entry(replay, replay->delivered + 1)->verdict == WR_VERDICT_READ) {
        const wr_status status = wr_stream_skip(replay->stream);

        if (status != WR_OK) {
            return status;
        }
    }
    drop_held_page(replay);
    replay->failed = false;
    replay->delivered++;
    return WR_OK;
}

void wr_replay_resume(wr_replay *replay)
{
    if (replay->source == WR_NEXT_PAUSE) {
        replay->source = WR_NEXT_BLOCK;
    }
}

void wr_replay_statistics(const wr_replay *replay, wr_replay_stats *stats)
{
    const uint64_t *count = replay->verdicts;
    const wr_replay_stats ours = {sizeof ours,
                                  0,
                                  count[WR_VERDICT_READ],
                                  count[WR_VERDICT_NEW],
                                  count[WR_VERDICT_IMAGE],
                                  count[WR_VERDICT_REPEAT],
                                  count[WR_VERDICT_PRESENT]};

    wr_sized_export(stats, &ours, sizeof ours, WR_SIZE_THROUGH(wr_replay_stats, skipped_present));
}

void wr_replay_end(wr_replay *replay)
{
    drop_held_page(replay);
    wr_stream_end(replay->stream);
    replay->era = WR_ENDED;
}
