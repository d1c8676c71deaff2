#include "copy_command.h"

#include <errno.h>
#include <stdlib.h>

#include "copier.h"
#include "interrupt.h"
#include "mapped_pool.h"
#include "sequential.h"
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

/* /dev/null takes writes, and has nothing to sync. */
static void checkpoint(void *context, team_pass *pass)
{
    const copy_job *job = context;
    wr_status status = wr_checkpoint(pass->backend, NULL);
    bool cannot_sync = status == WR_ERR_SYNC && S_ISCHR(job->files[OUTPUT_FILE].identity.st_mode) &&
                       wr_last_error(pass->backend)->system_error == EINVAL;
    if (status != WR_OK && !cannot_sync) {
        data_file_fail(job->files, pass);
    }
}

static bool copy_blocks(copy_job *job, const cli_options *options, wr_pool *pool,
                        team_result *totals)
{
    team_job work = {
        .pool = pool,
        .hooks = data_file_hooks(job->files),
        .backends = job->backends,
        .processes = options->common.processes,
        .timed_passes = 1,
        .context = job,
        .run_pass = copy_part,
        .before_pass = begin_copy,
        .after_pass = checkpoint,
    };
    bool ok = copier_plan_make(&job->plan, job->files, &job->to, pool) && team_run(&work, totals);
    free(job->plan.memory);
    return ok;
}

/* The last block follows the pool's in order, with whatever the source's size did not tell of. */
static bool copy_through(copy_job *job, const cli_options *options, wr_pool *pool, summary *report)
{
    const data_file *input = &job->files[INPUT_FILE];
    const data_file *output = &job->files[OUTPUT_FILE];
    if (!data_file_suits(input, pool) || !data_file_suits(output, pool)) {
        return false;
    }
    bool pooled = input->sized && output->sized;
    summary_note_method(report, pooled ? pool : NULL);
    if (pooled && !copy_blocks(job, options, pool, &report->totals)) {
        return false;
    }
    double started = team_clock();
    bool ok = sequential_copy(input, &job->to, &report->totals) && destination_finish(&job->to);
    report->totals.seconds += team_clock() - started;
    return ok;
}

static bool copy_file(copy_job *job, const cli_options *options, summary *report)
{
    const data_file *input = &job->files[INPUT_FILE];
    if (!destination_open(&job->to, &job->files[OUTPUT_FILE], options->paths[1], input)) {
        return false;
    }
    mapped_pool mapped;
    bool ok = mapped_pool_create(&mapped, &options->common, input->blocks, 0);
    if (ok) {
        ok = copy_through(job, options, mapped.pool, report);
        ok = mapped_pool_destroy(&mapped, ok);
    }
    destination_close(&job->to); /* only now have a killed member's writes all landed */
    return ok;
}

bool copy_command(const cli_options *options)
{
    copy_job job = {.backends = options->common.backends};
    data_file *input = &job.files[INPUT_FILE];
    if (!data_file_open(input, options->paths[0], &options->common)) {
        return false;
    }
    summary report = {0};
    interrupt_defer();
    bool ok = copy_file(&job, options, &report);
    interrupt_deliver();
    data_file_close(input);
    if (ok) {
        summary_print(&report, options, &input->identity, &job.files[OUTPUT_FILE].identity);
    }
    return ok;
}
