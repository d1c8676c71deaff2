#include "buffer/files.h"

#include "core/extent.h"
#include "os/error.h"

wr_status wr_fail_past_end(wr_error *error, wr_file file, wr_block block)
{
    (void)wr_fail(error, WR_ERR_END_OF_FILE, "reading", "it is past the end of the file");
    wr_error_add_block(error, file, block);
    return WR_ERR_END_OF_FILE;
}

wr_status wr_fail_no_such_file(wr_error *error, const char *operation, wr_file file)
{
    (void)wr_fail(error, WR_ERR_ARGUMENT, operation, "the file's number is not below max_files");
    wr_error_add_block(error, file, WR_NO_BLOCK);
    return WR_ERR_ARGUMENT;
}

static wr_status ask_host(wr_backend *backend, wr_file file, wr_block block, wr_error *error)
{
    wr_location found = {{-1, 0, UINT64_MAX}, block, file};

    wr_aio_submit_staged(&backend->aio);
    const int refusal = backend->hooks.locate(backend->hooks.context, file, block, &found.extent);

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
    if (backend->aio.staged_count == 0 || known_reach(backend, file, block) == 0) {
        const wr_status status = ask_host(backend, file, block, error);

        if (status != WR_OK) {
            return status;
        }
    }
    extent->fd = last->extent.fd;
    extent->offset = last->extent.offset + (block - last->block) * backend->aio.block_size;
    extent->blocks = known_reach(backend, file, block);
    return WR_OK;
}

wr_status wr_release_file(wr_backend *backend, wr_file file)
{
    if (file >= backend->max_files) {
        return wr_fail_no_such_file(&backend->error, "releasing", file);
    }
    WR_TRACE(CallCloseFile, NULL, 0, 0);
    wr_aio_drain(&backend->aio);
    WR_TRACE(CloseFile, NULL, 0, 0);
    backend->last_location.file = WR_NO_FILE;
    return WR_OK;
}

wr_status wr_invalidate_file(wr_backend *backend, wr_file file)
{
    if (file >= backend->max_files) {
        return wr_fail_no_such_file(&backend->error, "invalidating", file);
    }
    /* Release: pairs with wr_file_epoch. */
    (void)wr_fetch_add64(&backend->epochs[file], 1, WR_RELEASE);
    WR_TRACE(InvalidateFile, NULL, 0, 0);
    return WR_OK;
}
