/* What a command that has succeeded prints. */
#ifndef WAITREF_CLI_SUMMARY_H
#define WAITREF_CLI_SUMMARY_H

#include "options.h"
#include "team.h"

void summary_print(FILE *to, const cli_options *options, const wr_pool *pool,
                   const team_result *result);

#endif
