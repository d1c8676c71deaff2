/* The host's files: where their blocks are, which pages are current, and what has been changed. */
#ifndef WR_BUFFER_FILES_H
#define WR_BUFFER_FILES_H

#include "buffer/backend.h"

static inline uint64_t wr_file_epoch(const wr_backend *backend, wr_file file)
{
    /* Acquire: a read for the new epoch is issued after the change that called for it. */
    return wr_load64(&backend->epochs[file], WR_ACQUIRE);
}

/*
 * On success extent->blocks is from 1 to the most that one IO may cover. Submits what is staged if
 * it has to run the hook. `error` may be NULL, here and in the next two.
 */
wr_status wr_locate(wr_backend *backend, wr_file file, wr_block block, wr_extent *extent,
                    wr_error *error);

/* The same, for as many of `count` blocks as lie together. It always runs the hook, and an error
 * leaves that hook's answer in *extent. */
wr_status wr_locate_span(wr_backend *backend, wr_file file, wr_block first, uint64_t count,
                         wr_extent *extent, wr_error *error);

/* Does one of the operations that move no bytes, inline, on each extent of those blocks. */
wr_status wr_perform_on_blocks(wr_backend *backend, wr_io_op op, wr_file file, wr_block first,
                               uint64_t count, wr_error *error);

/* Counts a change to blocks `first` to `last`, which wr_note_cleaned is to balance. */
void wr_note_dirtied(wr_backend *backend, wr_file file, wr_block first, wr_block last);

/* Comes before the pages turn clean, so that a checkpoint that finds them clean syncs the file. */
void wr_note_cleaned(const wr_backend *backend, wr_file file, uint32_t pages);

/* The error for a block that does not exist. */
wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block);

/* The error for a read or a write that the kernel failed. */
wr_status wr_fail_io(wr_error *error, wr_io_op op, wr_file file, wr_block block, int system_error);

#endif
