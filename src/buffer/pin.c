#include "buffer/pin.h"

#include "buffer/files.h"
#include "buffer/page_table.h"
#include "buffer/victim.h"
#include "core/usage.h"
#include "os/error.h"

static wr_header_step counted_as_use(wr_header_step step)
{
    if (step.outcome == WR_STEP_DONE) {
        step.word.flags = wr_usage_raise(step.word.flags);
    }
    return step;
}

static wr_header_step pin_and_use(wr_header_word word)
{
    return counted_as_use(wr_header_pin(word));
}

static wr_header_step install_and_use(wr_header_word word)
{
    return counted_as_use(wr_header_install(word));
}

static wr_outcome take_step(wr_backend *backend, wr_buffer buffer,
                            wr_header_step (*step_of)(wr_header_word), wr_pinned *pinned)
{
    const wr_header_step step = wr_header_apply(&backend->headers[buffer], step_of);

    pinned->buffer = buffer;
    pinned->flags = step.word.flags;
    return step.outcome;
}

/* The hit path. The buffer may be retagged between the glance and the pin, but not after it. */
static bool pin_unlocked(wr_backend *backend, const wr_atomic32 *bucket, wr_tag tag,
                         wr_pinned *pinned)
{
    const wr_buffer buffer = wr_table_glance(backend, bucket, tag);

    if (buffer == WR_NO_BUFFER || take_step(backend, buffer, pin_and_use, pinned) != WR_STEP_DONE) {
        return false;
    }
    wr_header *header = &backend->headers[buffer];

    if (wr_header_has_tag(header, tag)) {
        WR_TRACE(Pin, &header->state, buffer, 0);
        return true;
    }
    WR_TRACE(PinStray, &header->state, buffer, 0);
    (void)wr_header_apply(header, wr_header_unpin);
    WR_TRACE(Unpin, NULL, buffer, 0);
    return false;
}

/* Pins the block if it is there, or else installs the victim. With none, a miss is REFUSED. */
static wr_outcome pin_locked(wr_backend *backend, wr_atomic32 *bucket, wr_tag tag, wr_buffer victim,
                             wr_pinned *pinned)
{
    wr_outcome outcome = WR_STEP_REFUSED;

    wr_bucket_lock(bucket);
    for (wr_buffer buffer = wr_chain_first(bucket);
         buffer != WR_NO_BUFFER && outcome == WR_STEP_REFUSED;
         buffer = wr_chain_next(&backend->headers[buffer])) {
        if (wr_header_has_tag(&backend->headers[buffer], tag)) {
            outcome = take_step(backend, buffer, pin_and_use, pinned);
            WR_TRACE_IF(outcome == WR_STEP_DONE, Pin, NULL, buffer, 0);
        }
    }
    if (outcome == WR_STEP_REFUSED && victim != WR_NO_BUFFER) {
        wr_table_link(backend, bucket, victim, tag);
        outcome = take_step(backend, victim, install_and_use, pinned);
        WR_TRACE(Install, NULL, victim, 0);
    }
    WR_TRACE_IF(outcome == WR_STEP_REFUSED, Miss, NULL, 0, 0);
    wr_bucket_unlock(bucket);
    return outcome;
}

static wr_status pin_slowly(wr_backend *backend, wr_atomic32 *bucket, wr_tag tag, bool ahead,
                            wr_pinned *pinned)
{
    wr_error *error = ahead ? NULL : &backend->error;
    wr_outcome outcome = pin_locked(backend, bucket, tag, WR_NO_BUFFER, pinned);
    const wr_buffer victim =
        outcome == WR_STEP_REFUSED ? wr_find_victim(backend, !ahead) : WR_NO_BUFFER;

    if (victim != WR_NO_BUFFER) {
        outcome = pin_locked(backend, bucket, tag, victim, pinned);
        if (pinned->buffer != victim) {
            wr_return_victim(backend, victim);
        }
    }
    if (outcome == WR_STEP_DONE) {
        return WR_OK;
    }
    const wr_status status =
        outcome == WR_STEP_PIN_LIMIT
            ? wr_fail(error, WR_ERR_LIMIT, "pinning", "its buffer has too many pins")
            : wr_fail(error, WR_ERR_POOL_FULL, "pinning", "every buffer of the pool is pinned");

    wr_error_add_block(error, tag.file, tag.block);
    return status;
}

static wr_tag current_tag(const wr_backend *backend, wr_file file, wr_block block)
{
    const wr_tag tag = {block, wr_file_epoch(backend, file), file};

    return tag;
}

wr_status wr_pin(wr_backend *backend, wr_file file, wr_block block, bool ahead, wr_pinned *pinned)
{
    wr_error *error = ahead ? NULL : &backend->error;

    if (file >= backend->max_files) {
        return wr_fail_no_such_file(error, "pinning a block of", file);
    }
    if (block == WR_NO_BLOCK) {
        return wr_fail(error, WR_ERR_ARGUMENT, "pinning", "WR_NO_BLOCK is not a block");
    }
    const wr_tag tag = current_tag(backend, file, block);
    wr_atomic32 *bucket = wr_bucket_of(backend, tag);

    WR_TRACE(CallPin, &backend->epochs[file], block, 0);
    const wr_status status = pin_unlocked(backend, bucket, tag, pinned)
                                 ? WR_OK
                                 : pin_slowly(backend, bucket, tag, ahead, pinned);

    backend->pins += status == WR_OK;
    return status;
}

void wr_prefetch_bucket(const wr_backend *backend, wr_file file, wr_block block)
{
    if (file < backend->max_files) {
        wr_prefetch(wr_bucket_of(backend, current_tag(backend, file, block)));
    }
}

void wr_prefetch_header(const wr_backend *backend, wr_file file, wr_block block)
{
    if (file < backend->max_files) {
        const wr_buffer first =
            wr_chain_first(wr_bucket_of(backend, current_tag(backend, file, block)));

        if (first != WR_NO_BUFFER) {
            wr_prefetch(&backend->headers[first]);
        }
    }
}

wr_status wr_pin_buffer(wr_backend *backend, wr_file file, wr_block block, wr_buffer *buffer)
{
    wr_pinned pinned = {WR_NO_BUFFER, 0};
    const wr_status status = wr_pin(backend, file, block, false, &pinned);

    *buffer = status == WR_OK ? pinned.buffer : WR_NO_BUFFER;
    return status;
}

/* Pins are counted, not listed, so this cannot tell one backend's from another's. */
wr_status wr_check_pinned(wr_backend *backend, wr_buffer buffer, const char *operation)
{
    if (buffer >= backend->blocks) {
        return wr_fail(&backend->error, WR_ERR_ARGUMENT, operation, "the pool has no such buffer");
    }
    if (backend->pins == 0 || wr_header_load(&backend->headers[buffer]).pins == 0) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation, "the buffer is not pinned");
    }
    return WR_OK;
}

wr_status wr_unpin_buffer(wr_backend *backend, wr_buffer buffer)
{
    const char *operation = "unpinning";
    const wr_status status = wr_check_pinned(backend, buffer, operation);

    if (status != WR_OK) {
        return status;
    }
    /* A claim needs a pin, even if other backends hold some too. */
    if (backend->pins <= backend->host_claims ||
        wr_header_apply(&backend->headers[buffer], wr_header_unpin).outcome != WR_STEP_DONE) {
        return wr_fail(&backend->error, WR_ERR_STATE, operation,
                       "the pin belongs to a claim or to an IO");
    }
    WR_TRACE(CallUnpin, NULL, buffer, 0);
    backend->pins--;
    return WR_OK;
}

bool wr_buffer_is_valid(const wr_backend *backend, wr_buffer buffer)
{
    return buffer < backend->blocks &&
           (wr_header_load(&backend->headers[buffer]).flags & WR_FLAG_VALID) != 0;
}

void *wr_buffer_page(const wr_backend *backend, wr_buffer buffer)
{
    return buffer < backend->blocks ? wr_page_of(backend, buffer) : NULL;
}

uint32_t wr_buffer_length(const wr_backend *backend, wr_buffer buffer)
{
    return wr_buffer_is_valid(backend, buffer) ? backend->headers[buffer].length : 0;
}
