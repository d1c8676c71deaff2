#include "files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rig.h"

/* The sanitizers would spend most of their time in this loop. They still see the copying. */
__attribute__((noinline, no_sanitize("address", "thread", "undefined"))) static void
generate(uint64_t first, uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        words[i] = (first + i) * 0x9E3779B97F4A7C15U; /* no two alike */
    }
}

void file_contents(uint64_t seed, uint64_t offset, void *bytes, size_t length)
{
    uint64_t words[512];
    for (size_t done = 0; done < length / 8; done += COUNT_OF(words)) {
        size_t count =
            (length / 8) - done < COUNT_OF(words) ? (length / 8) - done : COUNT_OF(words);
        generate((seed << 48) + (offset / 8) + done, words, count);
        memcpy((char *)bytes + (8 * done), words, 8 * count);
    }
}

static void write_contents(int fd, uint64_t seed, uint64_t offset, size_t length)
{
    uint64_t words[8192];
    for (size_t done = 0; done < length; done += sizeof words) {
        size_t part = length - done < sizeof words ? length - done : sizeof words;
        generate((seed << 48) + ((offset + done) / 8), words, (part + 7) / 8);
        EQUAL(write(fd, words, part), part);
    }
}

void file_rewrite(test_file *file, uint64_t bytes, uint64_t seed)
{
    file->bytes = bytes;
    file->seed = seed;
    EQUAL(lseek(file->writable, 0, SEEK_SET), 0);
    write_contents(file->writable, seed, 0, bytes);
    EQUAL(ftruncate(file->writable, (off_t)bytes), 0);
}

void file_create(test_file *file, uint64_t bytes, uint64_t seed)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/driver-%d", setting.directory, (int)getpid());
    *file = (test_file){.writable = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600), .gate = -1};
    AT_LEAST(file->writable, 0);
    file->readable = open(path, O_RDONLY | (setting.direct ? O_DIRECT : 0));
    AT_LEAST(file->readable, 0);
    file->fd = dup(file->readable);
    EQUAL(unlink(path), 0);
    file_rewrite(file, bytes, seed);
}

void file_close(test_file *file)
{
    EQUAL(close(file->fd), 0);
    EQUAL(close(file->readable), 0);
    EQUAL(close(file->writable), 0);
    CHECK(file->gate < 0 || close(file->gate) == 0);
    *file = (test_file){0};
}

void file_break(const test_file *file)
{
    EQUAL(dup2(file->writable, file->fd), file->fd);
}

void file_stall(test_file *file)
{
    int ends[2];
    EQUAL(pipe(ends), 0);
    EQUAL(dup2(ends[0], file->fd), file->fd);
    EQUAL(close(ends[0]), 0);
    file->gate = ends[1];
}

void file_feed(const test_file *file, uint64_t offset, size_t length)
{
    write_contents(file->gate, file->seed, offset, length);
}

void file_end_stall(test_file *file)
{
    EQUAL(close(file->gate), 0);
    file->gate = -1;
}

void file_mend(const test_file *file)
{
    if (lseek(file->fd, 0, SEEK_CUR) < 0) {
        rig_await_stalls();
    }
    EQUAL(dup2(file->readable, file->fd), file->fd);
}
