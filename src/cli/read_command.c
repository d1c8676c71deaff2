#include "read_command.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#include "complain.h"
#include "mapped_pool.h"
#include "page_sink.h"
#include "sequential.h"
#include "summary.h"

typedef struct {
    const read_options *options;
    data_file file;
    block_list list;
    page_sink sink;
    const wr_pool *pool;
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

static void consume(read_job *job, team_pass *pass, wr_stream *stream)
{
    wr_backend *backend = pass->backend;
    bool writing = pass->member == 0 && pass->last_pass && job->options->out != NULL;
    while (!team_has_failed(pass->team)) {
        wr_buffer buffer = WR_NO_BUFFER;
        wr_status status = wr_stream_next(stream, &buffer, NULL);
        if (status == WR_ERR_POOL_FULL) { /* the pins are other backends', which will drop them */
            (void)sched_yield();
            continue;
        }
        if (status != WR_OK) {
            if (status != WR_END) {
                data_file_fail(&job->file, pass);
            }
            return;
        }
        const void *page = wr_buffer_page(backend, buffer);
        (void)*(const volatile char *)page;
        wr_block block = block_list_at(&job->list, pass->delivered);
        if (data_file_page_is_whole(&job->file, pass, buffer, block) && writing &&
            !page_sink_write(&job->sink, page, wr_buffer_length(backend, buffer))) {
            team_fail(pass->team);
        }
        if (wr_unpin_buffer(backend, buffer) != WR_OK) {
            data_file_fail(&job->file, pass);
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
                 (job->options->no_merge ? WR_STREAM_NO_MERGE : 0) |
                 (job->options->no_batch_probe ? WR_STREAM_NO_BATCH_PROBE : 0),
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
        data_file_fail(&job->file, pass);
    } else {
        consume(job, pass, stream);
        wr_stream_end(stream);
    }
    free(memory);
}

/* The output is opened last, so that no fault in the set-up costs the user its old contents. */
static void prepare_pass(void *context, team_pass *pass)
{
    read_job *job = context;
    const char *out = job->options->out;
    if (pass->first_pass) {
        if (out != NULL && !page_sink_open(&job->sink, out, &job->file, &job->list, job->pool)) {
            team_fail(pass->team);
        }
    } else if (!job->options->hot && wr_invalidate_file(pass->backend, INPUT_FILE) != WR_OK) {
        data_file_fail(&job->file, pass);
    }
}

static bool read_through(read_job *job, const cli_options *options, wr_pool *pool, summary *report)
{
    uint32_t repeat = options->read.repeat;
    team_job work = {
        .pool = pool,
        .hooks = data_file_hooks(&job->file),
        .backends = options->common.backends,
        .processes = options->common.processes,
        .untimed_passes = repeat > 0 ? 1 : 0,
        .timed_passes = repeat > 0 ? repeat : 1,
        .context = job,
        .run_pass = read_pass,
        .before_pass = prepare_pass,
    };
    job->pool = pool;
    summary_note_method(report, pool);
    bool ok = team_run(&work, &report->totals);
    report->stdout_has_pages = job->sink.is_stdout;
    return page_sink_close(&job->sink, ok);
}

/* Blocks are read in any order, and more than once, which a pipe does not allow. */
static bool give_blocks(data_file *file)
{
    if (file->sized) {
        return true;
    }
    return S_ISREG(file->identity.st_mode)
               ? sequential_snapshot(file)
               : complain("cannot read %s: not a regular file or a block device; make a file of it "
                          "with 'waitref copy'",
                          file->path);
}

static uint64_t most_reads(const read_job *job)
{
    uint64_t distinct = job->list.count < job->file.blocks ? job->list.count : job->file.blocks;
    return job->options->hot ? distinct : distinct * (job->options->repeat + 1);
}

bool read_command(const cli_options *options)
{
    read_job job = {.options = &options->read};
    if (!data_file_open(&job.file, options->paths[0], &options->common)) {
        return false;
    }
    mapped_pool mapped;
    summary report = {0};
    bool ok = give_blocks(&job.file) && block_list_load(&job.list, options->read.list, &job.file) &&
              mapped_pool_create(&mapped, &options->common, job.file.blocks, most_reads(&job));
    if (ok) {
        ok = data_file_suits(&job.file, mapped.pool) &&
             read_through(&job, options, mapped.pool, &report);
        ok = mapped_pool_destroy(&mapped, ok);
    }
    if (ok) {
        summary_print(&report, options, &job.file.identity,
                      options->read.out != NULL ? &job.sink.identity : NULL);
    }
    block_list_free(&job.list);
    data_file_close(&job.file);
    return ok;
}
