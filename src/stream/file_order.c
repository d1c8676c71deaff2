#include "stream/file_order.h"

#include "buffer/page_table.h"
#include "buffer/pin.h"

/* Sorting a window pays if so many of its runs become one. */
enum {
    FEWEST_RUNS_JOINED = 4
};

/* How many ascending runs the pages come in. A block that its run has already ends none. */
static uint32_t count_runs(const wr_page_item *pages, uint32_t count, uint32_t combine)
{
    const wr_page_item *first = pages;
    uint32_t length = 1;
    uint32_t runs = 1;

    for (const wr_page_item *page = pages + 1; page < pages + count; page++) {
        const uint64_t place = page->file == first->file ? page->block - first->block : UINT64_MAX;

        if (place > length || place == combine) {
            first = page;
            length = 1;
            runs++;
        } else if (place == length) {
            length++;
        }
    }
    return runs;
}

/* A guess that spares a sort: most pages are the first in their stretch of 16 blocks. */
static bool seem_scattered(const wr_page_item *pages, uint32_t count)
{
    uint64_t seen[16] = {0};
    uint32_t stretches = 0;

    for (const wr_page_item *page = pages; page < pages + count; page++) {
        const wr_tag stretch = {page->block / 16, 0, page->file};
        const uint64_t bit = wr_hash_of(stretch) >> 54;

        stretches += (seen[bit / 64] >> bit % 64 & 1) == 0;
        seen[bit / 64] |= 1ULL << bit % 64;
    }
    return stretches > count / 2;
}

/* Whether each can be pinned, and the missing ones read without waiting for a handle. */
static bool can_afford_all(const wr_backend *backend, const wr_page_item *pages, uint32_t count,
                           wr_io_budget budget)
{
    for (const wr_page_item *page = pages; page < pages + count; page++) {
        if (page->file >= backend->max_files || page->block == WR_NO_BLOCK) {
            return false;
        }
        if (!wr_seems_present(backend, page->file, page->block)) {
            if (budget.left == 0 && !wr_budget_fits(budget, page->file, page->block)) {
                return false;
            }
            budget = wr_budget_spend(budget, page->file, page->block);
        }
    }
    return true;
}

bool wr_sort_for_pinning(const wr_backend *backend, wr_page_item *pages, uint32_t count,
                         wr_io_budget budget)
{
    const uint32_t worthwhile = count_runs(pages, count, budget.combine) / FEWEST_RUNS_JOINED;

    if (worthwhile == 0 || seem_scattered(pages, count)) {
        return false;
    }
    wr_sort_pages(pages, count);
    return count_runs(pages, count, budget.combine) <= worthwhile &&
           can_afford_all(backend, pages, count, budget);
}
