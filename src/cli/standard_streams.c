#include "standard_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"
#include "storage.h"

/* Not /dev/null, which /dev/stdin would open again as an empty source. */
#define STAND_IN "/"

bool standard_streams_hold(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open(STAND_IN, O_PATH) != fd) {
            return complain_errno(errno, "cannot stand in for a closed standard stream");
        }
    }
    return true;
}

bool standard_stream_is_closed(int fd)
{
    return (fcntl(fd, F_GETFL) & O_PATH) != 0;
}

bool standard_streams_allow(const char *path)
{
    struct stat named;
    if (path == NULL || strcmp(path, STAND_IN) == 0 || stat(path, &named) != 0) {
        return true;
    }
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (standard_stream_is_closed(fd) && storage_is_open_as(&named, fd)) {
            return complain("cannot open %s: that standard stream is closed", path);
        }
    }
    return true;
}
