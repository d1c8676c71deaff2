/* Standard streams that the tool was started without. */
#ifndef WAITREF_CLI_STANDARD_STREAMS_H
#define WAITREF_CLI_STANDARD_STREAMS_H

#include <stdbool.h>

/*
 * Takes the number of each closed stream, which would otherwise go to a data file. Using the stream
 * still fails. Complains and returns false if it cannot.
 */
bool standard_streams_hold(void);

bool standard_stream_is_closed(int fd);

/* Complains and returns false if `path` (or NULL) names a closed one, as /dev/stdin may. */
bool standard_streams_allow(const char *path);

#endif
