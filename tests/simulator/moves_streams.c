/* Moves on read streams. */
#include <string.h>

#include "host.h"

enum {
    ASCENDING,
    DESCENDING,
    STUTTERING,
    SCATTERED,
    PATTERNS
};

static sim_wish *named(sim_stream *stream, uint32_t serial)
{
    return &stream->named[serial % SIM_MAX_LOOK_AHEAD];
}

static sim_wish next_wish(sim_stream *stream)
{
    sim_random *random = &stream->host->random;
    const sim_wish last = *named(stream, stream->named_count - 1);
    const uint32_t blocks = sim.shape.file_blocks + sim_has(SIM_FILE_END);

    if (sim_has(SIM_MISUSE) && sim_one_in(random, 64)) {
        return sim_wish_for(sim_no_file(), 0);
    }
    if (stream->named_count == 0 || last.file >= sim.shape.files || stream->pattern == SCATTERED ||
        sim_one_in(random, 16)) {
        return sim_any_wish(stream->host);
    }
    const uint32_t stride = stream->pattern == DESCENDING   ? blocks - 1
                            : stream->pattern == STUTTERING ? sim_below(random, 2)
                                                            : 1;

    return sim_wish_for(last.file, (last.block + stride) % blocks);
}

/* A callback may use its backend, but not its own stream. */
static void reenter(void *context)
{
    sim_stream *stream = context;
    sim_host *host = stream->host;
    wr_buffer buffer = 0;

    if (sim_one_in(&host->random, 4)) {
        sim_expect(wr_stream_next(stream->stream, &buffer, NULL), WR_ERR_STATE,
                   "wr_stream_next in its own callback");
        sim_expect(wr_stream_skip(stream->stream), WR_ERR_STATE,
                   "wr_stream_skip in its own callback");
    } else if (sim_has(SIM_RANGES)) {
        sim_move_range(host);
    } else {
        sim_move_look(host);
    }
}

static wr_next name_block(void *context, wr_file *file, wr_block *block, void *data)
{
    sim_stream *stream = context;
    sim_random *random = &stream->host->random;

    sim_monitor_callback("a stream's callback");
    SIM_REQUIRE(stream->answer == WR_NEXT_BLOCK && *file == stream->config.file &&
                    stream->named_count - stream->taken_count < stream->config.max_look_ahead,
                SIM_WRONG_ANSWER, "a stream's callback runs when it should not");
    if (sim_has(SIM_REENTRY) && sim_one_in(random, 8)) {
        sim_monitor_reenter(reenter, stream);
    }
    if (stream->blocks_left == 0 || sim_one_in(random, 24)) {
        stream->answer = stream->blocks_left == 0 ? WR_NEXT_END : WR_NEXT_PAUSE;
        return stream->answer;
    }
    const sim_wish wish = next_wish(stream);

    *file = wish.file;
    *block = wish.block;
    if (stream->config.data_size > 0) {
        memset(data, (int)(stream->named_count & 0xFF), stream->config.data_size);
    }
    *named(stream, stream->named_count++) = wish;
    stream->blocks_left--;
    return WR_NEXT_BLOCK;
}

static void start_afresh(sim_stream *stream)
{
    sim_random *random = &stream->host->random;

    stream->answer = WR_NEXT_BLOCK;
    stream->blocks_left = sim_below(random, 3 * sim.shape.file_blocks + 2);
    stream->pattern = sim_below(random, PATTERNS);
    stream->taken_count = stream->named_count;
    memset(stream->io_calls, 0, sizeof stream->io_calls);
    stream->failed = false;
}

static void begin_stream(sim_host *host, sim_stream *stream)
{
    static _Alignas(max_align_t) char memories[SIM_MAX_BACKENDS][SIM_MAX_STREAMS][SIM_STREAM_BYTES];
    static const uint32_t modes[] = {0, 0, WR_STREAM_NO_MERGE, WR_STREAM_WAIT_ON_BUSY};
    char *memory = memories[host->actor][stream - host->streams];
    sim_random *random = &host->random;
    wr_status status = WR_OK;

    *stream = (sim_stream){.host = host};
    stream->config = (wr_stream_config){
        .size = sizeof stream->config, .next_block = name_block, .context = stream};
    stream->config.flags = modes[sim_below(random, 4)];
    stream->config.file = sim_below(random, sim.shape.files);
    stream->config.data_size = sim_below(random, 3) * 9;
    stream->config.max_look_ahead =
        sim_one_in(random, 2) ? SIM_MAX_LOOK_AHEAD : sim_between(random, 1, 5);
    stream->config.max_ios = sim_below(random, sim.shape.depth + 1);
    if (sim_has(SIM_BUFFER_RINGS) && sim_one_in(random, 2)) {
        stream->config.ring = sim_ring_of(host);
    }
    const size_t size = wr_stream_size(&stream->config, NULL);

    SIM_REQUIRE(size > 0 && size <= SIM_STREAM_BYTES, SIM_WRONG_ANSWER, "a stream needs %zu bytes",
                size);
    memset(memory, SIM_JUNK, size);
    start_afresh(stream);
    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_stream_begin, host->backend, &stream->config,
             memory, size, &stream->stream);
    sim_expect(status, WR_OK, "wr_stream_begin");
}

void sim_end_stream(sim_stream *stream)
{
    if (stream->stream != NULL) {
        SIM_CALL(stream->host, SIM_NEVER_SLEEPS, (void), wr_stream_end, stream->stream);
        stream->stream = NULL;
    }
}

static void check_data(const sim_stream *stream, const unsigned char *data)
{
    for (uint32_t i = 0; i < stream->config.data_size; i++) {
        SIM_REQUIRE((uintptr_t)data % _Alignof(max_align_t) == 0 &&
                        data[i] == (stream->taken_count & 0xFF),
                    SIM_WRONG_ANSWER, "a stream delivers another block's user data");
    }
}

static bool is_queued(sim_stream *stream, sim_wish wish)
{
    for (uint32_t i = stream->taken_count; i < stream->named_count; i++) {
        if (named(stream, i)->file == wish.file && named(stream, i)->block == wish.block) {
            return true;
        }
    }
    return false;
}

static void accept_block(sim_host *host, sim_stream *stream, wr_buffer buffer)
{
    sim_pin pin = sim_accept_pin(*named(stream, stream->taken_count++), buffer);

    SIM_REQUIRE(sim_outdated_since(buffer) >= sim_call_of(host->actor)->began, SIM_WRONG_PAGE,
                "a stream delivers buffer %u, which was outdated in its look-ahead", buffer);
    /* Of a block that is asked for twice, either may count as the read. */
    pin.io_call = is_queued(stream, pin.wish) ? 0 : stream->io_calls[buffer];
    stream->io_calls[buffer] = 0;
    sim_accept_delivery(host, &pin);
    if (host->pin_count < host->pin_limit && sim_one_in(&host->random, 4)) {
        (void)sim_keep_pin(host, pin);
    } else {
        sim_release_pin(host, &pin);
    }
}

/* Returns whether there may be more to take. */
static bool take_block(sim_host *host, sim_stream *stream)
{
    wr_buffer buffer = 0;
    void *data = NULL;
    wr_status status = WR_OK;

    for (uint32_t i = stream->taken_count; i < stream->named_count; i++) {
        named(stream, i)->oldest = sim_wish_for(named(stream, i)->file, 0).oldest;
    }
    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_stream_next, stream->stream, &buffer, &data);
    const sim_wish wish = *named(stream, stream->taken_count);

    SIM_REQUIRE(status == WR_OK || buffer == WR_NO_BUFFER, SIM_WRONG_ANSWER,
                "wr_stream_next delivers nothing, and names a buffer");
    if (host->claims > 0) {
        sim_expect(status, WR_ERR_STATE, "wr_stream_next under a claim");
        return false;
    }
    if (stream->taken_count == stream->named_count) {
        SIM_REQUIRE(stream->answer != WR_NEXT_BLOCK, SIM_WRONG_ANSWER, "a stream stops early");
        sim_expect(status, stream->answer == WR_NEXT_END ? WR_END : WR_PAUSED, "an empty stream");
        return false;
    }
    check_data(stream, data);
    sim_check_no_retry(host);
    for (uint64_t left = sim_call_of(host->actor)->published; left != 0; left &= left - 1) {
        stream->io_calls[__builtin_ctzll(left)] = sim_call_of(host->actor)->number;
    }
    stream->failed = status != WR_OK;
    if (wish.file >= sim.shape.files) {
        sim_expect(status, WR_ERR_ARGUMENT, "a stream over no file");
    } else if (status == WR_OK) {
        accept_block(host, stream, buffer);
    } else {
        sim_check_error(host, status, wish, 1);
    }
    return status == WR_OK;
}

static void skip_block(sim_host *host, sim_stream *stream)
{
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_NEVER_SLEEPS, status =, wr_stream_skip, stream->stream);
    sim_expect(status, stream->failed ? WR_OK : WR_ERR_STATE, "wr_stream_skip");
    stream->taken_count += stream->failed;
    memset(stream->io_calls, 0, sizeof stream->io_calls);
    stream->failed = false;
}

static void reset_stream(sim_host *host, sim_stream *stream)
{
    SIM_CALL(host, SIM_NEVER_SLEEPS, (void), wr_stream_reset, stream->stream);
    start_afresh(stream);
}

void sim_move_stream(sim_host *host)
{
    sim_stream *stream = &host->streams[sim_one_in(&host->random, 4)];

    if (stream->stream == NULL) {
        begin_stream(host, stream);
    }
    const bool drained =
        stream->answer == WR_NEXT_END && stream->taken_count == stream->named_count;
    const uint32_t choice = sim_below(&host->random, drained ? 4 : 16);

    if (choice == 0) {
        sim_end_stream(stream);
    } else if (choice == 1) {
        reset_stream(host, stream);
    } else if (choice == 3 || (stream->answer == WR_NEXT_PAUSE && choice >= 8)) {
        SIM_CALL(host, SIM_NEVER_SLEEPS, (void), wr_stream_resume, stream->stream);
        stream->answer = stream->answer == WR_NEXT_PAUSE ? WR_NEXT_BLOCK : stream->answer;
    } else if (choice == 4 || (stream->failed && choice >= 8)) {
        skip_block(host, stream);
    } else {
        uint32_t wanted = sim_between(&host->random, 1, sim.shape.file_blocks);

        while (wanted > 0 && take_block(host, stream)) {
            wanted--;
        }
        /* The read that was given up on still counts against the stream's limit. */
        if (host->timed_out && sim_one_in(&host->random, 2)) {
            reset_stream(host, stream);
            (void)take_block(host, stream);
        }
    }
}
