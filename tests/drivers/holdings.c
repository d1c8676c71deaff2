/* What a backend holds is its own: nobody else can drop it, and it can drop all of it at once. */
#include <setjmp.h>
#include <stdlib.h>

#include "support/device.h"
#include "support/script.h"
#include "support/write_rig.h"

CASE(another_backends_pin_is_of_no_use)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *careless = rig_attach();
    wr_start_result result = WR_IN_PROGRESS;
    wr_buffer held = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 0, &held));
    wr_buffer own = pin(careless, 1);
    OK(wr_unpin_buffer(careless, pin(careless, 0)));
    FAILS(careless, wr_unpin_buffer(careless, held), WR_ERR_STATE);
    FAILS(careless, wr_lock_buffer(careless, held, WR_LOCK_SHARED), WR_ERR_STATE);
    FAILS(careless, wr_wait_buffer(careless, held), WR_ERR_STATE);
    FAILS(careless, wr_write_buffer(careless, held), WR_ERR_STATE);
    FAILS(careless, wr_start_buffer_io(careless, held, 0, NULL, &result), WR_ERR_STATE);
    OK(wr_unpin_buffer(careless, own));
    OK(wr_unpin_buffer(rig.backend, held));
    OK(wr_backend_detach(careless));
    rig_close();
}

CASE(a_lock_or_a_claim_keeps_its_pin_whatever_else_is_pinned)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *other = rig_attach();
    wr_buffer claimed = claim(rig.backend, 0);
    (void)pin(rig.backend, 2), (void)pin(other, 0), (void)pin(other, 1);
    FAILS(rig.backend, wr_unpin_buffer(rig.backend, claimed), WR_ERR_STATE);
    fill_claim(rig.backend, claimed, 0);
    wr_buffer locked = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 1, &locked));
    OK(wr_lock_buffer(rig.backend, locked, WR_LOCK_SHARED));
    FAILS(rig.backend, wr_unpin_buffer(rig.backend, locked), WR_ERR_STATE);
    OK(wr_release_all(rig.backend));
    OK(wr_release_all(other));
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(a_streams_look_ahead_is_not_the_hosts_to_unpin)
{
    RIG_OPEN(.blocks = 256, .max_backends = 1);
    test_script script = {.count = FILE_BLOCKS};
    script_begin(&script, rig.backend);
    script_take(&script, 20);
    AT_LEAST(census().pinned, 2);
    for (wr_buffer buffer = 0; buffer < 256; buffer++) {
        FAILS(rig.backend, wr_unpin_buffer(rig.backend, buffer), WR_ERR_STATE);
    }
    script_finish(&script);
    rig_close();
}

CASE(a_range_that_was_unpinned_is_not_read_into_another_blocks_frame)
{
    RIG_OPEN(.blocks = 1);
    wr_read read;
    OK(wr_pin_read_buffers(rig.backend, &read, 0, 3, 1));
    unpin_read(rig.backend, &read);
    FAILS(rig.backend, wr_async_read_buffers(rig.backend, &read), WR_ERR_STATE);
    wr_buffer buffer = pin(rig.backend, 4);
    FAILS(rig.backend, wr_async_read_buffers(rig.backend, &read), WR_ERR_STATE);
    FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_STATE);
    CHECK(!wr_buffer_is_valid(rig.backend, buffer));
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close();
}

SYNC_CASE(an_io_that_is_finished_twice_ends_no_later_claim)
{
    DEVICE_OPEN(.blocks = 1);
    wr_read read = start_read(rig.backend, 0, 1);
    wr_io *io = held_device.held[0];
    device_finish_all();
    finish_read(rig.backend, &read);
    wr_buffer claimed = claim(rig.backend, 1);
    wr_finish_io(io, BLOCK);
    CHECK(!wr_buffer_is_valid(rig.backend, claimed));
    fill_claim(rig.backend, claimed, 1);
    rig_close();
}

enum {
    MANY = 2000
};

SYNC_CASE(random_pins_and_unpins_agree_with_a_plain_count)
{
    static uint32_t counts[MANY];
    static wr_buffer buffers[MANY];
    uint64_t seed = 1;
    RIG_OPEN(.blocks = MANY, .block_size = 512);
    for (wr_block block = 0; block < MANY; block++) {
        buffers[block] = pin(rig.backend, block);
        counts[block] = 1;
    }
    for (uint32_t step = 0; step < 100000; step++) {
        const wr_block block = next_random(&seed) % MANY;
        if (next_random(&seed) % 10 < (step / 20000 % 2 == 0 ? 1 : 6)) {
            EQUAL(pin(rig.backend, block), buffers[block]);
            counts[block]++;
        } else {
            EQUAL(wr_unpin_buffer(rig.backend, buffers[block]),
                  counts[block] > 0 ? WR_OK : WR_ERR_STATE);
            counts[block] -= counts[block] > 0;
        }
    }
    AT_LEAST(census().pinned, 100);
    OK(wr_release_all(rig.backend));
    rig_close();
}

CASE(releasing_all_leaves_nothing_held_and_touches_no_memory_of_the_hosts)
{
    RIG_OPEN(.blocks = 256, .max_backends = 2);
    test_script script = {.count = FILE_BLOCKS};
    script_begin(&script, rig.backend);
    script_take(&script, 20);
    wr_buffer locked = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 0, &locked));
    OK(wr_lock_buffer(rig.backend, locked, WR_LOCK_EXCLUSIVE));
    test_writer writer = writer_begin(rig.backend, 0);
    wr_transfer *sync = calloc(1, sizeof *sync);
    *sync = (wr_transfer){.op = WR_OP_SYNC, .fd = rig.files[0].fd};
    OK(wr_begin_batch(rig.backend));
    (void)start_read(rig.backend, 150, 3);
    OK(wr_start_transfer(rig.backend, sync));
    (void)claim(rig.backend, 190);
    test_task waiter;
    task_start_blocked(&waiter, read_block, 190);
    free(script.memory), free(writer.memory), free(sync);
    OK(wr_release_all(rig.backend));
    task_join(&waiter);
    CHECK(census().pinned == 0 && census().locked == 0);
    read_and_check(rig.backend, 0, 151);
    rig_close();
}

static jmp_buf error_path;

static void jump_out(test_script *script)
{
    if (script->asked == 30) {
        longjmp(error_path, 1);
    }
}

CASE(a_stream_that_was_released_refuses_to_go_on_and_drops_no_later_pin)
{
    static test_script script = {.count = FILE_BLOCKS, .on_ask = jump_out};
    wr_buffer buffer = WR_NO_BUFFER;
    RIG_OPEN(.blocks = 256, .max_backends = 1);
    script_begin(&script, rig.backend);
    if (setjmp(error_path) == 0) {
        script_finish(&script);
    }
    OK(wr_release_all(rig.backend));
    wr_buffer later = pin(rig.backend, script.position);
    FAILS(rig.backend, wr_stream_next(script.stream, &buffer, NULL), WR_ERR_STATE);
    wr_stream_end(script.stream);
    wr_stream_end(script.stream);
    free(script.memory);
    OK(wr_unpin_buffer(rig.backend, later));
    rig_close();
}

static void rewrite_now_and_then(test_script *script)
{
    if (script->asked % 7 == 6) {
        OK(wr_release_file(script->backend, 0));
        file_rewrite(&rig.files[0], rig.files[0].bytes, script->asked);
        OK(wr_invalidate_file(script->backend, 0));
    }
}

CASE(a_stream_delivers_nothing_that_its_own_callback_has_outdated)
{
    RIG_OPEN(.blocks = 512, .max_backends = 1);
    test_script script = {.count = 100, .max_look_ahead = 8, .on_ask = rewrite_now_and_then};
    script_begin(&script, rig.backend);
    script_finish(&script);
    rig_close();
}

CASE(a_stream_delivers_nothing_that_an_invalidation_has_outdated)
{
    for (int by_range = 0; by_range < 2; by_range++) {
        RIG_OPEN(.blocks = 512, .max_backends = 2);
        wr_backend *other = rig_attach();
        test_script script = {.count = FILE_BLOCKS};
        script_begin(&script, rig.backend);
        script_take(&script, 50);
        OK(wr_release_file(rig.backend, 0));
        AT_LEAST(census().pinned, 5);
        file_rewrite(&rig.files[0], rig.files[0].bytes, 7);
        OK(by_range ? wr_invalidate_range(other, 0, 0, FILE_BLOCKS) : wr_invalidate_file(other, 0));
        script_finish(&script);
        OK(wr_backend_detach(other));
        rig_close();
    }
}
