/* Touches the first byte of each listed block with no pool: the kernel's page cache does it all. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/bench.h"

typedef struct {
    uint64_t *blocks;
    size_t count;
} block_list;

static block_list load(const char *path)
{
    FILE *file = fopen(path, "re");
    require(file != NULL, path);
    block_list list = {0};
    FILE *growing = open_memstream((char **)&list.blocks, &list.count);
    require(growing != NULL, path);
    for (char line[32]; fgets(line, sizeof line, file) != NULL;) {
        uint64_t block = strtoull(line, NULL, 10);
        require(fwrite(&block, sizeof block, 1, growing) == 1, path);
    }
    require(fclose(growing) == 0 && fclose(file) == 0, path);
    list.count /= sizeof(uint64_t);
    return list;
}

/* `map` is NULL for pread. */
static uint64_t touch(int fd, const volatile unsigned char *map, const block_list *list)
{
    static unsigned char page[BLOCK];
    uint64_t sum = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint64_t offset = list->blocks[i] * BLOCK;
        require(map != NULL || pread(fd, page, BLOCK, (off_t)offset) == BLOCK, "pread");
        sum += map != NULL ? map[offset] : page[0];
    }
    return sum;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        usage("pread|mmap cold|warm FILE LIST");
    }
    int fd = open(argv[3], O_RDONLY);
    require(fd >= 0, argv[3]);
    block_list list = load(argv[4]);
    void *map = NULL;
    if (strcmp(argv[1], "mmap") == 0) {
        map = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_SHARED, fd, 0);
        require(map != MAP_FAILED, "mmap");
    }
    if (strcmp(argv[2], "cold") == 0) {
        require(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0, "posix_fadvise");
    } else {
        touch(fd, map, &list);
    }
    double started = now();
    uint64_t sum = touch(fd, map, &list);
    printf("{\"seconds\": %.9f, \"blocks\": %zu, \"sum\": %" PRIu64 "}\n", now() - started,
           list.count, sum);
    free(list.blocks);
    return 0;
}
