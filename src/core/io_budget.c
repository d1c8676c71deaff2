#include "core/io_budget.h"

bool wr_budget_fits(wr_io_budget budget, uint32_t file, uint64_t block)
{
    const bool can_grow = budget.width < budget.combine;

    if (budget.width == 0 || file != budget.file) {
        return false;
    }
    if (block < budget.low) {
        return budget.merges && can_grow && budget.low - block == 1;
    }
    return block - budget.low == budget.width ? can_grow
                                              : budget.merges && block - budget.low < budget.width;
}

wr_io_budget wr_budget_spend(wr_io_budget budget, uint32_t file, uint64_t block)
{
    wr_io_budget next = budget;

    if (!wr_budget_fits(budget, file, block)) {
        next.left = budget.left > 0 ? budget.left - 1 : 0;
        next.file = file;
        next.low = block;
        next.width = 1;
    } else if (block < budget.low) {
        next.low = block;
        next.width++;
    } else if (block - budget.low == budget.width) {
        next.width++;
    }
    return next;
}
