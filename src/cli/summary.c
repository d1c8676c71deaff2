#include "summary.h"

#include <inttypes.h>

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

void summary_print(FILE *to, const cli_options *options, const wr_pool *pool,
                   const team_result *result)
{
    const char *method = wr_method_name(wr_pool_method(pool));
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
    char reason[256];
    (void)fprintf(to, "\n%s\n", wr_explain_method(pool, reason, sizeof reason));
}
