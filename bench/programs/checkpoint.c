/* Times a checkpoint, sync included, of dirty pages of which no two are neighbours. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/bench.h"
#include "support/scatter.h"

int main(int argc, char **argv)
{
    if (argc != 5) {
        usage("FILE PAGES DEPTH auto|sync");
    }
    int fd = open(argv[1], O_RDWR | O_DIRECT);
    require(fd >= 0, argv[1]);
    uint32_t pages = count_argument(argv[2]);
    wr_pool *pool = make_pool(
        (wr_pool_config){.blocks = pages + 1,
                         .max_backends = 1,
                         .depth = count_argument(argv[3]),
                         .method = strcmp(argv[4], "sync") == 0 ? WR_METHOD_SYNC : WR_METHOD_AUTO});
    wr_backend *backend = attach(pool, (wr_hooks){.context = &fd});
    dirty_scattered_pages(backend, pages);
    double started = now();
    require_ok(backend, wr_checkpoint(backend, NULL));
    double seconds = now() - started;
    wr_stats stats = stats_of(pool);
    printf("{\"seconds\": %.9f, \"blocks_written\": %" PRIu64 ", \"writes\": %" PRIu64 "}\n",
           seconds, stats.blocks_written, stats.writes);
    return 0;
}
