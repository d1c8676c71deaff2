/* System calls on the host's files. Trusted; a checker links its own. */
#ifndef WR_OS_FILE_H
#define WR_OS_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* One preadv: the bytes read, or a negative errno. */
int64_t wr_os_read(int fd, const struct iovec *pieces, uint32_t count, uint64_t offset);

/* Whether this is a regular file with nothing at or after `offset`. */
bool wr_os_file_ends_by(int fd, uint64_t offset);

#endif
