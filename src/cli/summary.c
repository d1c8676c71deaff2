#include "summary.h"

#include <inttypes.h>
#include <unistd.h>

#include "standard_streams.h"
#include "storage.h"

void summary_note_method(summary *report, const wr_pool *pool)
{
    report->method = pool != NULL ? wr_pool_method(pool) : WR_METHOD_SYNC;
    if (pool != NULL) {
        (void)wr_explain_method(pool, report->reason, sizeof report->reason);
    } else {
        (void)snprintf(report->reason, sizeof report->reason,
                       "sync, outside the pool, since a file has no size to go by");
    }
}

static bool leads_to(int fd, const struct stat *file)
{
    struct stat stream;
    return file != NULL && fstat(fd, &stream) == 0 && storage_is_shared(&stream, file);
}

/* NULL if there is none. */
static FILE *choose_stream(const summary *report, const cli_options *options,
                           const struct stat *input, const struct stat *output)
{
    /* The data were what was asked for, so having nowhere to report is no failure. */
    if (output != NULL && !options->common.json && standard_stream_is_closed(STDOUT_FILENO)) {
        return NULL;
    }
    if (!report->stdout_has_pages && !leads_to(STDOUT_FILENO, input) &&
        !leads_to(STDOUT_FILENO, output)) {
        return stdout;
    }
    return leads_to(STDERR_FILENO, input) || leads_to(STDERR_FILENO, output) ? NULL : stderr;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_json(FILE *to, bool wrote, const char *method, const team_result *result)
{
    (void)fprintf(to,
                  "{\"seconds\": %.9f, \"method\": \"%s\", \"blocks\": %" PRIu64
                  ", \"hits\": %" PRIu64 ", \"joins\": %" PRIu64 ", \"blocks_read\": %" PRIu64
                  ", \"ios\": %" PRIu64,
                  result->seconds, method, result->blocks, result->hits, result->joins,
                  result->blocks_read, result->ios);
    if (wrote) {
        (void)fprintf(to, ", \"blocks_written\": %" PRIu64 ", \"writes\": %" PRIu64,
                      result->blocks_written, result->writes);
    }
    (void)fputs("}\n", to);
}

void summary_print(const summary *report, const cli_options *options, const struct stat *input,
                   const struct stat *output)
{
    FILE *to = choose_stream(report, options, input, output);
    if (to == NULL) {
        return;
    }
    const team_result *result = &report->totals;
    const char *method = wr_method_name(report->method);
    bool wrote = options->command == COMMAND_COPY;
    if (options->common.json) {
        print_json(to, wrote, method, result);
        return;
    }
    (void)fprintf(to, "%" PRIu64 " block%s in %.3f ms with %s", result->blocks,
                  plural(result->blocks), result->seconds * 1e3, method);
    if (options->read.repeat > 1) {
        (void)fprintf(to, " (median of %u passes)", options->read.repeat);
    }
    (void)fprintf(to, "\n%" PRIu64 " hit, %" PRIu64 " joined, %" PRIu64 " read in %" PRIu64 " IO%s",
                  result->hits, result->joins, result->blocks_read, result->ios,
                  plural(result->ios));
    if (wrote) {
        (void)fprintf(to, ", %" PRIu64 " written in %" PRIu64 " IO%s", result->blocks_written,
                      result->writes, plural(result->writes));
    }
    (void)fprintf(to, "\n%s\n", report->reason);
}
