#include "sqlite/read_around.h"

#include <unistd.h>

#define FIRST_DECISION 512U /* leaves */
#define CHUNK STORE_LONGEST_ADVICE
#define LEAVES_PER_CHUNK 2U
#define CHUNKS_PER_PROBE 256U

/* Under a limit on memory, the start of the stretch is evicted before its end has been read. */
static bool is_kept(const struct read_around *around, struct store *store)
{
    uint64_t chunks = (around->next - around->start) / CHUNK;
    uint64_t never_probed = around->start + chunks / CHUNKS_PER_PROBE * CHUNK;
    return chunks % CHUNKS_PER_PROBE != 0 ||
           store_kernel_holds(store, (uint32_t)(never_probed / store->geometry.page_size) + 1);
}

bool read_around_step(struct read_around *around, struct store *store, uint32_t leaf)
{
    uint32_t leaves = ++around->leaves;
    if (!around->started) {
        around->lowest = leaves == 1 || leaf < around->lowest ? leaf : around->lowest;
        around->highest = leaf > around->highest ? leaf : around->highest;
        return leaves >= FIRST_DECISION && (leaves & (leaves - 1)) == 0;
    }
    if (around->next < around->end && leaves % LEAVES_PER_CHUNK == 0) {
        store_advise(store, CHUNK, around->next);
        around->next += CHUNK;
        around->end = is_kept(around, store) ? around->end : 0;
    }
    return false;
}

void read_around_consider(struct read_around *around, const struct store *store,
                          uint64_t leaves_to_come)
{
    uint64_t page_size = store->geometry.page_size;
    uint64_t pages = (uint64_t)around->highest - around->lowest + 1;
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    bool scattered = pages / 8 >= around->leaves;
    bool mostly_wanted = leaves_to_come + around->leaves >= pages - pages / 6; /* by estimate */
    around->started =
        store_trusts_kernel(store) && scattered && mostly_wanted && pages * page_size <= memory / 4;
    around->start = around->next = (around->lowest - 1) * page_size;
    around->end = around->highest * page_size;
}
