/*
 * A block's home: the frame that it is given if that frame is free. It follows from the
 * block's number alone, so the processor fetches a page that is at home, and its header, without
 * waiting for the page table. Neighbouring blocks have neighbouring homes, so a read of them is one
 * piece of memory, in whatever order they were asked for.
 */
#ifndef WR_CORE_HOME_H
#define WR_CORE_HOME_H

#include <stdint.h>

/* The home of a file's first block. Those of files 0, 1, 2 and so on lie far apart. */
/*@
  requires a_pool: 1 <= frames <= 0x40000000;
  assigns \nothing;
  ensures in_the_pool: \result < frames;
  ensures golden: \result == file * 0x9E3779B9 % 0x100000000 * frames / 0x100000000;
*/
uint32_t wr_first_home(uint32_t frames, uint32_t file);

/*@
  requires a_pool: first < frames <= 0x40000000;
  assigns \nothing;
  ensures in_the_pool: \result < frames;
  ensures in_a_circle: \result == first + block % frames || \result == first + block % frames -
  frames;
*/
uint32_t wr_home_after(uint32_t frames, uint32_t first, uint64_t block);

#endif
