#include "pool/locate.h"

#include "core/extent.h"
#include "pool/descriptors.h"
#include "pool/files.h"
#include "pool/guards.h"
#include "pool/segments.h"

#define UNLIMITED UINT64_MAX

/* What the locate hook is given to fill in. */
static const wr_extent UNANSWERED = {WR_NO_FD, 0, UNLIMITED};

/*@
  requires THE_BACKEND && attached && nothing_staged && \valid_read(start);
  assigns \nothing;
  ensures as_the_hook_says:
      GIVEN(host_locate, block) == (uint64_t)(start->block + distance) && (\result <==>
        CALLED(host_locate, \result == 0 && extent->fd == OWN(start)->extent.fd && extent->offset ==
          (uint64_t)(OWN(start)->extent.offset + (uint64_t)(OWN(distance) * BLOCK_SIZE))));
*/
static bool lies_after(const wr_backend *backend, const wr_location *start, uint64_t distance)
{
    /*@ calls host_locate; */
    wr_extent extent = UNANSWERED;

    return backend->hooks.locate(backend->hooks.context, start->file, start->block + distance,
                                 &extent) == 0 &&
           extent.fd == start->extent.fd &&
           extent.offset == start->extent.offset + distance * wr_block_size(backend);
}

/*
 * A hook that names no limit may have forgotten to, and is still right about each block. It is
 * asked about every block that an IO on pages can have, and the end of a longer span is found by
 * halving.
 */
/*@
  requires THE_BACKEND && attached && nothing_staged && \valid_read(start) && count >= 1;
  assigns \nothing;
  ensures in_range: 1 <= \result <= count;
  ensures its_last_block: \result > 1 && \result - 1 == watched_number ==> SAID_TO_FOLLOW;
  ensures each_of_an_io: 1 <= watched_number < \min(\result, WR_MAX_COMBINE) ==> SAID_TO_FOLLOW;
  ensures longest: \result == watched_number < count ==> SAID_NOT_TO_FOLLOW;
*/
static uint64_t count_together(const wr_backend *backend, const wr_location *start, uint64_t count)
{
    uint64_t together = 1;

    /*@
      loop invariant 1 <= together <= count;
      loop invariant together <= WR_MAX_COMBINE &&
          (1 <= watched_number < together ==> SAID_TO_FOLLOW);
      loop assigns together;
      loop variant count - together;
    */
    for (; together < count && together < WR_MAX_COMBINE; together++) {
        if (!lies_after(backend, start, together)) {
            return together;
        }
    }
    /*@
      loop invariant 1 <= together <= most <= count &&
          (together < most ==> together < asked <= most);
      loop invariant halving: asked == count || asked == most - (most - together) / 2;
      loop invariant together >= \min(count, WR_MAX_COMBINE) && (1 <= watched_number &&
            (watched_number < \min(count, WR_MAX_COMBINE) || watched_number == together - 1) ==>
            SAID_TO_FOLLOW) && (most == watched_number < count ==> SAID_NOT_TO_FOLLOW);
      loop assigns together, most, asked;
      loop variant most - together;
    */
    for (uint64_t most = count, asked = count; together < most;
         asked = most - (most - together) / 2) {
        if (lies_after(backend, start, asked - 1)) {
            together = asked;
        } else {
            most = asked - 1;
        }
    }
    return together;
}

/* On success *found reaches at least one block, and as far as the hook says if all `count` fit. */
/*@
  requires ready: THE_BACKEND && READY && count >= 1 && is_error(error);
  requires OUT(found) && found->file < FILES && BASE(found) != BASE(error);
  assigns WAITING, found->extent, the_backend.asked_incarnation, *error;
  GOT_THROUGH(READY);
  ensures found: \result == WR_OK ? is_extent(found->extent, found->file, found->block) :
      blames(error, found->file, found->block);
  ensures believes_the_hook: (\result == WR_ERR_LOCATE <==>
        CALLED(host_locate, \result != 0 || extent->fd < 0 || extent->blocks == 0)) &&
      (\result == WR_OK ==> \let reach = ANSWER(wr_addressable_blocks);
        found->extent.blocks == (CALLED(host_locate, extent->blocks == UNLIMITED) &&
          ANSWER(count_together) < \min(count, reach) ? ANSWER(count_together) : reach));
*/
static wr_status ask_host(wr_backend *backend, uint64_t count, wr_location *found, wr_error *error)
{
    /*@ calls host_locate; */
    wr_extent *extent = &found->extent;

    wr_aio_submit_staged(&backend->aio);
    /* If the file is forgotten meanwhile, the answer must not pass for one about its successor. */
    backend->asked_incarnation = wr_file_incarnation(&backend->files[found->file]);
    const int refusal =
        backend->hooks.locate(backend->hooks.context, found->file, found->block, extent);

    if (refusal != 0 || extent->fd < 0 || extent->blocks == 0) {
        (void)wr_fail_errno(error, WR_ERR_LOCATE, "locating",
                            refusal != 0 ? "the host's hook failed"
                                         : "the host's hook gave no descriptor, or no blocks",
                            refusal);
        return wr_blame(error, found->file, found->block, WR_ERR_LOCATE);
    }
    const uint64_t addressable =
        wr_addressable_blocks(extent->offset, extent->blocks, wr_block_size(backend));

    if (addressable == 0) {
        return wr_fail_past_end(error, found->file, found->block);
    }
    const uint64_t wanted = wr_min(count, addressable);
    const uint64_t together =
        extent->blocks == UNLIMITED ? count_together(backend, found, wanted) : wanted;

    extent->blocks = together < wanted ? together : addressable;
    return WR_OK;
}

/* How many of `count` blocks from this one lie in the hook's last answer. */
static uint32_t known_reach(const wr_backend *backend, wr_file file, wr_block block, uint32_t count)
{
    const wr_location *last = &backend->last_location;

    return last->file == file ? wr_extent_reach(last->block, last->extent.blocks, block, count) : 0;
}

/*@
  requires known: THE_BACKEND && attached && location_sound && LAST.file < FILES &&
      LAST.block <= first < LAST.block + LAST.extent.blocks;
  requires count >= 1 && OUT(extent);
  assigns *extent;
  ensures found: is_extent(*extent, LAST.file, first);
  ensures as_far_as_known: extent->blocks == \min(count, LAST.block + LAST.extent.blocks - first);
*/
static void cut_last_answer(const wr_backend *backend, wr_block first, uint32_t count,
                            wr_extent *extent)
{
    const wr_location *last = &backend->last_location;
    const uint64_t skipped = first - last->block;
    const uint32_t reach = wr_extent_reach(last->block, last->extent.blocks, first, count);

    /*@ assert within: (skipped + reach) * BLOCK_SIZE <= LAST.extent.blocks * BLOCK_SIZE; */
    /*@
      assert adds_up: skipped * BLOCK_SIZE + reach * BLOCK_SIZE == (skipped + reach) * BLOCK_SIZE;
    */
    extent->fd = last->extent.fd;
    extent->offset = last->extent.offset + skipped * wr_block_size(backend);
    extent->blocks = reach;
}

wr_status wr_locate(wr_backend *backend, const wr_call *call, wr_io_op op, wr_file file,
                    wr_block first, uint32_t count, wr_extent *extent, wr_error *error)
{
    const wr_location *last = &backend->last_location;
    const uint32_t wanted = (uint32_t)wr_min(count, backend->aio.pool.combine);
    wr_location found = {UNANSWERED, first, wr_file_epoch(backend, file), file};

    /* The last answer is reused only where asking again would cut a batch of reads short. */
    if (op != WR_OP_READ || backend->aio.staged_count == 0 ||
        known_reach(backend, file, first, wanted) == 0 || last->epoch != found.epoch) {
        wr_status status = ask_host(backend, wanted, &found, error);

        if (status == WR_OK) {
            status =
                wr_admit_descriptor(backend, call, op, file, first, found.extent.fd, NULL, error);
        }
        if (status != WR_OK) {
            return status;
        }
        backend->last_location = found;
    }
    cut_last_answer(backend, first, wanted, extent);
    return WR_OK;
}

wr_status wr_locate_span(wr_backend *backend, wr_file file, wr_block first, uint64_t count,
                         wr_extent *extent, wr_error *error)
{
    wr_location found = {UNANSWERED, first, 0, file};
    const wr_status status = ask_host(backend, count, &found, error);

    *extent = found.extent;
    if (status == WR_OK) {
        extent->blocks = wr_min(extent->blocks, count);
    }
    return status;
}

wr_status wr_perform_on_blocks(wr_backend *backend, wr_io_op op, wr_file file, wr_block first,
                               uint64_t count, wr_error *error)
{
    wr_extent extent = WR_NO_EXTENT;

    for (uint64_t done = 0; done < count; done += extent.blocks) {
        wr_status status =
            wr_locate_span(backend, file, first + done, count - done, &extent, error);

        if (status == WR_OK && op == WR_OP_ALLOCATE) {
            status = wr_admit_descriptor(backend, wr_hosts_call(backend), op, file, first + done,
                                         extent.fd, NULL, error);
        }
        if (status != WR_OK) {
            return status;
        }
        const wr_io io = {
            op, extent.fd, extent.offset, extent.blocks * wr_block_size(backend), NULL, 0, 0};
        const int refusal = wr_aio_perform(&backend->aio, &io, 0).error;

        if (refusal != 0) {
            (void)wr_fail_errno(error, WR_ERR_IO, "allocating", "the file could not grow", refusal);
            return wr_blame(error, file, first + done, WR_ERR_IO);
        }
        if (op == WR_OP_ALLOCATE) {
            wr_note_blocks(backend, file, first + done, first + done + extent.blocks - 1);
            wr_note_segment_written(backend, file,
                                    wr_place_write(backend, file, first + done, extent.fd).segment);
        }
    }
    return WR_OK;
}

wr_status wr_extend_file(wr_backend *backend, wr_file file, wr_block first, uint64_t count)
{
    wr_status status = wr_check_file(backend, &backend->error, "extending", file);

    if (status != WR_OK || count == 0) {
        return status;
    }
    if (first > WR_NO_BLOCK - count) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, "extending a file",
                       "every block must be below WR_NO_BLOCK");
    }
    status = wr_perform_on_blocks(backend, WR_OP_ALLOCATE, file, first, count, &backend->error);
    if (status == WR_OK) {
        WR_TRACE(ExtendFile, NULL, first, count);
        wr_note_dirtied(backend, file);
        wr_note_cleaned(backend, file, 1);
    }
    return status;
}
