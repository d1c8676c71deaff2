/* What a read has brought in, and how a short one goes on (B18). */
#ifndef WR_CORE_ARRIVAL_H
#define WR_CORE_ARRIVAL_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

/* How often a read may be cut off inside one block, and start that block again. */
#define WR_MOST_RESTARTS 16U
/* More than any read asks for. */
#define WR_MOST_BYTES 0x7FFFFFFF
#define WR_LARGEST_ERRNO 4095

typedef struct wr_io_result {
    uint64_t bytes;
    int error;   /* the errno that stopped the read, or 0 */
    bool at_end; /* the file is known to end where the read did */
} wr_io_result;

/* The block that a read last went back to, and how many times running it has. */
typedef struct wr_restarts {
    uint64_t at;
    uint32_t count;
} wr_restarts;

/* A host's answer to an IO of `length` bytes, or -EIO if no system call could have given it. */
/*@
  assigns \nothing;
  ensures kept: -WR_LARGEST_ERRNO <= answer <= \min(length, WR_MOST_BYTES) ==> \result == answer;
  ensures impossible: answer < -WR_LARGEST_ERRNO || answer > \min(length, WR_MOST_BYTES) ==>
      \result == -EIO;
*/
int32_t wr_plausible_answer(int64_t answer, uint64_t length);

/* A completion carries bytes or a negative errno. It cannot tell a short read from the file's end.
 */
/*@
  requires an_errno: answer > -WR_MOST_BYTES;
  assigns \nothing;
  ensures read: answer >= 0 ==> \result.bytes == answer && \result.error == 0;
  ensures failed: answer < 0 ==> \result.bytes == 0 && \result.error == -answer;
  ensures end_unknown: !\result.at_end;
*/
wr_io_result wr_result_of_completion(int32_t answer);

/* Adds one system call's answer to a read that is being done inline. */
/*@
  requires going: so_far.error == 0 && !so_far.at_end;
  requires in_range: so_far.bytes <= WR_MOST_BYTES && -WR_MOST_BYTES < answer <= WR_MOST_BYTES;
  assigns \nothing;
  ensures adds_up: \result.bytes == so_far.bytes + \max(answer, 0);
  ensures end_of_file: \result.at_end <==> answer == 0;
  ensures failed: \result.error == (answer < 0 && answer != -EINTR ? -answer : 0);
*/
wr_io_result wr_result_after_read(wr_io_result so_far, int64_t answer);

/*@
  requires in_range: restarts.count <= WR_MOST_RESTARTS;
  assigns \nothing;
  ensures remembers: \result.at == block_start;
  ensures counts: \result.count == (block_start == restarts.at ? restarts.count + 1 : 1);
*/
wr_restarts wr_restart_block(wr_restarts restarts, uint64_t block_start);

/*
 * The length of a block, given the bytes that arrived from its start onwards; 0 if it did not
 * arrive. Part of a block counts only where the file is known to end.
 */
/*@
  assigns \nothing;
  ensures whole: bytes >= block_size ==> \result == block_size;
  ensures last_of_file: bytes < block_size && at_end ==> \result == bytes;
  ensures cut_short: bytes < block_size && !at_end ==> \result == 0;
*/
uint32_t wr_arrived_length(uint64_t bytes, bool at_end, uint32_t block_size);

#endif
