/* waitref copy */
#ifndef WAITREF_CLI_COPY_COMMAND_H
#define WAITREF_CLI_COPY_COMMAND_H

#include "options.h"

/* Prints the summary, or complains and returns false. */
bool copy_command(const cli_options *options);

#endif
