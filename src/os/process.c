#include "os/process.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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
