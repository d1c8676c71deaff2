/* The waitref tool: a host of the library that sees waitref.h alone. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "complain.h"
#include "copy_command.h"
#include "options.h"
#include "read_command.h"
#include "standard_streams.h"

static bool guard_standard_streams(const cli_options *options)
{
    return standard_streams_hold() && standard_streams_allow(options->paths[0]) &&
           standard_streams_allow(options->paths[1]) &&
           standard_streams_allow(options->read.list) && standard_streams_allow(options->read.out);
}

int main(int argc, char **argv)
{
    cli_options options;
    if (!options_parse(argc, argv, &options)) {
        (void)fputs("Try 'waitref --help'.\n", stderr);
        return EXIT_USAGE;
    }
    if (!guard_standard_streams(&options)) {
        return EXIT_FAILURE;
    }
    /* A file-size limit is then a write error with a message, not a core dump. */
    (void)signal(SIGXFSZ, SIG_IGN);

    bool ok = true;
    if (options.command == COMMAND_READ) {
        ok = read_command(&options);
    } else if (options.command == COMMAND_COPY) {
        ok = copy_command(&options);
    } else if (options.command == COMMAND_VERSION) {
        (void)printf("waitref %s\n", wr_version());
    } else {
        options_print_help(stdout);
    }
    if (ok && (fflush(stdout) != 0 || ferror(stdout))) {
        ok = complain_errno(errno, "cannot write to standard output");
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
