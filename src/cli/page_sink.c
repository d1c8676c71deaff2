#include "page_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"
#include "file_name.h"
#include "standard_streams.h"
#include "storage.h"

static bool cannot_write(const page_sink *sink, int cause)
{
    return complain_errno(cause, "cannot write to %s", sink->name);
}

static bool spares_inputs(const page_sink *sink, const data_file *file, const block_list *list)
{
    if (storage_is_shared(&sink->identity, &file->identity)) {
        return complain("will not write to %s: it is the same file as the input, %s", sink->name,
                        file->path);
    }
    if (storage_holds(&sink->identity, &file->identity)) {
        return complain("will not write to %s, which holds the file system of the input, %s",
                        sink->name, file->path);
    }
    return !storage_is_shared(&sink->identity, &list->identity) ||
           complain("will not write to %s: it is the same file as the block list", sink->name);
}

static bool open_unchanged(page_sink *sink)
{
    int fd = open(sink->name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0) {
        return cannot_write(sink, errno);
    }
    sink->stream = fstat(fd, &sink->identity) == 0 ? fdopen(fd, "wb") : NULL;
    if (sink->stream == NULL) {
        cannot_write(sink, errno);
        (void)close(fd);
        return false;
    }
    mode_t mode = sink->identity.st_mode;
    sink->is_stored = S_ISBLK(mode) || (S_ISREG(mode) && !storage_is_virtual(fd, &sink->identity));
    return true;
}

/* The library's check waits for writes that a killed copy has left in flight. */
static bool empty(const page_sink *sink, const wr_pool *pool)
{
    int fd = fileno(sink->stream);
    wr_error error;
    if (sink->is_stored && wr_check_descriptor(pool, fd, 0, &error) != WR_OK) {
        return complain("cannot write to %s: %s", sink->name, error.reason);
    }
    return !S_ISREG(sink->identity.st_mode) || ftruncate(fd, 0) == 0 || cannot_write(sink, errno);
}

bool page_sink_open(page_sink *sink, const char *path, const data_file *file,
                    const block_list *list, const wr_pool *pool)
{
    bool piped = strcmp(path, "-") == 0;
    *sink = (page_sink){.name = piped ? "standard output" : path};
    if (piped && standard_stream_is_closed(STDOUT_FILENO)) {
        return cannot_write(sink, EBADF);
    }
    /* By name first, or a read-only input would be refused for the wrong reason. */
    bool exists =
        (piped ? fstat(STDOUT_FILENO, &sink->identity) : stat(path, &sink->identity)) == 0;
    if (exists && !spares_inputs(sink, file, list)) {
        return false;
    }
    /* As /dev/stdout does. Two opens of /dev/null or a terminal do not mix any data. */
    if (piped || (exists && !S_ISCHR(sink->identity.st_mode) &&
                  storage_is_open_as(&sink->identity, STDOUT_FILENO))) {
        sink->stream = stdout;
        sink->is_stdout = true;
        return true;
    }
    return open_unchanged(sink) && spares_inputs(sink, file, list) && empty(sink, pool);
}

bool page_sink_write(page_sink *sink, const void *page, size_t length)
{
    return fwrite(page, 1, length, sink->stream) == length || cannot_write(sink, errno);
}

/* Returns 0 or an errno. */
static int make_durable(const page_sink *sink)
{
    int fd = fileno(sink->stream);
    if (fsync(fd) != 0) {
        return errno;
    }
    return S_ISREG(sink->identity.st_mode) ? file_name_sync(sink->name, fd) : 0;
}

bool page_sink_close(page_sink *sink, bool ok)
{
    if (sink->stream == NULL) {
        return ok;
    }
    int failure = fflush(sink->stream) == 0 ? 0 : errno;
    if (ok && failure == 0 && sink->is_stored) {
        failure = make_durable(sink);
    }
    if (!sink->is_stdout && fclose(sink->stream) != 0 && failure == 0) {
        failure = errno;
    }
    return ok && (failure == 0 || cannot_write(sink, failure));
}
