/* The command line. */
#include <ctype.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ledger.h"

static const char USAGE[] =
    "usage: ledger init DIR --accounts N\n"
    "       ledger run DIR [--threads N | --processes N] [--seconds S] [--no-checkpoint]\n"
    "                      [--log-blocks N] [--max-flushes N] [--full-page-images]\n"
    "       ledger check DIR [--no-prefetch] --json\n"
    "any of them: [--pool-blocks N] [--method auto|io_uring|worker|sync] [--buffered]";

ledger_options options = {.pool_blocks = 65536, .log_blocks = 4096, .seconds = INFINITY};

static const struct {
    const char *name, *commands;
    uint64_t *value, least, most; /* a flag has no range; the first two have no `value` */
} OPTIONS[] = {
    {"seconds", "run", NULL, 0, 1},
    {"method", "init run check", NULL, 0, 1},
    {"accounts", "init", &options.accounts, 2, 1000000000},
    {"threads", "run", &options.threads, 1, MOST_WORKERS},
    {"processes", "run", &options.processes, 1, MOST_WORKERS},
    {"log-blocks", "run", &options.log_blocks, 8, 1 << 24},
    {"max-flushes", "run", &options.max_flushes, 1, WR_MAX_FLUSHES},
    {"pool-blocks", "init run check", &options.pool_blocks, 2, WR_MAX_BLOCKS},
    {"no-checkpoint", "run", &options.no_checkpoint, 0, 0},
    {"full-page-images", "run", &options.images, 0, 0},
    {"no-prefetch", "check", &options.no_prefetch, 0, 0},
    {"json", "check", &options.json, 0, 0},
    {"buffered", "init run check", &options.buffered, 0, 0},
};

enum {
    OPTION_COUNT = sizeof OPTIONS / sizeof *OPTIONS
};

static void take_option(int index, const char *text)
{
    uint64_t *value = OPTIONS[index].value;
    char *end = NULL;

    if (text == NULL) {
        *value = true;
    } else if (value != NULL) {
        *value = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || *end != '\0' || *value < OPTIONS[index].least ||
            *value > OPTIONS[index].most) {
            fail(2, "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                 OPTIONS[index].name, OPTIONS[index].least, OPTIONS[index].most, text);
        }
    } else if (index == 0) {
        options.seconds = strtod(text, &end);
        if (end == text || *end != '\0' || !(options.seconds >= 0)) {
            fail(2, "--seconds takes a number that is not negative, not '%s'", text);
        }
    } else {
        for (options.method = 0; strcmp(text, wr_method_name(options.method)) != 0;) {
            if (++options.method > WR_METHOD_WORKER) {
                fail(2, "--method takes auto, io_uring, worker or sync, not '%s'", text);
            }
        }
    }
}

static void parse(const char *command, int count, char **words)
{
    struct option known[OPTION_COUNT + 1] = {{0}};

    for (int i = 0, used = 0; i < OPTION_COUNT; i++) {
        if (strstr(OPTIONS[i].commands, command) != NULL) {
            known[used++] = (struct option){OPTIONS[i].name, OPTIONS[i].most != 0, NULL, i + 1};
        }
    }
    for (int found = 0; (found = getopt_long(count, words, "", known, NULL)) != -1;) {
        if (found == '?') {
            fail(2, "wrong usage\n%s", USAGE);
        }
        take_option(found - 1, optarg);
    }
    if (optind != count - 2) {
        fail(2, "%s takes one folder\n%s", command, USAGE);
    }
    options.folder = words[count - 1];
}

int main(int count, char **words)
{
    const char *command = count > 1 ? words[1] : "";
    const bool init = strcmp(command, "init") == 0, run = strcmp(command, "run") == 0;

    if (count > 1 && strcmp(words[count - 1], "--help") == 0) {
        return puts(USAGE) < 0;
    }
    if (!init && !run && strcmp(command, "check") != 0) {
        fail(2, "the command is init, run or check\n%s", USAGE);
    }
    parse(command, count, words);
    if (init && options.accounts == 0) {
        fail(2, "init needs --accounts");
    }
    /* Otherwise a closed standard stream's number would go to a file, and so would the text. */
    while (must_work(open("/dev/null", O_RDONLY), "/dev/null") <= 2) {
    }
    (init ? create_ledger : run ? run_ledger : check_ledger)();
    return 0;
}
