/*
 * A cheap count of the IOs that a window of look-ahead will need, so that pinning can stop before
 * the handles run out. If the count is too low, issuing waits for a handle.
 */
#ifndef WR_CORE_IO_BUDGET_H
#define WR_CORE_IO_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

typedef struct wr_io_budget {
    uint64_t low; /* the last IO covers `width` blocks from here; none at first */
    uint32_t width;
    uint32_t file;
    uint32_t left; /* IOs still to be had */
    uint32_t combine;
    bool merges; /* repeats, and blocks out of order, can share an IO */
} wr_io_budget;

/*@
  predicate fits_last_io(wr_io_budget budget, integer file, integer block) =
      budget.width > 0 && file == budget.file &&
      ((budget.width < budget.combine && block == budget.low + budget.width) ||
       (budget.merges && budget.low <= block < budget.low + budget.width) ||
       (budget.merges && budget.width < budget.combine && block == budget.low - 1));
*/

/*@
  assigns \nothing;
  ensures exact: \result <==> fits_last_io(budget, file, block);
*/
bool wr_budget_fits(wr_io_budget budget, uint32_t file, uint64_t block);

/*@
  assigns \nothing;
  ensures same_rules: \result.combine == budget.combine && (\result.merges <==> budget.merges);
  ensures grows: fits_last_io(budget, file, block) ==>
      \result.left == budget.left && \result.file == file &&
      \result.low == \min(budget.low, block) &&
      \result.low + \result.width == \max(budget.low + budget.width, block + 1);
  ensures opens: !fits_last_io(budget, file, block) ==>
      \result.left == \max(budget.left - 1, 0) && \result.file == file &&
      \result.low == block && \result.width == 1;
*/
wr_io_budget wr_budget_spend(wr_io_budget budget, uint32_t file, uint64_t block);

#endif
