#include "core/home.h"

uint32_t wr_first_home(uint32_t frames, uint32_t file)
{
    const uint64_t fraction = file * 0x9E3779B9ULL % 0x100000000ULL;

    return (uint32_t)(fraction * frames / 0x100000000ULL);
}

uint32_t wr_home_after(uint32_t frames, uint32_t first, uint64_t block)
{
    /* A file that fits in the pool needs no division. */
    const uint32_t home = first + (uint32_t)(block < frames ? block : block % frames);

    return home < frames ? home : home - frames;
}
