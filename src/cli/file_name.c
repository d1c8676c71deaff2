#include "file_name.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "storage.h"

enum {
    MOST_LINKS = 40 /* as in the kernel */
};

/* Unlike realpath, this needs no access to the folders above the current one. */
static bool find_entry(const char *path, int fd, char entry[PATH_MAX])
{
    (void)snprintf(entry, PATH_MAX, "%s", path);
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[PATH_MAX];
        ssize_t length = readlink(entry, target, sizeof target);
        if (length <= 0) {
            break;
        }
        const char *slash = strrchr(entry, '/');
        size_t kept = target[0] == '/' || slash == NULL ? 0 : (size_t)(slash + 1 - entry);
        if (kept + (size_t)length >= PATH_MAX) {
            return false;
        }
        memcpy(entry + kept, target, (size_t)length);
        entry[kept + (size_t)length] = '\0';
    }
    struct stat found;
    return lstat(entry, &found) == 0 && storage_is_open_as(&found, fd);
}

int file_name_sync(const char *path, int fd)
{
    char entry[PATH_MAX];
    int folder =
        find_entry(path, fd, entry) ? open(dirname(entry), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) { /* it may be written but not read, or the file has been moved */
        return syncfs(fd) == 0 ? 0 : errno;
    }
    int failure = fsync(folder) == 0 || errno == EINVAL ? 0 : errno;
    (void)close(folder);
    return failure;
}

void file_name_remove(const char *path, int fd)
{
    char entry[PATH_MAX];
    if (find_entry(path, fd, entry)) {
        (void)unlink(entry);
    }
}
