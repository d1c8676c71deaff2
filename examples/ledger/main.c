/* The command line. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ledger.h"

static const char USAGE[] =
    "usage: ledger init DIR --accounts N\n"
    "       ledger run DIR [--threads N | --processes N] [--seconds S] [--no-checkpoint]\n"
    "                      [--log-blocks N] [--max-flushes N] [--full-page-images]\n"
    "       ledger check DIR [--no-prefetch] --json\n"
    "any of them: [--pool-blocks N] [--method auto|io_uring|worker|sync] [--buffered]";

ledger_options options = {.pool_blocks = 65536, .log_blocks = 4096, .seconds = INFINITY};

enum {
    ACCOUNTS = 1,
    THREADS,
    PROCESSES,
    SECONDS,
    NO_CHECKPOINT,
    LOG_BLOCKS,
    MAX_FLUSHES,
    FULL_PAGE_IMAGES,
    NO_PREFETCH,
    JSON,
    POOL_BLOCKS,
    METHOD,
    BUFFERED
};

static const struct option INIT_OPTIONS[] = {
    {"accounts", required_argument, NULL, ACCOUNTS},
    {"pool-blocks", required_argument, NULL, POOL_BLOCKS},
    {"method", required_argument, NULL, METHOD},
    {"buffered", no_argument, NULL, BUFFERED},
    {0},
};

static const struct option RUN_OPTIONS[] = {
    {"threads", required_argument, NULL, THREADS},
    {"processes", required_argument, NULL, PROCESSES},
    {"seconds", required_argument, NULL, SECONDS},
    {"no-checkpoint", no_argument, NULL, NO_CHECKPOINT},
    {"log-blocks", required_argument, NULL, LOG_BLOCKS},
    {"max-flushes", required_argument, NULL, MAX_FLUSHES},
    {"full-page-images", no_argument, NULL, FULL_PAGE_IMAGES},
    {"pool-blocks", required_argument, NULL, POOL_BLOCKS},
    {"method", required_argument, NULL, METHOD},
    {"buffered", no_argument, NULL, BUFFERED},
    {0},
};

static const struct option CHECK_OPTIONS[] = {
    {"no-prefetch", no_argument, NULL, NO_PREFETCH},
    {"json", no_argument, NULL, JSON},
    {"pool-blocks", required_argument, NULL, POOL_BLOCKS},
    {"method", required_argument, NULL, METHOD},
    {"buffered", no_argument, NULL, BUFFERED},
    {0},
};

static uint32_t parse_number(const char *option, const char *text, uint32_t least, uint32_t most)
{
    char *end = NULL;
    const unsigned long long value = strtoull(text, &end, 10);

    /* strtoull would accept a sign or a space. On overflow it returns more than any `most`. */
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || value < least || value > most) {
        fail(2, "%s takes a number from %" PRIu32 " to %" PRIu32 ", not '%s'", option, least, most,
             text);
    }
    return (uint32_t)value;
}

static double parse_seconds(const char *text)
{
    char *end = NULL;
    const double seconds = strtod(text, &end);

    if (end == text || *end != '\0' || isnan(seconds) || seconds < 0) {
        fail(2, "--seconds takes a number that is not negative, not '%s'", text);
    }
    return seconds;
}

static wr_method parse_method(const char *text)
{
    for (wr_method method = WR_METHOD_AUTO; method <= WR_METHOD_WORKER; method++) {
        if (strcmp(text, wr_method_name(method)) == 0) {
            return method;
        }
    }
    fail(2, "--method takes auto, io_uring, worker or sync, not '%s'", text);
}

static void set_option(int option, const char *text)
{
    switch (option) {
    case ACCOUNTS:
        options.accounts = parse_number("--accounts", text, 2, 1000000000);
        break;
    case THREADS:
        options.threads = parse_number("--threads", text, 1, MAX_COMMITTERS);
        break;
    case PROCESSES:
        options.processes = parse_number("--processes", text, 1, MAX_COMMITTERS);
        break;
    case SECONDS:
        options.seconds = parse_seconds(text);
        break;
    case NO_CHECKPOINT:
        options.no_checkpoint = true;
        break;
    case LOG_BLOCKS:
        options.log_blocks = parse_number("--log-blocks", text, 8, 1 << 24);
        break;
    case MAX_FLUSHES:
        options.max_flushes = parse_number("--max-flushes", text, 1, WR_MAX_FLUSHES);
        break;
    case FULL_PAGE_IMAGES:
        options.full_page_images = true;
        break;
    case NO_PREFETCH:
        options.no_prefetch = true;
        break;
    case JSON: /* there is no other format */
        break;
    case POOL_BLOCKS:
        options.pool_blocks = parse_number("--pool-blocks", text, 2, WR_MAX_BLOCKS);
        break;
    case METHOD:
        options.method = parse_method(text);
        break;
    case BUFFERED:
        options.buffered = true;
        break;
    default: /* getopt_long has said what is wrong */
        fail(2, "wrong usage\n%s", USAGE);
    }
}

static void parse_arguments(int argc, char **argv, const struct option *known)
{
    const char *command = argv[1];
    int option = 0;

    while ((option = getopt_long(argc, argv, "", known, NULL)) != -1) {
        set_option(option, optarg);
    }
    /* getopt_long has moved the other words to the end: the command, and then the folder. */
    if (optind != argc - 2) {
        fail(2, "%s takes one folder\n%s", command, USAGE);
    }
    options.folder = argv[argc - 1];
}

/* If a standard stream is closed, a ledger's file would get its number, and then its text. */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const bool closed = fcntl(fd, F_GETFD) < 0;

        if (closed && open("/dev/null", O_RDONLY) < 0) {
            fail(1, "opening /dev/null: %s", strerror(errno));
        }
    }
}

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : "";

    reserve_standard_streams();
    if (argc > 1 && strcmp(argv[argc - 1], "--help") == 0) {
        if (puts(USAGE) < 0 || fflush(stdout) != 0) {
            fail(1, "printing: %s", strerror(errno));
        }
    } else if (strcmp(command, "init") == 0) {
        parse_arguments(argc, argv, INIT_OPTIONS);
        if (options.accounts == 0) {
            fail(2, "init needs --accounts");
        }
        init_ledger();
    } else if (strcmp(command, "run") == 0) {
        parse_arguments(argc, argv, RUN_OPTIONS);
        run_ledger();
    } else if (strcmp(command, "check") == 0) {
        parse_arguments(argc, argv, CHECK_OPTIONS);
        check_ledger();
    } else {
        fail(2, "the command is init, run or check\n%s", USAGE);
    }
    return 0;
}
