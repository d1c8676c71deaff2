#include "copier.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "complain.h"

enum {
    MOST_RING_BYTES = 16 << 20
};

typedef struct {
    const data_file *files;
    team_pass *pass;
    wr_stream *stream;
    void *spare_page;
    wr_block asked; /* the next block for the stream */
    wr_block end;
} copier;

static wr_next next_block(void *context, wr_file *file, wr_block *block, void *data)
{
    (void)file;
    (void)data;
    copier *self = context;
    if (self->asked == self->end) {
        return WR_NEXT_END;
    }
    *block = self->asked++;
    return WR_NEXT_BLOCK;
}

static wr_stream_config stream_config(copier *self)
{
    return (wr_stream_config){.size = sizeof(wr_stream_config),
                              .next_block = next_block,
                              .context = self,
                              .file = INPUT_FILE};
}

static size_t aligned(size_t size)
{
    return (size + _Alignof(max_align_t) - 1) / _Alignof(max_align_t) * _Alignof(max_align_t);
}

bool copier_plan_make(copier_plan *plan, const data_file *files, const destination *to,
                      const wr_pool *pool)
{
    wr_pool_config settings = {.size = sizeof settings};
    wr_pool_settings(pool, &settings);
    /* All the rings fit in the pool, so that no backend evicts another's pages one by one. */
    uint32_t share = settings.blocks / 2 / settings.max_backends;
    uint32_t most = MOST_RING_BYTES / settings.block_size;
    uint32_t frames = share > most ? most : share;
    wr_stream_config config = stream_config(NULL);
    *plan = (copier_plan){.files = files, .to = to, .ring_frames = frames > 0 ? frames : 1};
    plan->ring_size = aligned(wr_buffer_ring_size(plan->ring_frames));
    plan->stream_size = aligned(wr_stream_size(&config, NULL));
    plan->memory_size = (2 * plan->ring_size) + plan->stream_size + settings.block_size;
    plan->memory = malloc(plan->memory_size * settings.max_backends);
    return plan->memory != NULL ||
           complain_errno(ENOMEM, "cannot set up %u backends", settings.max_backends);
}

/* A full pool is other backends' pins, which they will drop. */
static bool should_retry(const copier *self, wr_status status)
{
    if (status != WR_ERR_POOL_FULL || team_has_failed(self->pass->team)) {
        return false;
    }
    (void)sched_yield();
    return true;
}

static wr_status write_page(const copier *self, wr_block block, const void *page)
{
    wr_backend *backend = self->pass->backend;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = wr_new_buffer(backend, OUTPUT_FILE, block, &buffer);
    if (status != WR_OK) {
        return status;
    }
    memcpy(wr_buffer_page(backend, buffer), page, self->files->block_size);
    status = wr_unlock_buffer(backend, buffer);
    return status != WR_OK ? status : wr_unpin_buffer(backend, buffer);
}

/* Drops the input's pin. In a full pool it waits with no pin at all, or all could wait for ever. */
static wr_status move_page(copier *self, wr_block block, wr_buffer input)
{
    wr_backend *backend = self->pass->backend;
    wr_status status = write_page(self, block, wr_buffer_page(backend, input));
    if (status == WR_ERR_POOL_FULL) {
        memcpy(self->spare_page, wr_buffer_page(backend, input), self->files->block_size);
        wr_stream_reset(self->stream);
        self->asked = block + 1;
    }
    (void)wr_unpin_buffer(backend, input);
    while (should_retry(self, status)) {
        status = write_page(self, block, self->spare_page);
    }
    return status;
}

static wr_status copy_block(copier *self, wr_block block)
{
    wr_buffer input = WR_NO_BUFFER;
    wr_status status = WR_OK;
    do {
        status = wr_stream_next(self->stream, &input, NULL);
    } while (should_retry(self, status));
    if (status != WR_OK) {
        return status;
    }
    if (!data_file_page_is_whole(&self->files[INPUT_FILE], self->pass, input, block)) {
        return wr_unpin_buffer(self->pass->backend, input);
    }
    self->pass->delivered++;
    return move_page(self, block, input);
}

static bool begin(copier *self, const copier_plan *plan)
{
    wr_backend *backend = self->pass->backend;
    char *reading = plan->memory + (self->pass->member * plan->memory_size);
    char *writing = reading + plan->ring_size;
    char *streaming = writing + plan->ring_size;
    self->spare_page = streaming + plan->stream_size;
    wr_stream_config config = stream_config(self);
    wr_buffer_ring *write_ring = NULL;
    if (wr_buffer_ring_begin(backend, plan->ring_frames, 0, reading, plan->ring_size,
                             &config.ring) != WR_OK ||
        wr_buffer_ring_begin(backend, plan->ring_frames, WR_RING_WRITES, writing, plan->ring_size,
                             &write_ring) != WR_OK) {
        return false;
    }
    wr_use_buffer_ring(backend, write_ring);
    return wr_stream_begin(backend, &config, streaming, plan->stream_size, &self->stream) == WR_OK;
}

void copier_run(const copier_plan *plan, team_pass *pass, wr_block first, wr_block end)
{
    copier self = {.files = plan->files, .pass = pass, .asked = first, .end = end};
    if (!begin(&self, plan)) {
        data_file_fail(plan->files, pass);
        return;
    }
    wr_block extended = first;
    for (wr_block block = first; block < end && !team_has_failed(pass->team); block++) {
        if (block == extended) {
            extended = destination_extend(plan->to, block, end);
        }
        if (copy_block(&self, block) != WR_OK) {
            data_file_fail(plan->files, pass);
        }
    }
    wr_stream_end(self.stream);
    wr_use_buffer_ring(pass->backend, NULL);
}
