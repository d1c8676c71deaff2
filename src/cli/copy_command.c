#include "copy_command.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "complain.h"
#include "copier.h"
#include "destination.h"
#include "mapped_pool.h"
#include "summary.h"

typedef struct {
    data_file files[2];
    destination to;
    copier_plan plan;
    uint32_t backends;
} copy_job;

/* Every backend is attached and has its memory by now, so the set-up can no longer fail. */
static void begin_copy(void *context, team_pass *pass)
{
    copy_job *job = context;
    if (!destination_begin(&job->to)) {
        team_fail(pass->team);
    }
}

static wr_block start_of_part(const copy_job *job, uint32_t member)
{
    uint64_t left_over = job->to.blocks % job->backends;
    return (job->to.blocks / job->backends * member) + (member < left_over ? member : left_over);
}

static void copy_part(void *context, team_pass *pass)
{
    const copy_job *job = context;
    copier_run(&job->plan, pass, start_of_part(job, pass->member),
               start_of_part(job, pass->member + 1));
}

static bool copy_tail(const copy_job *job, team_pass *pass)
{
    wr_buffer buffer = WR_NO_BUFFER;
    if (wr_read_buffer(pass->backend, INPUT_FILE, job->to.blocks, &buffer) != WR_OK) {
        data_file_fail(job->files, pass);
        return false;
    }
    bool ok = copier_page_is_whole(&job->files[INPUT_FILE], pass, buffer, job->to.blocks) &&
              destination_write_tail(&job->to, wr_buffer_page(pass->backend, buffer));
    (void)wr_unpin_buffer(pass->backend, buffer);
    pass->delivered++;
    return ok;
}

/* /dev/null takes writes, and has nothing to sync. */
static bool checkpoint(const copy_job *job, const team_pass *pass)
{
    wr_status status = wr_checkpoint(pass->backend, NULL);
    return status == WR_OK ||
           (status == WR_ERR_SYNC && S_ISCHR(job->files[OUTPUT_FILE].identity.st_mode) &&
            wr_last_error(pass->backend)->system_error == EINVAL);
}

static void finish_copy(void *context, team_pass *pass)
{
    const copy_job *job = context;
    bool has_tail = job->to.blocks < job->files[INPUT_FILE].blocks;
    if (!checkpoint(job, pass)) {
        data_file_fail(job->files, pass);
    } else if ((has_tail && !copy_tail(job, pass)) || !destination_finish(&job->to)) {
        team_fail(pass->team);
    }
}

static bool copy_through(copy_job *job, const cli_options *options, wr_pool *pool)
{
    data_file *output = &job->files[OUTPUT_FILE];
    if (!destination_open(&job->to, output, options->paths[1], &job->files[INPUT_FILE])) {
        return false;
    }
    team_job work = {
        .pool = pool,
        .hooks = data_file_hooks(job->files),
        .backends = job->backends,
        .processes = options->common.processes,
        .timed_passes = 1,
        .context = job,
        .run_pass = copy_part,
        .before_pass = begin_copy,
        .after_pass = finish_copy,
    };
    team_result result = {0};
    bool ok = data_file_suits(output, pool) && team_run(&work, &result);
    if (ok) {
        struct stat standard; /* the summary stays out of the copy, given /dev/stdout */
        bool is_stdout =
            fstat(STDOUT_FILENO, &standard) == 0 && same_storage(&standard, &output->identity);
        summary_print(is_stdout ? stderr : stdout, options, pool, &result);
    } else {
        destination_abandon(&job->to);
    }
    destination_close(&job->to);
    return ok;
}

/* Files under /proc say that they are empty. */
static bool size_is_true(const data_file *input)
{
    char byte = 0;
    return input->bytes > 0 || pread(input->fd, &byte, 1, 0) <= 0 ||
           complain("cannot read %s: it does not know its size", input->path);
}

bool copy_command(const cli_options *options)
{
    copy_job job = {.backends = options->common.backends};
    data_file *input = &job.files[INPUT_FILE];
    if (!data_file_open(input, options->paths[0], &options->common)) {
        return false;
    }
    mapped_pool mapped;
    bool ok =
        size_is_true(input) && mapped_pool_create(&mapped, &options->common, input->blocks, 0);
    if (ok) {
        ok = data_file_suits(input, mapped.pool) &&
             copier_plan_make(&job.plan, job.files, mapped.pool) &&
             copy_through(&job, options, mapped.pool);
        ok = mapped_pool_destroy(&mapped) && ok;
    }
    free(job.plan.memory);
    data_file_close(input);
    return ok;
}
