#include "segment_store.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gate.h"

segment_store store;

static int new_descriptor(void)
{
    const int fd = memfd_create("segment", 0);
    AT_LEAST(fd, 0);
    return fd;
}

segment *find_segment(uint64_t number)
{
    for (segment *each = store.segments; each < store.segments + store.count; each++) {
        if (each->number == number) {
            return each;
        }
    }
    return NULL;
}

void add_segment(uint64_t number)
{
    CHECK(store.count < MOST_SEGMENTS);
    store.segments[store.count++] = (segment){.number = number, .fd = new_descriptor()};
}

int locate_segment(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context, (void)file;
    AT_MOST(BUMP(store.locates), 200000); /* or a walk from 0 to FAR would take the time limit */
    const segment *found = find_segment(block / SEGMENT);
    extent->blocks = SEGMENT - (block % SEGMENT);
    extent->offset = (found != NULL ? block % SEGMENT : block) * SMALL_BLOCK;
    extent->fd = found != NULL ? found->fd : store.spare[block / SEGMENT % 2];
    return found != NULL || store.dense ? 0 : ENOENT;
}

int64_t count_io(void *context, const wr_io *io)
{
    (void)context;
    segment unlisted = {0};
    segment *target = &unlisted;
    for (uint32_t i = 0; i < store.count; i++) {
        target = store.segments[i].fd == io->fd ? &store.segments[i] : target;
    }
    if (io->op == WR_OP_SYNC) {
        SET(target->covered, GET(target->writes));
        (void)BUMP(target->syncs);
        (void)BUMP(store.syncs);
        if (store.during_sync != NULL) {
            store.during_sync();
        }
    } else if (io->op == WR_OP_WRITE || io->op == WR_OP_ALLOCATE) {
        if (store.before_write != NULL) {
            store.before_write();
        }
        (void)BUMP(target->writes);
    }
    return io->op == WR_OP_READ || io->op == WR_OP_WRITE ? (int64_t)io->length : 0;
}

void open_flagged_store(uint32_t frames, uint32_t width, uint32_t flags)
{
    rig_hooks.locate = locate_segment;
    rig_hooks.perform = count_io;
    RIG_OPEN(.blocks = frames, .block_size = SMALL_BLOCK, .max_files = 4, .workers = 2,
             .flags = flags);
    store.spare[0] = new_descriptor(), store.spare[1] = new_descriptor();
    for (uint64_t number = 0; number < width; number++) {
        add_segment(number);
    }
    add_segment(FAR);
}

void open_store(uint32_t frames, uint32_t width)
{
    open_flagged_store(frames, width, 0);
}

void close_store(void)
{
    OK(wr_release_file(rig.backend, 0));
    for (; store.count > 0; store.count--) {
        EQUAL(close(store.segments[store.count - 1].fd), 0);
    }
    CHECK(close(store.spare[0]) == 0 && close(store.spare[1]) == 0);
    rig_close_unsaved();
}

wr_buffer dirty_and_keep(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_new_buffer(backend, 0, block, &buffer));
    OK(wr_unlock_buffer(backend, buffer));
    return buffer;
}

void dirty_block(wr_backend *backend, wr_block block)
{
    OK(wr_unpin_buffer(backend, dirty_and_keep(backend, block)));
}

void checkpoint_covers_every_write(wr_backend *backend)
{
    OK(wr_checkpoint(backend, NULL));
    EQUAL(census().dirty, 0);
    for (uint32_t i = 0; i < store.count; i++) {
        EQUAL(GET(store.segments[i].covered), GET(store.segments[i].writes));
    }
}

void read_segment(uint64_t number)
{
    OK(wr_unpin_buffer(rig.backend, pin_valid(rig.backend, number * SEGMENT)));
}
