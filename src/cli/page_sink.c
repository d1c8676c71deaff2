#include "page_sink.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "complain.h"

/* As /dev/stdout does. Two opens of /dev/null or a terminal do not mix any data. */
static bool leads_to_stdout(const struct stat *target)
{
    struct stat standard;
    return !S_ISCHR(target->st_mode) && fstat(STDOUT_FILENO, &standard) == 0 &&
           standard.st_dev == target->st_dev && standard.st_ino == target->st_ino;
}

bool page_sink_open(page_sink *sink, const char *path, const data_file *file,
                    const block_list *list)
{
    bool piped = strcmp(path, "-") == 0;
    *sink = (page_sink){.name = piped ? "standard output" : path};
    struct stat target;
    bool exists = (piped ? fstat(STDOUT_FILENO, &target) : stat(path, &target)) == 0;
    if (exists && same_storage(&target, &file->identity)) {
        return complain("will not write to %s: it is the same file as the input, %s", sink->name,
                        file->path);
    }
    if (exists && same_storage(&target, &list->identity)) {
        return complain("will not write to %s: it is the same file as the block list", sink->name);
    }
    sink->is_stdout = piped || (exists && leads_to_stdout(&target));
    sink->stream = sink->is_stdout ? stdout : fopen(path, "wbe");
    return sink->stream != NULL || complain_errno(errno, "cannot write to %s", path);
}

bool page_sink_write(page_sink *sink, const void *page, size_t length)
{
    return fwrite(page, 1, length, sink->stream) == length ||
           complain_errno(errno, "cannot write to %s", sink->name);
}

bool page_sink_close(page_sink *sink, bool ok)
{
    bool flushed = (sink->is_stdout ? fflush(stdout) : fclose(sink->stream)) == 0;
    return ok && (flushed || complain_errno(errno, "cannot write to %s", sink->name));
}
