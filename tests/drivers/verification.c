/* The verify hook: once for each page that a read brings in, before anybody can see it. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

/* Shared, since any process may complete a read. */
static struct {
    atomic_int calls[FILE_BLOCKS];
    atomic_int rejections_left[FILE_BLOCKS];
    atomic_int last_process;
    atomic_bool hold, holding;
} *seen;

/*
 * On the disk each byte is the complement of what check_page expects, so a page that skips the
 * hook, or meets it twice, has the wrong contents.
 */
static void complement(void *bytes, size_t length)
{
    for (size_t i = 0; i < length / 8; i++) {
        ((uint64_t *)bytes)[i] ^= UINT64_MAX;
    }
}

static int decode(void *context, wr_file file, wr_block block, void *page, uint32_t length)
{
    CHECK(context == &rig && file == 0 && block < FILE_BLOCKS);
    const uint64_t left = rig.files[0].bytes - (block * BLOCK);
    EQUAL(length, left < BLOCK ? left : BLOCK);
    atomic_fetch_add_explicit(&seen->calls[block], 1, memory_order_relaxed);
    atomic_store_explicit(&seen->last_process, getpid(), memory_order_relaxed);
    while (atomic_load_explicit(&seen->hold, memory_order_relaxed)) {
        seen->holding = true;
        nap();
    }
    complement(page, length);
    return atomic_fetch_sub_explicit(&seen->rejections_left[block], 1, memory_order_relaxed) > 0
               ? EBADMSG
               : 0;
}

static void open_encoded(wr_pool_config config, uint64_t bytes)
{
    seen = mmap(NULL, sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(seen != MAP_FAILED);
    rig_hooks.verify = decode;
    rig_hooks.context = &rig;
    rig_open(config);
    static uint64_t contents[FILE_BLOCKS * BLOCK / 8];
    file_rewrite(&rig.files[0], bytes, 1);
    file_contents(1, 0, contents, bytes);
    complement(contents, bytes);
    EQUAL(pwrite(rig.files[0].writable, contents, bytes, 0), bytes);
}

static void check_calls(wr_block first, wr_block end, int calls)
{
    for (wr_block block = first; block < end; block++) {
        EQUAL(seen->calls[block], calls);
    }
}

static void scan(wr_backend *backend, uint64_t mode)
{
    test_script script = {.count = FILE_BLOCKS, .flags = STREAM_MODES[mode % 3]};
    script_begin(&script, backend);
    script_finish(&script);
}

CASE(each_page_is_verified_once_whoever_reads_or_completes_it)
{
    open_encoded((wr_pool_config){.blocks = 1024, .combine = 5}, (FILE_BLOCKS * BLOCK) - 1000);
    pid_t children[] = {process_start(scan, 0), process_start(scan, 2)};
    test_task threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        task_start(&threads[i], scan, i);
    }
    (void)wr_prefetch_blocks(rig.backend, 0, (wr_block[]){150, 151, 199}, 3);
    for (wr_block block = FILE_BLOCKS; block > 0; block--) {
        read_and_check(rig.backend, 0, block - 1);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        task_join(&threads[i]);
    }
    process_join(children[0]);
    process_join(children[1]);
    check_calls(0, FILE_BLOCKS, 1);
    EQUAL(stats().rejected, 0);
    rig_close();
}

IO_URING_CASE(the_hook_runs_in_the_process_that_completes_the_read)
{
    open_encoded((wr_pool_config){.blocks = 8}, 8 * BLOCK);
    wr_read read = start_read(rig.backend, 0, 4);
    pid_t child = process_start(read_block, 2);
    process_join(child);
    EQUAL(seen->last_process, child);
    finish_read(rig.backend, &read);
    check_calls(0, 4, 1);
    rig_close();
}

CASE(nobody_sees_a_page_while_it_is_being_verified)
{
    open_encoded((wr_pool_config){.blocks = 8}, 8 * BLOCK);
    seen->hold = true;
    test_task readers[2];
    task_start(&readers[0], read_block, 3);
    NAP_UNTIL(seen->holding);
    task_start_blocked(&readers[1], read_block, 3);
    wr_buffer buffer = pin(rig.backend, 3);
    CHECK(!wr_buffer_is_valid(rig.backend, buffer) && census().valid == 0);
    OK(wr_unpin_buffer(rig.backend, buffer));
    seen->hold = false;
    task_join(&readers[0]);
    task_join(&readers[1]);
    check_calls(3, 4, 1);
    rig_close();
}

CASE(a_bad_page_fails_alone_wherever_it_lies_in_its_read)
{
    for (wr_block bad = 0; bad < 5; bad++) {
        open_encoded((wr_pool_config){.blocks = 8}, (4 * BLOCK) + 8);
        seen->rejections_left[bad] = 1000;
        wr_read read = start_read(rig.backend, 0, 5);
        FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_CORRUPT);
        check_last_error(rig.backend, 0, bad, EBADMSG);
        EQUAL(read.done, bad);
        CHECK(!wr_buffer_is_valid(rig.backend, read.buffers[bad]));
        for (wr_block block = 0; block < 5; block++) {
            if (block != bad) {
                read_and_check(rig.backend, 0, block);
                check_calls(block, block + 1, 1);
            }
        }
        CHECK(stats().rejected == (uint64_t)seen->calls[bad] && stats().io_errors == 0);
        EQUAL(stats().blocks_read, 4);
        seen->rejections_left[bad] = 0;
        finish_read(rig.backend, &read);
        rig_close();
    }
}

CASE(a_page_that_is_bad_once_is_read_again_without_an_error)
{
    open_encoded((wr_pool_config){.blocks = 8}, 8 * BLOCK);
    seen->rejections_left[2] = 1;
    wr_read read = start_read(rig.backend, 0, 5);
    finish_read(rig.backend, &read);
    CHECK(stats().rejected == 1 && stats().retries == 1 && stats().reads == 5);
    check_calls(0, 2, 1);
    check_calls(2, 3, 2);
    check_calls(3, 5, 1);
    rig_close();
}

CASE(a_stream_reports_each_bad_page_in_its_place)
{
    for (size_t mode = 0; mode < COUNT_OF(STREAM_MODES); mode++) {
        open_encoded((wr_pool_config){.blocks = 1024}, 60 * BLOCK);
        for (wr_block block = 0; block < 60; block++) {
            seen->rejections_left[block] = block % 10 < 2 ? 1000 : 0;
        }
        test_script script = {.count = 60, .flags = STREAM_MODES[mode]};
        script_begin(&script, rig.backend);
        for (wr_block block = 0; block < 60; block++) {
            if (block % 10 < 2) {
                FAILS(rig.backend, script_next(&script, NULL), WR_ERR_CORRUPT);
                check_last_error(rig.backend, 0, block, EBADMSG);
                script_skip(&script);
            } else {
                script_take(&script, 1);
                check_calls(block, block + 1, 1);
            }
        }
        script_finish(&script);
        rig_close();
    }
}

CASE(the_hook_never_sees_what_no_read_brought_in)
{
    open_encoded((wr_pool_config){.blocks = 8}, 3 * BLOCK);
    fill_claim(rig.backend, claim(rig.backend, 0), 0);
    file_break(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 5);
    FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_IO);
    check_calls(0, 5, 0);
    file_mend(&rig.files[0]);
    FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_END_OF_FILE);
    check_calls(0, 1, 0);
    check_calls(1, 3, 1);
    check_calls(3, 5, 0);
    unpin_read(rig.backend, &read);
    rig_close();
}
