/* What lies behind a name. */
#ifndef WAITREF_CLI_STORAGE_H
#define WAITREF_CLI_STORAGE_H

#include <stdbool.h>
#include <sys/stat.h>

bool storage_is_same_inode(const struct stat *one, const struct stat *other);
bool storage_is_open_as(const struct stat *file, int fd);

/* Whether they are one file or block device, under any name or through a loop device. */
bool storage_is_shared(const struct stat *one, const struct stat *other);

/* Whether `file` is in a file system on `device`, which may be the image behind a loop device. */
bool storage_holds(const struct stat *device, const struct stat *file);

/* Whether a regular file is one that the kernel makes up, as under /proc and /sys. */
bool storage_is_virtual(int fd, const struct stat *file);

/* O_NONBLOCK for a FIFO or a character device, whose opening could hang. Otherwise 0. */
int storage_open_flags(const char *path);

#endif
