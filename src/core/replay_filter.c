#include "core/replay_filter.h"

wr_verdict wr_replay_verdict(bool exists, bool image, bool repeated, bool present)
{
    if (!exists) {
        return WR_VERDICT_NEW;
    }
    if (image) {
        return WR_VERDICT_IMAGE;
    }
    if (repeated) {
        return WR_VERDICT_REPEAT;
    }
    return present ? WR_VERDICT_PRESENT : WR_VERDICT_READ;
}

uint64_t wr_replay_find(const wr_replay_entry *entries, uint32_t capacity, uint64_t delivered,
                        uint64_t newest, uint32_t file, uint64_t block)
{
    uint64_t number = newest;

    /*@
      loop invariant number <= newest;
      loop invariant number == newest || !names(entries[newest % capacity], file, block);
      loop invariant chain_names(entries, capacity, delivered, newest, file, block) ==>
          chain_names(entries, capacity, delivered, number, file, block);
      loop assigns number;
      loop variant number;
    */
    while (number > delivered) {
        const wr_replay_entry *entry = &entries[number % capacity];

        if (entry->file == file && entry->block == block) {
            return number;
        }
        number = entry->earlier < number ? entry->earlier : 0;
    }
    return 0;
}
