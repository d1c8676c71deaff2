/*
 * On a disk that tests/test_real_disks.py has made. Its image is DIRECTORY/../memory/image, on a
 * tmpfs of hardly more than its size, so a block fails to be written once it is a hole there and
 * the tmpfs is full.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/log_rig.h"

enum {
    BAD = 20,
    WRITERS = 6,
    TRIALS = 25
};

static int open_beside(const char *name)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/../memory/%s", setting.directory, name);
    const int fd = open(path, O_RDWR | O_CREAT, 0600);
    AT_LEAST(fd, 0);
    return fd;
}

static int open_again(wr_file file, int flags)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", rig.files[file].writable);
    const int fd = open(path, O_RDWR | flags);
    AT_LEAST(fd, 0);
    return fd;
}

static void mend_disk(void)
{
    const int filler = open_beside("filler"), image = open_beside("image");
    EQUAL(ftruncate(filler, 0), 0);
    EQUAL(fallocate(image, 0, 0, lseek(image, 0, SEEK_END)), 0);
    CHECK(close(filler) == 0 && close(image) == 0);
}

/* The file holds zeros, is not in the cache, and cannot have its block BAD written. */
static void add_failing_file(wr_file file)
{
    static _Alignas(BLOCK) char zeros[FILE_BLOCKS * BLOCK];
    uint64_t room[(sizeof(struct fiemap) + sizeof(struct fiemap_extent)) / 8] = {0};
    struct fiemap *map = (struct fiemap *)room;
    mend_disk();
    add_file(file);
    EQUAL(pwrite(rig.files[file].fd, zeros, sizeof zeros, 0), sizeof zeros);
    EQUAL(fsync(rig.files[file].fd), 0);
    EQUAL(posix_fadvise(rig.files[file].fd, 0, 0, POSIX_FADV_DONTNEED), 0);
    map->fm_start = BAD * BLOCK, map->fm_length = BLOCK, map->fm_extent_count = 1;
    EQUAL(ioctl(rig.files[file].fd, FS_IOC_FIEMAP, map), 0);
    const off_t place =
        (off_t)(map->fm_extents[0].fe_physical + BAD * BLOCK - map->fm_extents[0].fe_logical);
    const int filler = open_beside("filler"), image = open_beside("image");
    EQUAL(fallocate(image, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, place, BLOCK), 0);
    while (write(filler, zeros, BLOCK) > 0) {
    }
    CHECK(errno == ENOSPC && close(filler) == 0 && close(image) == 0);
}

static char byte_on_disk(wr_file file, wr_block block)
{
    const int fd = open_again(file, O_DIRECT);
    const char byte = stored_byte(fd, block);
    EQUAL(close(fd), 0);
    return byte;
}

static void open_failing(void)
{
    mend_disk();
    RIG_OPEN(.blocks = 8);
    add_failing_file(0);
    put_page(rig.backend, 0, BAD, 'a');
}

/* As eviction and the kernel's own write-back would. With O_DIRECT the write itself fails. */
static void write_bad_page_back(void)
{
    wr_buffer buffer = pin(rig.backend, BAD);
    EQUAL(wr_write_buffer(rig.backend, buffer), setting.direct ? WR_ERR_IO : WR_OK);
    OK(wr_unpin_buffer(rig.backend, buffer));
    const int other = open_again(0, 0);
    EQUAL(fdatasync(other), setting.direct ? 0 : -1);
    EQUAL(close(other), 0);
}

/* A buffered page is lost by now. A direct one is still dirty, and goes out once it can. */
static void check_loss_is_reported(void)
{
    FAILS(rig.backend, wr_checkpoint(rig.backend, NULL), setting.direct ? WR_ERR_IO : WR_ERR_SYNC);
    mend_disk();
    EQUAL(wr_checkpoint(rig.backend, NULL), setting.direct ? WR_OK : WR_ERR_SYNC);
    EQUAL(byte_on_disk(0, BAD), setting.direct ? 'a' : 0);
    rig_close();
}

DISK_CASE(failing_a_checkpoint_reports_the_write)
{
    open_failing();
    check_loss_is_reported();
}

DISK_CASE(failing_it_does_so_through_a_descriptor_opened_since)
{
    open_failing();
    write_bad_page_back();
    OK(wr_release_file(rig.backend, 0));
    reopen_file(0);
    check_loss_is_reported();
}

DISK_CASE(failing_it_does_so_after_a_transfer_has_taken_the_error)
{
    open_failing();
    write_bad_page_back();
    wr_transfer sync = {.op = WR_OP_SYNC, .fd = rig.files[0].fd};
    OK(wr_start_transfer(rig.backend, &sync));
    EQUAL(wr_wait_transfer(rig.backend, &sync), setting.direct ? WR_OK : WR_ERR_SYNC);
    check_loss_is_reported();
}

/* The last pool is left as a crash would leave it. */
static void open_successor(void)
{
    const test_rig last = rig;
    RIG_OPEN(.blocks = 8);
    memcpy(rig.files, last.files, sizeof rig.files);
    reopen_file(0);
}

DISK_CASE(failing_a_new_pool_reads_what_the_disk_has)
{
    open_failing();
    CHECK(wr_checkpoint(rig.backend, NULL) < WR_OK);
    mend_disk();
    open_successor();
    EQUAL(first_byte(rig.backend, 0, BAD), 0);
    put_page(rig.backend, 0, BAD, 'a');
    OK(wr_checkpoint(rig.backend, NULL));
    EQUAL(byte_on_disk(0, BAD), 'a');
}

DISK_CASE(failing_a_new_pool_does_not_vouch_for_a_page_that_only_the_cache_has)
{
    open_failing();
    wr_buffer buffer = pin(rig.backend, BAD);
    (void)wr_write_buffer(rig.backend, buffer);
    open_successor();
    EQUAL(first_byte(rig.backend, 0, BAD), setting.direct ? 0 : 'a');
    EQUAL(wr_checkpoint(rig.backend, NULL), setting.direct ? WR_OK : WR_ERR_SYNC);
    open_successor();
    EQUAL(first_byte(rig.backend, 0, BAD), 0);
}

DISK_CASE(failing_nor_does_it_after_a_sync_that_nobody_waited_for)
{
    open_failing();
    wr_buffer buffer = pin(rig.backend, BAD);
    wr_transfer sync = {.op = WR_OP_SYNC, .fd = rig.files[0].fd};
    (void)wr_write_buffer(rig.backend, buffer);
    OK(wr_start_transfer(rig.backend, &sync));
    OK(wr_release_all(rig.backend));
    OK(wr_release_file(rig.backend, 1));
    open_successor();
    EQUAL(first_byte(rig.backend, 0, BAD), 0);
}

/* Each of these writes syncs, and may be given the error of another. */
DISK_CASE(failing_a_checkpoint_reports_the_write_under_o_dsync_too)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        mend_disk();
        RIG_OPEN(.blocks = 16);
        add_failing_file(0);
        const int syncing = open_again(0, O_DSYNC | (setting.direct ? O_DIRECT : 0));
        CHECK(dup2(syncing, rig.files[0].fd) >= 0 && close(syncing) == 0);
        for (wr_block block = BAD - 8; block < BAD + 10; block += 2) {
            put_page(rig.backend, 0, block, 'a');
        }
        CHECK(wr_checkpoint(rig.backend, NULL) < WR_OK);
        mend_disk();
        EQUAL(wr_checkpoint(rig.backend, NULL), setting.direct ? WR_OK : WR_ERR_SYNC);
        rig_close();
    }
}

static void run_writers(task_body *body)
{
    test_task writers[WRITERS];
    for (uint64_t i = 0; i < WRITERS; i++) {
        task_start(&writers[i], body, i);
    }
    for (uint64_t i = 0; i < WRITERS; i++) {
        task_join(&writers[i]);
    }
}

/* With a deadline the write goes to the method, and without one it is done inline. */
static void commit_until_the_log_fails(wr_backend *backend, uint64_t writer)
{
    wr_log_position end = 0;
    wr_status status = WR_OK;
    wr_set_deadline(backend, writer % 2 == 0 ? WR_NO_DEADLINE : UINT64_MAX);
    while (status == WR_OK) {
        AT_MOST(end, BAD * BLOCK);
        status = try_append(backend, 100, &end);
        status = status == WR_OK ? wr_log_flush(the_log, backend, end) : status;
    }
    EQUAL(status, WR_ERR_LOG);
}

DISK_CASE(failing_the_log_acknowledges_nothing_that_the_disk_refused)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        mend_disk();
        RIG_OPEN(.blocks = 8);
        add_failing_file(LOG_FILE);
        OK(try_create_log((wr_log_config){.start = (BAD - 6) * BLOCK}, &the_log, NULL));
        run_writers(commit_until_the_log_fails);
        AT_MOST(wr_log_durable(the_log), BAD * BLOCK);
        EQUAL(stored_byte(rig.files[LOG_FILE].fd, BAD), 0); /* recovery must not find it */
        rig_close();
    }
}

static void write_durably_for_a_while(wr_backend *backend, uint64_t writer)
{
    static _Alignas(BLOCK) char bytes[BLOCK] = {'a'};
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        wr_transfer write = {WR_OP_DURABLE_WRITE, rig.files[0].fd, bytes,
                             (BAD + 16 * writer) * BLOCK, .length = BLOCK};
        OK(wr_start_transfer(backend, &write));
        const wr_status status = wr_wait_transfer(backend, &write);
        CHECK(status == WR_ERR_IO || (status == WR_OK && writer != 0));
        CHECK(!setting.direct || writer == 0 || status == WR_OK);
    }
}

DISK_CASE(failing_nor_does_a_durable_write_among_others)
{
    mend_disk();
    RIG_OPEN(.blocks = 8);
    add_failing_file(0);
    run_writers(write_durably_for_a_while);
    rig_close();
}

static void extend_by_steps(wr_backend *backend, uint64_t blocks)
{
    for (wr_block first = 0; first < blocks; first += 8) {
        OK(wr_extend_file(backend, 0, first, 8));
    }
}

DISK_CASE(plain_extending_without_fallocate_spares_what_is_written_meanwhile)
{
    test_task extender;
    RIG_OPEN(.blocks = 8);
    add_file(0);
    CHECK(fallocate(rig.files[0].fd, 0, 0, BLOCK) != 0 && errno == EOPNOTSUPP);
    EQUAL(ftruncate(rig.files[0].fd, 0), 0);
    OK(wr_extend_file(rig.backend, 0, 3, 20));
    EQUAL(lseek(rig.files[0].fd, 0, SEEK_END), 23 * BLOCK);
    EQUAL(first_byte(rig.backend, 0, 22), 0);
    FAILS(rig.backend, wr_extend_file(rig.backend, 0, 1 << 20, 1), WR_ERR_IO);
    task_start(&extender, extend_by_steps, 1000);
    for (wr_block block = 0; block < 1000; block++) {
        put_page(rig.backend, 0, block, 'a');
    }
    task_join(&extender);
    OK(wr_checkpoint(rig.backend, NULL));
    for (wr_block block = 0; block < 1000; block++) {
        _Alignas(BLOCK) char page[BLOCK];
        EQUAL(pread(rig.files[0].fd, page, BLOCK, (off_t)block * BLOCK), BLOCK);
        CHECK(memchr(page, 0, BLOCK) == NULL);
    }
    rig_close();
}

DISK_CASE(wide_a_log_that_writes_less_than_a_sector_is_refused_before_its_first_record)
{
    wr_log_position end = 0;
    RIG_OPEN(.blocks = 8);
    create_log((wr_log_config){.write_size = 512});
    EQUAL(try_append(rig.backend, 10, &end), setting.direct ? WR_ERR_ARGUMENT : WR_OK);
    CHECK(!setting.direct || strstr(wr_last_error(rig.backend)->reason, "write_size") != NULL);
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

static long sleeps(void)
{
    struct rusage usage;
    EQUAL(getrusage(RUSAGE_THREAD, &usage), 0);
    return usage.ru_nvcsw;
}

/* The kernel tries inline only what needs no allocation, so the file is written and cached. */
static void fill_and_sync(wr_file file)
{
    static _Alignas(BLOCK) char zeros[FILE_BLOCKS * BLOCK];
    EQUAL(pwrite(rig.files[file].fd, zeros, sizeof zeros, 0), sizeof zeros);
    EQUAL(fsync(rig.files[file].fd), 0);
}

/*
 * A call that waited for the disk has slept, and finds its IO over. A busy machine can make a few
 * look so, but not most. The sync method does all IO inline, whatever the deadline.
 */
static void check_who_waits(wr_status (*attempt)(int trial))
{
    int waits = 0;
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        wr_set_deadline(rig.backend, WR_NEVER_WAIT);
        const long before = sleeps();
        const wr_status status = attempt(trial);
        waits += status == WR_OK && sleeps() > before;
        wr_set_deadline(rig.backend, WR_NO_DEADLINE);
        OK(status == WR_ERR_TIMEOUT && setting.method != WR_METHOD_SYNC ? attempt(trial) : status);
    }
    AT_MOST(waits, setting.method == WR_METHOD_SYNC ? 4 * TRIALS : 2 * TRIALS);
}

/* Each of these starts a trial's IO the first time, and waits for it again the second. */
static wr_status commit_record(int trial)
{
    static wr_log_position ends[4 * TRIALS];
    ends[trial] = ends[trial] != 0 ? ends[trial] : append(rig.backend, 100);
    return wr_log_flush(the_log, rig.backend, ends[trial]);
}

static wr_status write_durably(int trial)
{
    static _Alignas(BLOCK) char bytes[BLOCK];
    static wr_transfer writes[4 * TRIALS];
    if (writes[trial].length == 0) {
        writes[trial] = (wr_transfer){WR_OP_DURABLE_WRITE, rig.files[0].fd, bytes,
                                      (uint64_t)trial * BLOCK, .length = BLOCK};
        OK(wr_start_transfer(rig.backend, &writes[trial]));
    }
    return wr_wait_transfer(rig.backend, &writes[trial]);
}

static wr_status write_page(int trial)
{
    const wr_buffer buffer = pin(rig.backend, (wr_block)trial);
    const wr_status status = wr_write_buffer(rig.backend, buffer);
    OK(wr_unpin_buffer(rig.backend, buffer));
    return status;
}

DISK_CASE(prompt_a_flush_that_may_not_wait_does_not)
{
    RIG_OPEN(.blocks = 8);
    create_log((wr_log_config){0});
    fill_and_sync(LOG_FILE);
    check_who_waits(commit_record);
    OK(wr_log_destroy(the_log, rig.backend));
    rig_close();
}

DISK_CASE(prompt_nor_does_a_durable_transfer)
{
    RIG_OPEN(.blocks = 8);
    add_file(0);
    fill_and_sync(0);
    check_who_waits(write_durably);
    rig_close();
}

DISK_CASE(prompt_nor_does_the_write_of_a_page_under_o_dsync)
{
    RIG_OPEN(.blocks = FILE_BLOCKS);
    add_file(0);
    fill_and_sync(0);
    const int syncing = open_again(0, O_DSYNC | (setting.direct ? O_DIRECT : 0));
    CHECK(dup2(syncing, rig.files[0].fd) >= 0 && close(syncing) == 0);
    for (wr_block block = 0; block < 4 * TRIALS; block++) {
        put_page(rig.backend, 0, block, 'a');
    }
    check_who_waits(write_page);
    EQUAL(byte_on_disk(0, (4 * TRIALS) - 1), 'a');
    rig_close_unsaved();
}
