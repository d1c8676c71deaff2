#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PROCESS_NUMBER_BITS = 23,
    /* Fields of /proc/PID/stat, as proc(5) numbers them. */
    STATE_FIELD = 3,
    THREADS_FIELD = 20,
    BIRTH_FIELD = 22
};

typedef struct process_status {
    uint64_t name; /* or 0 */
    bool ended;
} process_status;

void *wr_os_allocate(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory == MAP_FAILED) {
        return NULL;
    }
    (void)madvise(memory, size, MADV_WIPEONFORK);
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

void wr_os_free(void *memory, size_t size)
{
    (void)munmap(memory, size);
}

int wr_os_process_id(void)
{
    return getpid();
}

/* Whatever a program is called, the last bracket ends its name, which is field 2. */
static const char *status_field(const char *line, int field)
{
    const char *at = strrchr(line, ')');

    for (int passed = 2; at != NULL && passed < field; passed++) {
        at = strchr(at + 1, ' ');
    }
    return at != NULL ? at + 1 : NULL;
}

static process_status status_of_process(const char *path)
{
    process_status status = {0, false};
    char line[1024] = {0};
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        return status;
    }
    if (read(fd, line, sizeof line - 1) > 0 && status_field(line, BIRTH_FIELD) != NULL) {
        status.name = strtoull(status_field(line, BIRTH_FIELD), NULL, 10) << PROCESS_NUMBER_BITS |
                      strtoull(line, NULL, 10);
        /* A main thread that has left the others running is a zombie too. */
        status.ended = *status_field(line, STATE_FIELD) == 'Z' &&
                       strtoull(status_field(line, THREADS_FIELD), NULL, 10) <= 1;
    }
    (void)close(fd);
    return status;
}

static pid_t number_of_process(uint64_t name)
{
    return (pid_t)(name % (1U << PROCESS_NUMBER_BITS));
}

/* qemu-user makes up a process's own /proc/PID/stat, with another birth than the others see. */
static process_status status_of_main_thread(pid_t number)
{
    char path[48];

    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/stat", (int)number, (int)number);
    return status_of_process(path);
}

wr_process wr_os_this_process(void)
{
    wr_process process = {0, 0};
    const pid_t number = number_of_process(status_of_process("/proc/self/stat").name);
    const uint64_t name = status_of_main_thread(number).name;
    struct stat numbering;
    struct stat clocks = {0};

    /* Another namespace's /proc has other numbers. Older kernels have one clock for all. */
    if (number_of_process(name) == getpid() && stat("/proc/self/ns/pid", &numbering) == 0 &&
        (stat("/proc/self/ns/time", &clocks) == 0 || errno == ENOENT)) {
        process.name = name;
        process.namespaces = (uint64_t)numbering.st_ino << 32 ^ clocks.st_ino;
    }
    return process;
}

bool wr_os_process_has_ended(uint64_t name)
{
    const process_status status = status_of_main_thread(number_of_process(name));

    if (status.name == 0) {
        return kill(number_of_process(name), 0) != 0 && errno == ESRCH;
    }
    return status.ended || status.name != name;
}

/* A line begins "7f0000000000-7f0000001000 rw-p", where a shared mapping has an s. */
static bool maps_privately(const char *line, uintptr_t start, uintptr_t end)
{
    char *rest = NULL;
    const uintptr_t first = (uintptr_t)strtoull(line, &rest, 16);
    const uintptr_t after = (uintptr_t)strtoull(rest + 1, &rest, 16);

    return first < end && start < after && rest[4] == 'p';
}

bool wr_os_is_private(void *region, size_t size)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t room = 0;
    bool found = false;

    if (maps == NULL) {
        /* Without /proc only anonymous memory can be told: no other takes this advice. */
        return madvise(region, 1, MADV_WIPEONFORK) == 0 && madvise(region, 1, MADV_KEEPONFORK) == 0;
    }
    while (!found && getline(&line, &room, maps) > 0) {
        found = maps_privately(line, (uintptr_t)region, (uintptr_t)region + size);
    }
    free(line);
    (void)fclose(maps);
    return found;
}
