/* System calls on the host's files. Trusted; a checker links its own. */
#ifndef WR_OS_FILE_H
#define WR_OS_FILE_H

#include "waitref.h"

/* One system call: the bytes moved, or a negative errno. */
int64_t wr_os_perform(const wr_io *io);

/* Whether this is a regular file with nothing at or after `offset`. */
bool wr_os_file_ends_by(int fd, uint64_t offset);

/* What IO on a descriptor must be a multiple of: 1 without O_DIRECT, or if the kernel cannot say.
 */
typedef struct wr_alignment {
    uint32_t memory;
    uint32_t offset; /* and length; 0 if the file takes no direct IO */
} wr_alignment;

/* Returns 0 or an errno. */
int wr_os_alignment(int fd, wr_alignment *alignment);

#endif
