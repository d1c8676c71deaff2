#include "buffer/page_list.h"

/*@
  requires \valid_read(left) && \valid_read(right);
  assigns \nothing;
  ensures exact: \result <==> is_before(*left, *right);
*/
static bool comes_before(const wr_page_item *left, const wr_page_item *right)
{
    return left->file != right->file ? left->file < right->file : left->block < right->block;
}

/*@
  requires gap >= 1;
  SORTS;
  ensures in_file_order: gap == 1 ==> in_order_but(pages, count, count);
*/
static void sort_with_gap(wr_page_item *pages, uint32_t count, uint32_t gap)
{
    /*@
      loop invariant gap <= i &&
          (\at(is_list(pages, count, FREE), Pre) ==> is_list(pages, count, FREE));
      loop invariant gap == 1 ==> in_order_but(pages, \min(i, count), count);
      loop assigns i, ALL(pages, count);
      loop variant count - i;
    */
    for (uint32_t i = gap; i < count; i++) {
        const wr_page_item moving = pages[i];
        uint32_t place = i;

        /*@
          loop invariant place <= i &&
              (\at(is_list(pages, count, FREE), Pre) ==> is_list(pages, count, FREE));
          loop invariant gap == 1 ==> in_order_but(pages, i + 1, place);
          loop invariant gap == 1 ==> \forall integer b;
              place < b <= i ==> is_before(moving, pages[b]);
          loop assigns place, ALL(pages, count);
          loop variant place;
        */
        for (; place >= gap && comes_before(&moving, &pages[place - gap]); place -= gap) {
            pages[place] = pages[place - gap];
        }
        pages[place] = moving;
    }
}

/*@
  assigns \nothing;
  ensures nearest_odd_to_five_elevenths: \result % 2 == 1 && -11 <= 5 * gap - 11 * \result < 11;
*/
static uint32_t next_gap(uint32_t gap)
{
    return (uint32_t)((uint64_t)gap * 5 / 22 * 2 + 1);
}

/* Shell sort, since qsort may allocate. It costs little on the usual, nearly sorted, list. */
void wr_sort_pages(wr_page_item *pages, uint32_t count)
{
    /*@
      loop invariant gap <= count &&
          (\at(is_list(pages, count, FREE), Pre) ==> is_list(pages, count, FREE));
      loop invariant gap <= 1 ==> in_order_but(pages, count, count);
      loop assigns gap, ALL(pages, count);
      loop variant gap;
    */
    for (uint32_t gap = count; gap > 1;) {
        gap = next_gap(gap);
        sort_with_gap(pages, count, gap);
    }
}
