#include "buffer/page_list.h"

static bool comes_before(const wr_page_item *left, const wr_page_item *right)
{
    return left->file != right->file ? left->file < right->file : left->block < right->block;
}

/*@
  requires gap >= 1;
  SORTS;
*/
static void sort_with_gap(wr_page_item *pages, uint32_t count, uint32_t gap)
{
    /*@
      loop invariant gap <= i &&
          (\at(is_list(pages, count, FREE), Pre) ==> is_list(pages, count, FREE));
      loop assigns i, ALL(pages, count);
      loop variant count - i;
    */
    for (uint32_t i = gap; i < count; i++) {
        const wr_page_item moving = pages[i];
        uint32_t place = i;

        /*@
          loop invariant place <= i &&
              (\at(is_list(pages, count, FREE), Pre) ==> is_list(pages, count, FREE));
          loop assigns place, ALL(pages, count);
          loop variant place;
        */
        for (; place >= gap && comes_before(&moving, &pages[place - gap]); place -= gap) {
            pages[place] = pages[place - gap];
        }
        pages[place] = moving;
    }
}

/* Shell sort, since qsort may allocate. It costs little on the usual, nearly sorted, list. */
void wr_sort_pages(wr_page_item *pages, uint32_t count)
{
    /*@
      loop invariant gap <= count &&
          (\at(is_list(pages, count, FREE), Pre) ==> is_list(pages, count, FREE));
      loop assigns gap, ALL(pages, count);
      loop variant gap;
    */
    for (uint64_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 22 * 2 + 1;
        sort_with_gap(pages, count, (uint32_t)gap);
    }
}
