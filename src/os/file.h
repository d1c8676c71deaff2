/* System calls on the host's files. Trusted; a checker links its own. */
#ifndef WR_OS_FILE_H
#define WR_OS_FILE_H

#include "waitref.h"

/* One system call: the bytes moved, or a negative errno. */
int64_t wr_os_perform(const wr_io *io);

/* Whether this is a regular file with nothing at or after `offset`. */
bool wr_os_file_ends_by(int fd, uint64_t offset);

/* What IO on a descriptor must be a multiple of: 1 without O_DIRECT, or if that is unknown. */
typedef struct wr_alignment {
    uint32_t memory;
    uint32_t offset; /* and length; 0 if the file takes no direct IO */
} wr_alignment;

#define WR_NO_IDENTITY 0U

typedef struct wr_file_facts {
    uint64_t identity; /* the same through every descriptor of one file */
    wr_alignment alignment;
    bool cached;   /* writes may go through the kernel's cache, which reports a loss later */
    bool writable; /* open for writing, on a file or a disk */
    bool appends;  /* O_APPEND, under which Linux ignores a write's offset */
    bool read_only;
    bool syncs;  /* it is cached, and every write through it is a flush */
    bool unique; /* a file or a disk whose inode is known, so that no other has its identity */
} wr_file_facts;

/*@
  assigns \nothing;
  ensures none: \result.identity == WR_NO_IDENTITY && \result.alignment.memory == 1 &&
      \result.alignment.offset == 1 && !\result.cached && !\result.writable && !\result.appends &&
      !\result.read_only && !\result.syncs && !\result.unique;
*/
static inline wr_file_facts wr_no_facts(void)
{
    const wr_file_facts none = {WR_NO_IDENTITY, {1, 1}, false, false, false, false, false, false};

    return none;
}

/* Returns 0 or an errno. What is not open, and so may mean something to a hook, has no identity. */
int wr_os_inspect(int fd, wr_file_facts *facts);

/* Asks the kernel to forget the file's clean pages, so that the next read goes to the disk. */
void wr_os_drop_cache(int fd);

#endif
