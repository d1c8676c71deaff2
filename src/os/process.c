#include "os/process.h"

#include <sys/mman.h>
#include <unistd.h>

void *wr_os_allocate(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED) {
        return NULL;
    }
    (void)madvise(memory, size, MADV_WIPEONFORK);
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

/* The kernel takes this advice for no other kind of memory. */
bool wr_os_is_private(void *page)
{
    return madvise(page, 1, MADV_WIPEONFORK) == 0 && madvise(page, 1, MADV_KEEPONFORK) == 0;
}
