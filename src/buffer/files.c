#include "buffer/files.h"

#include <errno.h>

#include "buffer/guards.h"
#include "core/extent.h"
#include "os/error.h"

wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block)
{
    (void)wr_fail(error, WR_ERR_END_OF_FILE, "reading", "it is past the end of the file");
    wr_error_add_block(error, file, block);
    return WR_ERR_END_OF_FILE;
}

wr_status wr_fail_io(wr_error *error, wr_io_op op, wr_file file, wr_block block, int system_error)
{
    const bool reading = op == WR_OP_READ;
    const char *failed = reading ? "the read failed" : "the write failed";
    const char *refused = reading ? "the read was refused (O_DIRECT needs whole, aligned sectors)"
                                  : "the write was refused (O_DIRECT needs whole, aligned sectors)";

    (void)wr_fail_errno(error, WR_ERR_IO, reading ? "reading" : "writing",
                        system_error == EINVAL ? refused : failed, system_error);
    wr_error_add_block(error, file, block);
    return WR_ERR_IO;
}

/* *extent is the hook's answer, even after an error. */
static wr_status ask_host(wr_backend *backend, wr_file file, wr_block block, wr_extent *extent,
                          wr_error *error)
{
    wr_location found = {{-1, 0, UINT64_MAX}, block, wr_file_epoch(backend, file), file};

    wr_aio_submit_staged(&backend->aio);
    const int refusal = backend->hooks.locate(backend->hooks.context, file, block, &found.extent);

    *extent = found.extent;
    if (refusal != 0 || found.extent.fd < 0 || found.extent.blocks == 0) {
        (void)wr_fail(error, WR_ERR_LOCATE, "locating",
                      refusal != 0 ? "the host's hook failed"
                                   : "the host's hook gave no descriptor, or no blocks");
        wr_error_add_block(error, file, block);
        wr_error_add_errno(error, refusal);
        return WR_ERR_LOCATE;
    }
    found.extent.blocks =
        wr_addressable_blocks(found.extent.offset, found.extent.blocks, backend->aio.block_size);
    if (found.extent.blocks == 0) {
        return wr_fail_past_end(error, file, block);
    }
    backend->last_location = found;
    return WR_OK;
}

/* How many blocks one IO may read from this one, going by the hook's last answer. */
static uint32_t known_reach(const wr_backend *backend, wr_file file, wr_block block)
{
    const wr_location *last = &backend->last_location;

    return last->file == file
               ? wr_extent_reach(last->block, last->extent.blocks, block, backend->aio.combine)
               : 0;
}

wr_status wr_locate(wr_backend *backend, wr_file file, wr_block block, wr_extent *extent,
                    wr_error *error)
{
    const wr_location *last = &backend->last_location;

    /* The last answer is reused only where asking again would cut a batch short. */
    if (backend->aio.staged_count == 0 || known_reach(backend, file, block) == 0 ||
        last->epoch != wr_file_epoch(backend, file)) {
        const wr_status status = ask_host(backend, file, block, extent, error);

        if (status != WR_OK) {
            return status;
        }
    }
    extent->fd = last->extent.fd;
    extent->offset = last->extent.offset + (block - last->block) * backend->aio.block_size;
    extent->blocks = known_reach(backend, file, block);
    return WR_OK;
}

wr_status wr_locate_span(wr_backend *backend, wr_file file, wr_block first, uint64_t count,
                         wr_extent *extent, wr_error *error)
{
    const wr_status status = ask_host(backend, file, first, extent, error);
    const uint64_t together = backend->last_location.extent.blocks;

    if (status == WR_OK) {
        extent->blocks = together < count ? together : count;
    }
    return status;
}

wr_status wr_perform_on_blocks(wr_backend *backend, wr_io_op op, wr_file file, wr_block first,
                               uint64_t count, wr_error *error)
{
    wr_extent extent = {-1, 0, 0};

    for (uint64_t done = 0; done < count; done += extent.blocks) {
        const wr_status status =
            wr_locate_span(backend, file, first + done, count - done, &extent, error);

        if (status != WR_OK) {
            return status;
        }
        const wr_io io = {
            op, extent.fd, extent.offset, extent.blocks * backend->aio.block_size, NULL, 0, 0};
        const int refusal = wr_aio_perform(&backend->aio, &io, 0).error;

        if (refusal != 0) {
            (void)wr_fail_errno(error, WR_ERR_IO, "allocating", "the file could not grow", refusal);
            wr_error_add_block(error, file, first + done);
            return WR_ERR_IO;
        }
    }
    return WR_OK;
}

static void raise_to(const wr_aio *aio, wr_atomic64 *word, uint64_t value)
{
    for (uint64_t seen = wr_load64(word, WR_RELAXED); seen < value;) {
        if (aio->local) {
            wr_store64(word, value, WR_RELAXED);
            return;
        }
        const uint64_t found = wr_cas64(word, seen, value, WR_RELAXED, WR_RELAXED);

        seen = found == seen ? value : found;
    }
}

void wr_note_dirtied(wr_backend *backend, wr_file file, wr_block first, wr_block last)
{
    wr_file_state *state = &backend->files[file];

    raise_to(&backend->aio, &backend->pool->files_changed, (uint64_t)file + 1);
    raise_to(&backend->aio, &state->below_top, WR_NO_BLOCK - first);
    raise_to(&backend->aio, &state->end, last + 1);
    (void)wr_aio_add(&backend->aio, &state->dirtied, 1);
}

void wr_note_cleaned(const wr_backend *backend, wr_file file, uint32_t pages)
{
    wr_atomic64 *cleaned = &backend->files[file].cleaned;

    if (backend->aio.local) {
        (void)wr_aio_add(&backend->aio, cleaned, pages);
        return;
    }
    /* Release: a checkpoint that counts these pages as synced knows which blocks to sync. */
    (void)wr_fetch_add64(cleaned, pages, WR_RELEASE);
    WR_TRACE_WRITE(NoteCleaned, NULL, file, pages);
}

wr_status wr_release_file(wr_backend *backend, wr_file file)
{
    const wr_status status = wr_check_file(backend, &backend->error, "releasing", file);

    if (status != WR_OK) {
        return status;
    }
    WR_TRACE(CallCloseFile, NULL, 0, 0);
    if (!wr_aio_drain(&backend->aio)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, "releasing a file");
    }
    WR_TRACE(CloseFile, NULL, 0, 0);
    backend->last_location.file = WR_NO_FILE;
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
        wr_note_dirtied(backend, file, first, first + count - 1);
        wr_note_cleaned(backend, file, 1);
    }
    return status;
}
