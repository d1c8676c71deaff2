#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "complain.h"
#include "decimal.h"

enum {
    DEFAULT_BLOCK_SIZE = 8192,
    MAX_REPEAT = 1000000
};

enum {
    OPERAND = 1,                   /* what getopt_long returns for a word that is not an option */
    OPTION_BLOCKS = UCHAR_MAX + 1, /* from here to OPTION_OUT they are for read alone */
    OPTION_ON_BUSY,
    OPTION_NO_MERGE,
    OPTION_NO_BATCH_PROBE,
    OPTION_REPEAT,
    OPTION_HOT,
    OPTION_OUT,
    OPTION_METHOD,
    OPTION_DIRECT,
    OPTION_BLOCK_SIZE,
    OPTION_POOL_BLOCKS,
    OPTION_DEPTH,
    OPTION_COMBINE,
    OPTION_THREADS,
    OPTION_PROCESSES,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION
};

static const struct option LONG_OPTIONS[] = {
    {"blocks", required_argument, NULL, OPTION_BLOCKS},
    {"on-busy", required_argument, NULL, OPTION_ON_BUSY},
    {"no-merge", no_argument, NULL, OPTION_NO_MERGE},
    {"no-batch-probe", no_argument, NULL, OPTION_NO_BATCH_PROBE},
    {"repeat", required_argument, NULL, OPTION_REPEAT},
    {"hot", no_argument, NULL, OPTION_HOT},
    {"out", required_argument, NULL, OPTION_OUT},
    {"method", required_argument, NULL, OPTION_METHOD},
    {"direct", no_argument, NULL, OPTION_DIRECT},
    {"block-size", required_argument, NULL, OPTION_BLOCK_SIZE},
    {"pool-blocks", required_argument, NULL, OPTION_POOL_BLOCKS},
    {"depth", required_argument, NULL, OPTION_DEPTH},
    {"combine", required_argument, NULL, OPTION_COMBINE},
    {"threads", required_argument, NULL, OPTION_THREADS},
    {"processes", required_argument, NULL, OPTION_PROCESSES},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {"version", no_argument, NULL, OPTION_VERSION},
    {NULL, 0, NULL, 0},
};

void options_print_help(FILE *to)
{
    (void)fprintf(
        to,
        "Usage: waitref read FILE [OPTION]...\n"
        "       waitref copy FROM TO [OPTION]...\n"
        "       waitref --help | --version\n"
        "\n"
        "read pulls blocks of FILE through a buffer pool's read stream. copy copies FROM\n"
        "to TO through the pool, and syncs it. Both report the time and the IO it took.\n"
        "\n"
        "Options of read:\n"
        "  --blocks LIST        a file of block numbers, or - for standard input, separated\n"
        "                       by white space or commas (default: every block in order)\n"
        "  --on-busy join|wait  at a block already being read, join that IO and keep looking\n"
        "                       ahead (default), or wait for it as PostgreSQL 18 does\n"
        "  --no-merge           combine only blocks that are listed one right after another\n"
        "  --no-batch-probe     look blocks up one at a time, without prefetching cache lines\n"
        "  --repeat N           time N passes after an untimed one, and report the median\n"
        "  --hot                keep the pool's pages between passes (implies --repeat 1)\n"
        "  --out PATH           write the pages as delivered to PATH, or - for standard output\n"
        "\n"
        "Options of both:\n"
        "  --method METHOD      auto (default), io_uring, worker or sync\n"
        "  --direct             bypass the kernel's page cache with O_DIRECT\n"
        "  --block-size N       bytes in a block: a power of two, %u to %u (default %d)\n"
        "  --pool-blocks N      buffers in the pool (default: to hold the file, up to 16384)\n"
        "  --depth N            IOs that each backend may have in flight, up to %u\n"
        "  --combine N          most blocks in one IO, up to %u\n"
        "  --threads N          backends that share the pool, up to %u (default 1); each\n"
        "                       reads the whole list, or copies a part of the file\n"
        "  --processes N        the same, with processes in place of threads\n"
        "  --json               report as one JSON object\n"
        "\n"
        "Exit status: 0 on success, 1 for a failure, 2 for wrong usage.\n",
        WR_MIN_BLOCK_SIZE, WR_MAX_BLOCK_SIZE, DEFAULT_BLOCK_SIZE, WR_MAX_DEPTH, WR_MAX_COMBINE,
        WR_MAX_BACKENDS);
}

static const char *option_name(int option)
{
    const struct option *known = LONG_OPTIONS;
    while (known->name != NULL && known->val != option) {
        known++;
    }
    return known->name;
}

static bool take_count(int option, const char *text, uint32_t most, uint32_t *count)
{
    uint64_t number = 0;
    if (!parse_decimal(text, strlen(text), &number) || number < 1 || number > most) {
        return complain("--%s takes a whole number from 1 to %u, not '%s'", option_name(option),
                        most, text);
    }
    *count = (uint32_t)number;
    return true;
}

static bool take_block_size(const char *text, uint32_t *block_size)
{
    uint64_t size = 0;
    if (!parse_decimal(text, strlen(text), &size) || size < WR_MIN_BLOCK_SIZE ||
        size > WR_MAX_BLOCK_SIZE || (size & (size - 1)) != 0) {
        return complain("--block-size takes a power of two from %u to %u, not '%s'",
                        WR_MIN_BLOCK_SIZE, WR_MAX_BLOCK_SIZE, text);
    }
    *block_size = (uint32_t)size;
    return true;
}

static bool take_method(const char *text, wr_method *method)
{
    static const wr_method methods[] = {WR_METHOD_AUTO, WR_METHOD_IO_URING, WR_METHOD_WORKER,
                                        WR_METHOD_SYNC};
    for (size_t i = 0; i < sizeof methods / sizeof methods[0]; i++) {
        if (strcmp(text, wr_method_name(methods[i])) == 0) {
            *method = methods[i];
            return true;
        }
    }
    return complain("--method takes auto, io_uring, worker or sync, not '%s'", text);
}

static bool take_path(int option, const char *text, const char **path)
{
    *path = text;
    return text[0] != '\0' || complain("--%s takes a path or -, not ''", option_name(option));
}

static bool take_operand(const char *text, cli_options *options)
{
    if (options->command == COMMAND_NONE) {
        if (strcmp(text, "read") == 0) {
            options->command = COMMAND_READ;
        } else if (strcmp(text, "help") == 0) {
            options->command = COMMAND_HELP;
        } else if (strcmp(text, "copy") == 0) {
            options->command = COMMAND_COPY;
        } else {
            return complain("unknown command '%s'; the commands are 'read' and 'copy'", text);
        }
        return true;
    }
    const char **paths = options->paths;
    if (options->command == COMMAND_READ && paths[0] != NULL) {
        return complain("read takes one FILE, but '%s' follows '%s'", text, paths[0]);
    }
    if (paths[1] != NULL) {
        return complain("copy takes FROM and TO, but '%s' follows '%s'", text, paths[1]);
    }
    paths[paths[0] == NULL ? 0 : 1] = text;
    return true;
}

static bool take_backends(int option, const char *text, common_options *common)
{
    bool processes = option == OPTION_PROCESSES;
    if (common->backends != 0 && common->processes != processes) {
        return complain("give --threads or --processes, not both");
    }
    common->processes = processes;
    return take_count(option, text, WR_MAX_BACKENDS, &common->backends);
}

static bool take_common_option(int option, const char *text, common_options *common)
{
    switch (option) {
    case OPTION_METHOD:
        return take_method(text, &common->method);
    case OPTION_BLOCK_SIZE:
        return take_block_size(text, &common->block_size);
    case OPTION_POOL_BLOCKS:
        return take_count(option, text, WR_MAX_BLOCKS, &common->pool_blocks);
    case OPTION_DEPTH:
        return take_count(option, text, WR_MAX_DEPTH, &common->depth);
    case OPTION_COMBINE:
        return take_count(option, text, WR_MAX_COMBINE, &common->combine);
    case OPTION_THREADS:
    case OPTION_PROCESSES:
        return take_backends(option, text, common);
    case OPTION_DIRECT:
        common->direct = true;
        return true;
    default:
        common->json = true;
        return true;
    }
}

static bool take_option(int option, const char *text, cli_options *options)
{
    read_options *read = &options->read;
    switch (option) {
    case OPERAND:
        return take_operand(text, options);
    case 'h':
    case OPTION_HELP:
        options->command = COMMAND_HELP;
        return true;
    case OPTION_VERSION:
        options->command = COMMAND_VERSION;
        return true;
    case OPTION_BLOCKS:
        return take_path(option, text, &read->list);
    case OPTION_OUT:
        return take_path(option, text, &read->out);
    case OPTION_REPEAT:
        return take_count(option, text, MAX_REPEAT, &read->repeat);
    case OPTION_ON_BUSY:
        read->wait_on_busy = strcmp(text, "wait") == 0;
        return read->wait_on_busy || strcmp(text, "join") == 0 ||
               complain("--on-busy takes join or wait, not '%s'", text);
    case OPTION_NO_MERGE:
        read->no_merge = true;
        return true;
    case OPTION_NO_BATCH_PROBE:
        read->no_batch_probe = true;
        return true;
    case OPTION_HOT:
        read->hot = true;
        return true;
    default:
        return take_common_option(option, text, &options->common);
    }
}

static bool refuse_option(int verdict, const char *word)
{
    if (verdict == ':') {
        return complain("--%s needs a value", option_name(optopt));
    }
    if (option_name(optopt) != NULL) {
        return complain("--%s takes no value", option_name(optopt));
    }
    return complain("unknown option '%s'", word);
}

static bool only_asks(const cli_options *options)
{
    return options->command == COMMAND_HELP || options->command == COMMAND_VERSION;
}

/* `read_option` is the last option given that only read takes, or 0. */
static bool complete(cli_options *options, int read_option)
{
    if (options->command == COMMAND_NONE) {
        return complain("no command given; try 'waitref read FILE' or 'waitref copy FROM TO'");
    }
    if (options->command == COMMAND_READ && options->paths[0] == NULL) {
        return complain("read needs a FILE");
    }
    if (options->command == COMMAND_COPY && options->paths[1] == NULL) {
        return complain("copy needs FROM and TO");
    }
    if (options->command == COMMAND_COPY && read_option != 0) {
        return complain("--%s is an option of read, not of copy", option_name(read_option));
    }
    if (options->read.hot && options->read.repeat == 0) {
        options->read.repeat = 1;
    }
    if (options->common.backends == 0) {
        options->common.backends = 1;
    }
    return true;
}

bool options_parse(int argc, char **argv, cli_options *options)
{
    *options = (cli_options){.common = {.block_size = DEFAULT_BLOCK_SIZE}};
    int read_option = 0;
    while (!only_asks(options)) {
        const char *word = argv[optind];
        /* "-" returns operands in place, and ":" leaves the messages to us. */
        int option = getopt_long(argc, argv, "-:h", LONG_OPTIONS, NULL);
        if (option == -1) {
            break;
        }
        if (option == '?' || option == ':') {
            return refuse_option(option, word);
        }
        if (!take_option(option, optarg, options)) {
            return false;
        }
        if (option >= OPTION_BLOCKS && option <= OPTION_OUT) {
            read_option = option;
        }
    }
    for (; optind < argc && !only_asks(options); optind++) { /* what follows "--" */
        if (!take_operand(argv[optind], options)) {
            return false;
        }
    }
    return complete(options, read_option);
}
