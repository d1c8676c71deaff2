/* waitref read */
#ifndef WAITREF_CLI_READ_COMMAND_H
#define WAITREF_CLI_READ_COMMAND_H

#include "options.h"

/* Prints the summary, or complains and returns false. */
bool read_command(const cli_options *options);

#endif
