/* Whether replay reads a record's block ahead, and if not, why: Verdict in spec/Replay.tla. */
#ifndef WR_CORE_REPLAY_FILTER_H
#define WR_CORE_REPLAY_FILTER_H

#include <stdbool.h>
#include <stdint.h>

typedef enum wr_verdict {
    WR_VERDICT_READ,
    WR_VERDICT_NEW,
    WR_VERDICT_IMAGE,
    WR_VERDICT_REPEAT,
    WR_VERDICT_PRESENT,
    WR_VERDICT_NONE /* there is no block, or no look-ahead */
} wr_verdict;

/*
 * A record in the window. Records are numbered from 1 in the log's order, and number n lies in
 * entry n % capacity. Those whose blocks hash alike are chained, newest first. A link to a record
 * that has left the window ends its chain, so nothing is ever unlinked.
 */
typedef struct wr_replay_entry {
    uint64_t block;
    uint64_t earlier;
    uint32_t file;
    wr_verdict verdict;
    bool image;
} wr_replay_entry;

/*@
  assigns \nothing;
  ensures reads_only_the_rest: \result == WR_VERDICT_READ <==>
      exists && !image && !repeated && !present;
  ensures first_reason: \result ==
      (!exists ? WR_VERDICT_NEW : image ? WR_VERDICT_IMAGE : repeated ? WR_VERDICT_REPEAT :
       present ? WR_VERDICT_PRESENT : WR_VERDICT_READ);
*/
wr_verdict wr_replay_verdict(bool exists, bool image, bool repeated, bool present);

/*@
  predicate names(wr_replay_entry entry, integer file, integer block) =
      entry.file == file && entry.block == block;

  predicate chain_names{L}(wr_replay_entry *entries, integer capacity, integer delivered,
                           integer number, integer file, integer block) =
      \let entry = entries + number % capacity;
      number > delivered && (names(*entry, file, block) ||
          (0 <= entry->earlier < number &&
           chain_names(entries, capacity, delivered, entry->earlier, file, block)));
*/

/* A record of the chain from `newest` that is in the window and names the block, or 0. */
/*@
  requires capacity >= 1 && \valid_read(entries + (0 .. capacity - 1));
  assigns \nothing;
  ensures no_false_repeat: \result == 0 ||
      (delivered < \result <= newest && names(entries[\result % capacity], file, block));
  ensures no_missed_repeat:
      chain_names(entries, capacity, delivered, newest, file, block) ==> \result != 0;
  ensures newest_first: newest > delivered && names(entries[newest % capacity], file, block) ==>
      \result == newest;
*/
uint64_t wr_replay_find(const wr_replay_entry *entries, uint32_t capacity, uint64_t delivered,
                        uint64_t newest, uint32_t file, uint64_t block);

#endif
