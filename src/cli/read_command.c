#include "read_command.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#include "complain.h"
#include "mapped_pool.h"
#include "page_sink.h"
#include "team.h"

enum {
    INPUT_FILE = 0
};

typedef struct {
    const read_options *options;
    const common_options *common;
    data_file file;
    block_list list;
    page_sink sink;
} read_job;

typedef struct {
    const block_list *list;
    uint64_t position;
} list_cursor;

static wr_next next_block(void *context, wr_file *file, wr_block *block, void *data)
{
    (void)file;
    (void)data;
    list_cursor *cursor = context;
    if (cursor->position == cursor->list->count) {
        return WR_NEXT_END;
    }
    *block = block_list_at(cursor->list, cursor->position++);
    return WR_NEXT_BLOCK;
}

static void fail_pass(const read_job *job, const team_pass *pass)
{
    if (team_fail(pass->team)) {
        data_file_complain(&job->file, wr_last_error(pass->backend));
    }
}

static void consume(read_job *job, team_pass *pass, wr_stream *stream)
{
    wr_backend *backend = pass->backend;
    bool writing = pass->leader && pass->last_pass && job->options->out != NULL;
    while (!team_has_failed(pass->team)) {
        wr_buffer buffer = WR_NO_BUFFER;
        wr_status status = wr_stream_next(stream, &buffer, NULL);
        if (status == WR_ERR_POOL_FULL) { /* the pins are other threads', which will drop them */
            (void)sched_yield();
            continue;
        }
        if (status != WR_OK) {
            if (status != WR_END) {
                fail_pass(job, pass);
            }
            return;
        }
        const void *page = wr_buffer_page(backend, buffer);
        (void)*(const volatile char *)page;
        if (writing && !page_sink_write(&job->sink, page, wr_buffer_length(backend, buffer))) {
            team_fail(pass->team);
        }
        if (wr_unpin_buffer(backend, buffer) != WR_OK) {
            fail_pass(job, pass);
        }
        pass->delivered++;
    }
}

static void read_pass(void *context, team_pass *pass)
{
    read_job *job = context;
    list_cursor cursor = {.list = &job->list};
    wr_stream_config config = {
        .size = sizeof config,
        .flags = (job->options->wait_on_busy ? WR_STREAM_WAIT_ON_BUSY : 0) |
                 (job->options->no_merge ? WR_STREAM_NO_MERGE : 0),
        .next_block = next_block,
        .context = &cursor,
        .file = INPUT_FILE,
    };
    size_t size = wr_stream_size(&config, NULL);
    void *memory = malloc(size);
    wr_stream *stream = NULL;
    if (memory == NULL) {
        if (team_fail(pass->team)) {
            complain_errno(ENOMEM, "cannot open a stream on %s", job->file.path);
        }
    } else if (wr_stream_begin(pass->backend, &config, memory, size, &stream) != WR_OK) {
        fail_pass(job, pass);
    } else {
        consume(job, pass, stream);
        wr_stream_end(stream);
    }
    free(memory);
}

static void empty_pool(void *context, team_pass *pass)
{
    if (wr_invalidate_file(pass->backend, INPUT_FILE) != WR_OK) {
        fail_pass(context, pass);
    }
}

static void print_summary(const read_job *job, wr_method method, const team_result *result)
{
    FILE *to = job->sink.is_stdout ? stderr : stdout;
    if (job->common->json) {
        (void)fprintf(to,
                      "{\"seconds\": %.9f, \"method\": \"%s\", \"blocks\": %" PRIu64
                      ", \"hits\": %" PRIu64 ", \"joins\": %" PRIu64 ", \"blocks_read\": %" PRIu64
                      ", \"ios\": %" PRIu64 "}\n",
                      result->seconds, wr_method_name(method), result->blocks, result->hits,
                      result->joins, result->blocks_read, result->ios);
        return;
    }
    (void)fprintf(to, "%" PRIu64 " block%s in %.3f ms with %s", result->blocks,
                  result->blocks == 1 ? "" : "s", result->seconds * 1e3, wr_method_name(method));
    if (job->options->repeat > 1) {
        (void)fprintf(to, " (median of %u passes)", job->options->repeat);
    }
    (void)fprintf(
        to, "\n%" PRIu64 " hit, %" PRIu64 " joined, %" PRIu64 " read in %" PRIu64 " IO%s\n",
        result->hits, result->joins, result->blocks_read, result->ios, result->ios == 1 ? "" : "s");
}

/* The output is opened last, so that no fault in the set-up costs the user its old contents. */
static bool read_through(read_job *job, wr_pool *pool)
{
    const read_options *options = job->options;
    if (options->out != NULL && !page_sink_open(&job->sink, options->out, &job->file, &job->list)) {
        return false;
    }
    team_job work = {
        .pool = pool,
        .hooks = data_file_hooks(&job->file),
        .backends = job->common->backends,
        .untimed_passes = options->repeat > 0 ? 1 : 0,
        .timed_passes = options->repeat > 0 ? options->repeat : 1,
        .context = job,
        .run_pass = read_pass,
        .between_passes = options->hot ? NULL : empty_pool,
    };
    team_result result = {0};
    bool ok = team_run(&work, &result);
    if (options->out != NULL) {
        ok = page_sink_close(&job->sink, ok);
    }
    if (ok) {
        print_summary(job, wr_pool_method(pool), &result);
    }
    return ok;
}

bool read_command(const read_options *options, const common_options *common)
{
    read_job job = {.options = options, .common = common};
    if (!data_file_open(&job.file, options->file, common)) {
        return false;
    }
    mapped_pool mapped;
    bool ok = block_list_load(&job.list, options->list, &job.file) &&
              mapped_pool_create(&mapped, common, job.file.blocks, job.list.count);
    if (ok) {
        ok = read_through(&job, mapped.pool);
        ok = mapped_pool_destroy(&mapped) && ok;
    }
    block_list_free(&job.list);
    data_file_close(&job.file);
    return ok;
}
