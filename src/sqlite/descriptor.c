#include "sqlite/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

/* How the unix VFS's private struct starts. No interface gives the descriptor out. */
struct unix_file {
    const sqlite3_io_methods *methods;
    const sqlite3_vfs *vfs;
    void *inode;
    int fd;
};

static bool is_open_on(int fd, const struct stat *file)
{
    struct stat found;
    return fd >= 0 && fstat(fd, &found) == 0 && found.st_dev == file->st_dev &&
           found.st_ino == file->st_ino;
}

int descriptor_borrow(const sqlite3_vfs *unix_vfs, const sqlite3_file *file, const char *name)
{
    /* The layout belongs to the build of SQLite, so only the first opening pays to confirm it. */
    static atomic_bool confirmed;
    struct unix_file inside;
    struct stat named;
    memcpy(&inside, file, sizeof inside);
    if (inside.vfs != unix_vfs) {
        return -1;
    }
    if (!atomic_load(&confirmed)) {
        if (stat(name, &named) != 0 || !is_open_on(inside.fd, &named)) {
            return -1;
        }
        atomic_store(&confirmed, true);
    }
    return inside.fd;
}

int descriptor_now(const sqlite3_file *file)
{
    struct unix_file inside;
    memcpy(&inside, file, sizeof inside);
    return inside.fd;
}

bool descriptor_has_moved(sqlite3_file *file)
{
    int moved = 0;
    return file->pMethods->xFileControl(file, SQLITE_FCNTL_HAS_MOVED, &moved) == SQLITE_OK && moved;
}

int twin_open(struct direct_twin *twin, sqlite3_vfs *unix_vfs, const char *name, int fd)
{
    struct stat first;
    twin->fd = -1;
    twin->file = sqlite3_malloc(unix_vfs->szOsFile);
    if (!twin->file) {
        return ENOMEM;
    }
    twin->file->pMethods = NULL;
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_MAIN_DB;
    if (fstat(fd, &first) != 0 ||
        unix_vfs->xOpen(unix_vfs, name, twin->file, flags, NULL) != SQLITE_OK) {
        return errno ? errno : EIO;
    }
    twin->fd = descriptor_borrow(unix_vfs, twin->file, name);
    if (!is_open_on(twin->fd, &first)) {
        return ESTALE;
    }
    return fcntl(twin->fd, F_SETFL, fcntl(twin->fd, F_GETFL) | O_DIRECT) == 0 ? 0 : errno;
}

void twin_close(struct direct_twin *twin)
{
    if (twin->file && twin->file->pMethods) {
        /* SQLite may hand a descriptor that it could not close to the next connection. */
        fcntl(twin->fd, F_SETFL, fcntl(twin->fd, F_GETFL) & ~O_DIRECT);
        twin->file->pMethods->xClose(twin->file);
    }
    sqlite3_free(twin->file);
    twin->file = NULL;
}
