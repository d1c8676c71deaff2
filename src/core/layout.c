#include "core/layout.h"

uint64_t wr_array_bytes(uint32_t count, uint32_t size)
{
    return (uint64_t)count * size;
}

uint64_t wr_array_after(uint64_t start, uint64_t bytes)
{
    return (start + bytes + WR_ARRAY_ALIGNMENT - 1) / WR_ARRAY_ALIGNMENT * WR_ARRAY_ALIGNMENT;
}

wr_table_size wr_size_table(uint32_t blocks)
{
    uint32_t buckets = 2;
    uint32_t bits = 1;

    /*@
      loop invariant power_of_two: 1 <= bits < buckets && buckets == two_to(bits);
      loop invariant bounded: buckets < 3 * blocks;
      loop invariant least: buckets == 2 || buckets < 2 * (blocks + blocks / 2);
      loop assigns buckets, bits;
      loop variant 3 * blocks - buckets;
    */
    while (buckets < blocks + blocks / 2) {
        buckets *= 2;
        bits++;
    }
    const wr_table_size size = {buckets, bits};

    return size;
}
