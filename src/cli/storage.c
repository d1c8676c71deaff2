#include "storage.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* As statfs(2) lists them; musl comes without the kernel's headers. */
#define TMPFS_MAGIC 0x01021994U
#define RAMFS_MAGIC 0x858458F6U
#define FUSE_SUPER_MAGIC 0x65735546U

enum {
    MOST_NESTED_LOOPS = 8,
    OFFSET_DIGITS = 24
};

bool storage_is_same_inode(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool storage_is_open_as(const struct stat *file, int fd)
{
    struct stat opened;
    return fstat(fd, &opened) == 0 && storage_is_same_inode(file, &opened);
}

/* False for anything but a loop device. */
static bool read_loop_setting(const struct stat *device, const char *name, char *text, size_t size)
{
    char path[80];
    (void)snprintf(path, sizeof path, "/sys/dev/block/%u:%u/loop/%s", major(device->st_rdev),
                   minor(device->st_rdev), name);
    int fd = S_ISBLK(device->st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        return false;
    }
    ssize_t length = read(fd, text, size);
    (void)close(fd);
    text[length > 0 ? length - 1 : 0] = '\0'; /* in place of the newline */
    return length > 0;
}

static struct stat behind_loops(const struct stat *file)
{
    struct stat found = *file;
    struct stat next;
    char path[PATH_MAX];
    for (int depth = 0; depth < MOST_NESTED_LOOPS; depth++) {
        if (!read_loop_setting(&found, "backing_file", path, sizeof path) ||
            stat(path, &next) != 0) {
            break;
        }
        found = next;
    }
    return found;
}

/* As two partitions of one image are. */
static bool are_different_windows(const struct stat *one, const struct stat *other)
{
    char offsets[2][OFFSET_DIGITS];
    return read_loop_setting(one, "offset", offsets[0], OFFSET_DIGITS) &&
           read_loop_setting(other, "offset", offsets[1], OFFSET_DIGITS) &&
           strcmp(offsets[0], offsets[1]) != 0;
}

bool storage_is_shared(const struct stat *one, const struct stat *other)
{
    struct stat first = behind_loops(one);
    struct stat second = behind_loops(other);
    bool same = S_ISBLK(first.st_mode) && S_ISBLK(second.st_mode)
                    ? first.st_rdev == second.st_rdev
                    : S_ISREG(first.st_mode) && storage_is_same_inode(&first, &second);
    return same && !are_different_windows(one, other);
}

bool storage_holds(const struct stat *device, const struct stat *file)
{
    struct stat home = {.st_mode = S_IFBLK, .st_rdev = file->st_dev};
    return S_ISREG(file->st_mode) && storage_is_shared(device, &home);
}

bool storage_is_virtual(int fd, const struct stat *file)
{
    struct statfs system;
    if (!S_ISREG(file->st_mode) || file->st_blocks != 0 || fstatfs(fd, &system) != 0) {
        return false;
    }
    /* These keep real files, yet may state no capacity. */
    unsigned type = (unsigned)system.f_type;
    return system.f_blocks == 0 && type != TMPFS_MAGIC && type != RAMFS_MAGIC &&
           type != FUSE_SUPER_MAGIC;
}

/* With the flag, a regular file under another's lease would fail to open instead of waiting. */
int storage_open_flags(const char *path)
{
    struct stat file;
    bool may_hang = stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode));
    return may_hang ? O_NONBLOCK : 0;
}
