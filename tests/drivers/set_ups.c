/* A set-up that cannot work is made to work, or refused with its cause before it does harm. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/log_rig.h"

static void check_reason(const wr_error *error, const char *word)
{
    CHECK(strstr(error->reason, word) != NULL);
}

static void set_append(wr_file file, bool on)
{
    const int flags = fcntl(rig.files[file].fd, F_GETFL) & ~O_APPEND;
    EQUAL(fcntl(rig.files[file].fd, F_SETFL, flags | (on ? O_APPEND : 0)), 0);
}

CASE(nothing_is_written_through_a_descriptor_that_appends)
{
    static _Alignas(BLOCK) char bytes[BLOCK];
    RIG_OPEN(.blocks = 4);
    add_file(0);
    create_log((wr_log_config){0});
    set_append(0, true);
    set_append(LOG_FILE, true);
    wr_backend *backend = rig.backend;
    wr_transfer write = {WR_OP_WRITE, rig.files[0].fd, bytes, 0, .length = BLOCK};
    wr_log_position end = 0;
    wr_error error;
    EQUAL(wr_check_descriptor(rig.pool, rig.files[0].fd, 0, &error), WR_ERR_ARGUMENT);
    check_reason(&error, "O_APPEND");
    FAILS(backend, wr_start_transfer(backend, &write), WR_ERR_ARGUMENT);
    FAILS(backend, try_append(backend, 10, &end), WR_ERR_ARGUMENT);
    EQUAL(first_byte(backend, 0, 0), 0);
    put_page(backend, 0, 1, 'a');
    FAILS(backend, wr_checkpoint(backend, NULL), WR_ERR_ARGUMENT);
    check_reason(wr_last_error(backend), "O_APPEND");
    EQUAL(lseek(rig.files[0].fd, 0, SEEK_END), FILE_BLOCKS * BLOCK);
    set_append(0, false);
    OK(wr_checkpoint(backend, NULL));
    EQUAL(stored_byte(rig.files[0].fd, 1), 'a');
    rig_close();
}

/* Right about each block, and silent on how many follow. Segments of 5 go to files 2 and 3. */
static int locate_without_limit(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    return file == LOG_FILE
               ? rig_locate(context, LOG_FILE, block % 4, extent)
               : rig_locate(context, 2 + block / 5 % 2, block / 10 * 5 + block % 5, extent);
}

CASE(a_hook_that_names_no_limit_is_obeyed_for_every_block)
{
    rig_hooks.locate = locate_without_limit;
    RIG_OPEN(.blocks = 32);
    add_file(2);
    add_file(3);
    for (wr_block block = 0; block < 20; block++) {
        put_page(rig.backend, 0, block, (char)('a' + block));
    }
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(stats().writes, 4);
    EQUAL(stats().syncs, 2); /* one for each file on the disk */
    OK(wr_invalidate_file(rig.backend, 0));
    wr_read read = start_read(rig.backend, 0, 20);
    OK(wr_wait_read_buffers(rig.backend, &read));
    for (wr_block block = 0; block < 20; block++) {
        EQUAL(*(char *)wr_buffer_page(rig.backend, read.buffers[block]), 'a' + block);
        EQUAL(stored_byte(rig.files[2 + block / 5 % 2].fd, block / 10 * 5 + block % 5),
              'a' + block);
    }
    unpin_read(rig.backend, &read);
    rig_close();
}

CASE(so_a_flush_follows_a_circle)
{
    rig_hooks.locate = locate_without_limit;
    RIG_OPEN(.blocks = 4);
    create_log((wr_log_config){.start = 3 * BLOCK});
    OK(wr_log_flush(the_log, rig.backend, append(rig.backend, 3 * BLOCK)));
    for (wr_block block = 3; block < 6; block++) {
        EQUAL((uint8_t)stored_byte(rig.files[LOG_FILE].fd, block % 4), log_byte_at(block * BLOCK));
    }
    EQUAL(lseek(rig.files[LOG_FILE].fd, 0, SEEK_END), 4 * BLOCK);
    rig_close();
}

static int locate_in_long_segments(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)file;
    return rig_locate(context, (wr_file)(1 + block / 1000), block % 1000, extent);
}

CASE(and_a_checkpoint_finds_each_long_segment)
{
    rig_hooks.locate = locate_in_long_segments;
    RIG_OPEN(.blocks = 4);
    for (wr_file segment = 1; segment < 4; segment++) {
        add_file(segment);
        put_page(rig.backend, 0, (segment - 1) * 1000 + 7, 'a');
    }
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(stats().syncs, 3);
    rig_close();
}

static void invert(const wr_io *io)
{
    for (uint32_t i = 0; i < io->piece_count; i++) {
        for (size_t at = 0; at < io->pieces[i].iov_len; at++) {
            ((char *)io->pieces[i].iov_base)[at] ^= 0x7F;
        }
    }
}

static int64_t perform_encrypted(void *context, const wr_io *io)
{
    (void)context;
    if (io->op != WR_OP_READ) {
        invert(io);
    }
    const int64_t result = wr_perform_io(io);
    invert(io);
    return result;
}

static void check_that_perform_sees_all(uint32_t flags)
{
    RIG_OPEN(.blocks = 8, .flags = flags);
    add_file(0);
    OK(wr_backend_detach(rig.backend));
    rig_hooks.perform = perform_encrypted;
    rig.backend = rig_attach();
    put_page(rig.backend, 0, 1, 'a');
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(stored_byte(rig.files[0].fd, 1), 'a' ^ 0x7F);
    OK(wr_invalidate_file(rig.backend, 0));
    wr_read read = start_read(rig.backend, 1, 1);
    OK(wr_wait_read_buffers(rig.backend, &read));
    EQUAL(*(char *)wr_buffer_page(rig.backend, read.buffers[0]), 'a');
    unpin_read(rig.backend, &read);
    rig_close();
}

CASE(no_method_passes_the_perform_hook_by)
{
    check_that_perform_sees_all(0);
}

LOCAL_CASE(nor_does_a_local_pool)
{
    check_that_perform_sees_all(WR_POOL_LOCAL);
}

static int accept_page(void *context, wr_file file, wr_block block, void *page, uint32_t length)
{
    (void)context, (void)file, (void)block, (void)page, (void)length;
    return 0;
}

static void check_refused(wr_hooks hooks, const char *named)
{
    wr_backend *backend = NULL;
    wr_error error;
    EQUAL(wr_backend_attach(rig.pool, &hooks, &backend, &error), WR_ERR_ARGUMENT);
    check_reason(&error, named);
}

SYNC_CASE(backends_agree_on_the_hooks_that_guard_pages)
{
    WRITE_RIG_OPEN(.blocks = 4);
    wr_hooks verifying = rig_hooks, unsigning = rig_hooks, unlogged = rig_hooks;
    verifying.verify = accept_page;
    unsigning.before_write = NULL;
    unlogged.durable_log = NULL, unlogged.flush_log = NULL;
    check_refused(verifying, "verify");
    change(rig.backend, 0, 1);
    for (int alone = 0; alone < 2; alone++) { /* the dirty page still needs them */
        check_refused(unsigning, "before_write");
        check_refused(unlogged, "flush_log");
        CHECK(alone || wr_backend_detach(rig.backend) == WR_OK);
    }
    rig.backend = rig_attach();
    checkpoint_and_check(rig.backend);
    rig_close();
}

SYNC_CASE(a_file_number_has_one_user)
{
    RIG_OPEN(.blocks = 4);
    add_file(2);
    create_log((wr_log_config){0});
    wr_log *second = NULL;
    wr_buffer buffer = WR_NO_BUFFER;
    wr_error error;
    EQUAL(try_create_log((wr_log_config){0}, &second, &error), WR_ERR_STATE);
    check_reason(&error, "has a log");
    put_page(rig.backend, 2, 0, 'a');
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(try_create_log((wr_log_config){.file = 2}, &second, &error), WR_ERR_STATE);
    check_reason(&error, "pages have been changed");
    FAILS(rig.backend, wr_new_buffer(rig.backend, LOG_FILE, 0, &buffer), WR_ERR_STATE);
    OK(wr_read_buffer(rig.backend, LOG_FILE, 0, &buffer));
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
    FAILS(rig.backend, wr_mark_dirty(rig.backend, buffer, 0), WR_ERR_STATE);
    OK(wr_log_destroy(the_log, rig.backend));
    OK(wr_mark_dirty(rig.backend, buffer, 0));
    release(rig.backend, buffer);
    rig_close_unsaved();
}

CASE(a_log_writes_nothing_into_the_next_file_of_its_number)
{
    RIG_OPEN(.blocks = 4);
    create_log((wr_log_config){0});
    wr_log_position end = append(rig.backend, 10);
    OK(wr_forget_file(rig.backend, LOG_FILE));
    put_page(rig.backend, LOG_FILE, 0, 'a');
    OK(wr_checkpoint(rig.backend, NULL));
    FAILS(rig.backend, wr_log_flush(the_log, rig.backend, end), WR_ERR_STATE);
    FAILS(rig.backend, try_append(rig.backend, 10, &end), WR_ERR_STATE);
    check_reason(wr_last_error(rig.backend), "forgotten");
    OK(wr_log_destroy(the_log, rig.backend));
    EQUAL(stored_byte(rig.files[LOG_FILE].fd, 0), 'a');
    rig_close();
}

CASE(a_log_that_cannot_be_written_takes_no_record)
{
    wr_log_position end = 0;
    RIG_OPEN(.blocks = 4);
    OK(wr_backend_detach(rig.backend));
    rig_hooks.perform = NULL; /* a hook might know better */
    rig.backend = rig_attach();
    OK(try_create_log((wr_log_config){0}, &the_log, NULL));
    rig.files[LOG_FILE] = rig.files[0];
    FAILS(rig.backend, try_append(rig.backend, 10, &end), WR_ERR_ARGUMENT);
    check_reason(wr_last_error(rig.backend), "not open for writing");
    rig.files[LOG_FILE] = rig.files[LOG_FILE + 1];
    rig_close();
}

CASE(a_flag_that_is_set_between_the_first_read_and_the_first_write_is_seen)
{
    RIG_OPEN(.blocks = 4);
    add_file(0);
    EQUAL(first_byte(rig.backend, 0, 0), 0);
    set_append(0, true);
    put_page(rig.backend, 0, 1, 'a');
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), WR_ERR_ARGUMENT);
    EQUAL(lseek(rig.files[0].fd, 0, SEEK_END), FILE_BLOCKS * BLOCK);
    rig_close_unsaved();
}

static void *map_file_privately(size_t size)
{
    const int fd = memfd_create("region", 0);
    EQUAL(ftruncate(fd, (off_t)size), 0);
    void *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    CHECK(region != MAP_FAILED && close(fd) == 0);
    return region;
}

static wr_pool *private_pool;

static void be_refused_both(wr_backend *backend, uint64_t unused)
{
    wr_backend *refused = NULL;
    wr_log_position end = 0;
    wr_error error;
    (void)unused;
    EQUAL(wr_backend_attach(private_pool, &rig_hooks, &refused, &error), WR_ERR_STATE);
    check_reason(&error, "MAP_SHARED");
    FAILS(backend, try_append(backend, 10, &end), WR_ERR_STATE);
    check_reason(wr_last_error(backend), "MAP_SHARED");
}

CASE(a_child_cannot_use_its_copy_of_a_pool_or_a_log)
{
    RIG_OPEN(.blocks = 4);
    add_file(LOG_FILE);
    const wr_pool_config pool = {.size = sizeof pool, .blocks = 4, .method = setting.method};
    const wr_log_config log = {.size = sizeof log, .file = LOG_FILE};
    size_t size = wr_pool_size(&pool, NULL);
    OK(wr_pool_create(&pool, map_file_privately(size), size, &private_pool, NULL));
    size = wr_log_size(rig.pool, &log, NULL);
    OK(wr_log_create(rig.pool, &log, map_file_privately(size), size, &the_log, NULL));
    process_join(process_start(be_refused_both, 0));
    OK(wr_log_flush(the_log, rig.backend, append(rig.backend, 10)));
    OK(wr_pool_destroy(private_pool, NULL));
    rig_close();
}

SYNC_CASE(a_log_cannot_lie_in_its_pools_region)
{
    RIG_OPEN(.blocks = 4);
    const wr_log_config log = {.size = sizeof log, .buffer_size = 2 * BLOCK};
    wr_error error;
    EQUAL(wr_log_create(rig.pool, &log, rig.region, rig.region_size, &the_log, &error),
          WR_ERR_ARGUMENT);
    check_reason(&error, "overlaps");
    rig_close();
}

SYNC_CASE(a_struct_that_was_only_zeroed_gets_the_truth)
{
    RIG_OPEN(.blocks = 4);
    wr_census counts = {0};
    wr_stats totals = {0};
    put_page(rig.backend, 0, 0, 'a');
    wr_pool_census(rig.pool, &counts);
    wr_pool_stats(rig.pool, &totals);
    CHECK(counts.dirty == 1 && totals.dirtied == 1);
    rig_close_unsaved();
}
