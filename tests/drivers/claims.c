/* The StartBufferIO decision table, row by row, and IO that the host does itself. */
#include "support/raw_calls.h"
#include "support/script.h"
#include "support/task.h"

SLEEP_UNTIL_WOKEN

static const uint32_t ALL_FLAGS[] = {0, WR_IO_OUTPUT, WR_IO_WAIT, WR_IO_OUTPUT | WR_IO_WAIT};

static wr_start_result start_without_ref(wr_backend *backend, wr_buffer buffer, uint32_t flags)
{
    wr_start_result result;
    OK(wr_start_buffer_io(backend, buffer, flags, NULL, &result));
    return result;
}

/* Offers a slot for the reference, and checks that it comes back as `expected`. */
static wr_start_result start_with_ref(wr_backend *backend, wr_buffer buffer, uint32_t flags,
                                      uint64_t expected)
{
    wr_start_result result;
    wr_wait_ref ref = {UINT64_MAX};
    OK(wr_start_buffer_io(backend, buffer, flags, &ref, &result));
    EQUAL(ref.value, expected);
    return result;
}

CASE(an_idle_invalid_buffer_is_claimed_for_input_alone)
{
    RIG_OPEN(.blocks = 2);
    wr_backend *backend = rig.backend;
    wr_buffer buffer = pin(backend, 0);
    for (size_t i = 0; i < 2 * COUNT_OF(ALL_FLAGS); i++) {
        uint32_t flags = ALL_FLAGS[i / 2];
        wr_start_result result = i % 2 == 0 ? start_without_ref(backend, buffer, flags)
                                            : start_with_ref(backend, buffer, flags, 0);
        EQUAL(result, flags & WR_IO_OUTPUT ? WR_ALREADY_DONE : WR_READY_FOR_IO);
        EQUAL(census().in_progress, result == WR_READY_FOR_IO);
        if (result == WR_READY_FOR_IO) {
            OK(wr_terminate_buffer_io(backend, buffer, 0));
        }
        CHECK(!wr_buffer_is_valid(backend, buffer));
    }
    OK(wr_unpin_buffer(backend, buffer));
    rig_close();
}

CASE(an_idle_valid_buffer_is_already_done)
{
    RIG_OPEN(.blocks = 2);
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(rig.backend, 0, 0, &buffer));
    for (size_t i = 0; i < COUNT_OF(ALL_FLAGS); i++) {
        EQUAL(start_without_ref(rig.backend, buffer, ALL_FLAGS[i]), WR_ALREADY_DONE);
        EQUAL(start_with_ref(rig.backend, buffer, ALL_FLAGS[i], 0), WR_ALREADY_DONE);
    }
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close();
}

CASE(a_claimed_buffer_is_in_progress_with_nothing_to_join)
{
    RIG_OPEN(.blocks = 2);
    wr_backend *backends[] = {rig.backend, rig_attach()};
    wr_buffer buffer = claim(rig.backend, 0);
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        EQUAL(pin(backends[i], 0), buffer);
        for (uint32_t flags = 0; flags <= WR_IO_OUTPUT; flags++) {
            EQUAL(start_without_ref(backends[i], buffer, flags), WR_IN_PROGRESS);
            EQUAL(start_with_ref(backends[i], buffer, flags, 0), WR_IN_PROGRESS);
        }
        OK(wr_unpin_buffer(backends[i], buffer));
    }
    fill_claim(rig.backend, buffer, 0);
    OK(wr_backend_detach(backends[1]));
    rig_close();
}

ASYNC_CASE(a_buffer_under_io_is_joined_without_blocking)
{
    RIG_OPEN(.blocks = 2);
    wr_backend *backends[] = {rig.backend, rig_attach()};
    file_stall(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 1);
    CHECK(read.ref.value != 0);
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        wr_buffer buffer = pin(backends[i], 0);
        for (size_t j = 0; j < COUNT_OF(ALL_FLAGS); j++) {
            EQUAL(start_with_ref(backends[i], buffer, ALL_FLAGS[j], read.ref.value),
                  WR_IN_PROGRESS);
        }
        EQUAL(start_without_ref(backends[i], buffer, 0), WR_IN_PROGRESS);
        EQUAL(start_without_ref(backends[i], buffer, WR_IO_OUTPUT), WR_IN_PROGRESS);
        OK(wr_unpin_buffer(backends[i], buffer));
    }
    file_feed(&rig.files[0], 0, BLOCK);
    finish_read(rig.backend, &read);
    OK(wr_backend_detach(backends[1]));
    rig_close();
}

static void wait_and_find_it_done(wr_backend *backend, uint64_t offer_ref)
{
    wr_buffer buffer = pin(backend, 0);
    EQUAL(offer_ref ? start_with_ref(backend, buffer, WR_IO_WAIT, 0)
                    : start_without_ref(backend, buffer, WR_IO_WAIT),
          WR_ALREADY_DONE);
    check_page(backend, buffer, 0, 0);
    OK(wr_unpin_buffer(backend, buffer));
}

ASYNC_CASE(waiting_without_a_ref_completes_the_io)
{
    RIG_OPEN(.blocks = 2);
    file_stall(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 1);
    test_task waiter;
    task_start_blocked(&waiter, wait_and_find_it_done, false);
    file_feed(&rig.files[0], 0, BLOCK);
    task_join(&waiter);
    finish_read(rig.backend, &read);
    rig_close();
}

static void stream_three_blocks(wr_backend *backend, uint64_t flags)
{
    test_script script = {ENTRIES(1, 0, 2), .flags = (uint32_t)flags};
    script_begin(&script, backend);
    script_finish(&script);
}

CASE(ending_a_claim_wakes_every_kind_of_waiter)
{
    RIG_OPEN(.blocks = 16);
    wr_buffer buffer = claim(rig.backend, 0);
    test_task waiters[5];
    task_start_blocked(&waiters[0], wait_and_find_it_done, false);
    task_start_blocked(&waiters[1], wait_and_find_it_done, true);
    task_start_blocked(&waiters[2], read_block, 0);
    task_start_blocked(&waiters[3], stream_three_blocks, 0);
    task_start_blocked(&waiters[4], stream_three_blocks, WR_STREAM_WAIT_ON_BUSY);
    fill_claim(rig.backend, buffer, 0);
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        task_join(&waiters[i]);
    }
    EQUAL(stats().reads, 2); /* blocks 1 and 2 */
    rig_close();
}

static task_body *const WAYS_TO_WAIT[] = {wait_and_find_it_done, read_block, stream_three_blocks};

static void stage_a_read_and_wait(wr_backend *backend, uint64_t way)
{
    OK(wr_begin_batch(backend));
    wr_read staged = start_read(backend, 50, 1);
    WAYS_TO_WAIT[way](backend, 0);
    OK(wr_end_batch(backend));
    finish_read(backend, &staged);
}

CASE(nobody_sleeps_on_a_claim_with_a_read_staged)
{
    for (size_t way = 0; way < COUNT_OF(WAYS_TO_WAIT); way++) {
        RIG_OPEN(.blocks = 16);
        wr_buffer buffer = claim(rig.backend, 0);
        test_task sleeper;
        test_task joiner;
        task_start_blocked(&sleeper, stage_a_read_and_wait, way);
        task_start(&joiner, read_block, 50);
        task_join(&joiner);
        fill_claim(rig.backend, buffer, 0);
        task_join(&sleeper);
        rig_close();
    }
}

CASE(waiting_at_ones_own_staged_read_submits_it)
{
    for (size_t way = 0; way < COUNT_OF(WAYS_TO_WAIT); way++) {
        RIG_OPEN(.blocks = 16);
        OK(wr_begin_batch(rig.backend));
        wr_read staged = start_read(rig.backend, 0, 1);
        WAYS_TO_WAIT[way](rig.backend, 0);
        finish_read(rig.backend, &staged);
        rig_close();
    }
}

CASE(a_claim_given_up_passes_to_one_waiter)
{
    RIG_OPEN(.blocks = 2);
    wr_buffer buffer = claim(rig.backend, 0);
    test_task readers[3];
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        task_start_blocked(&readers[i], read_block, 0);
    }
    OK(wr_terminate_buffer_io(rig.backend, buffer, 0));
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        task_join(&readers[i]);
    }
    CHECK(stats().ios == 1 && stats().reads == 1 && stats().hits + stats().joins == 2);
    OK(wr_unpin_buffer(rig.backend, buffer));
    rig_close();
}

CASE(a_host_may_fill_part_of_a_page)
{
    RIG_OPEN(.blocks = 1);
    wr_buffer buffer = claim(rig.backend, 0);
    file_contents(1, 0, wr_buffer_page(rig.backend, buffer), BLOCK);
    FAILS(rig.backend, wr_terminate_buffer_io(rig.backend, buffer, BLOCK + 1), WR_ERR_ARGUMENT);
    OK(wr_terminate_buffer_io(rig.backend, buffer, 101));
    check_page_of(rig.backend, buffer, &(test_file){.bytes = 101, .seed = 1}, 0);
    OK(wr_unpin_buffer(rig.backend, buffer));
    EQUAL(stats().ios, 0);
    rig_close();
}

CASE(a_claimant_may_not_wait_on_another_claim)
{
    RIG_OPEN(.blocks = 16);
    wr_backend *backend = rig.backend;
    wr_read read = start_read(backend, 4, 2);
    test_script script = {ENTRIES(8, 9)};
    script_begin(&script, backend);
    wr_buffer claimed = claim(backend, 0);
    wr_buffer second = claim(backend, 1); /* without WR_IO_WAIT it may take more */

    wr_buffer buffer = WR_NO_BUFFER;
    wr_start_result result = WR_IN_PROGRESS;
    FAILS(backend, wr_start_buffer_io(backend, claimed, WR_IO_WAIT, NULL, &result), WR_ERR_STATE);
    FAILS(backend, wr_read_buffer(backend, 0, 2, &buffer), WR_ERR_STATE);
    FAILS(backend, wr_wait_read_buffers(backend, &read), WR_ERR_STATE);
    fill_claim(backend, second, 1);
    FAILS(backend, script_next(&script, NULL), WR_ERR_STATE);

    fill_claim(backend, claimed, 0);
    finish_read(backend, &read);
    script_finish(&script);
    rig_close();
}

CASE(only_the_claimant_ends_a_claim_and_only_once)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *backend = rig.backend;
    wr_backend *other = rig_attach();
    wr_buffer buffer = claim(backend, 0);
    EQUAL(pin(other, 0), buffer);
    FAILS(other, wr_terminate_buffer_io(other, buffer, BLOCK), WR_ERR_STATE);
    wr_buffer theirs = claim(other, 1);
    FAILS(other, wr_terminate_buffer_io(other, buffer, BLOCK), WR_ERR_STATE);
    fill_claim(other, theirs, 1);
    EQUAL(census().in_progress, 1);

    fill_claim(backend, buffer, 0);
    FAILS(other, wr_terminate_buffer_io(other, buffer, 1), WR_ERR_STATE);
    check_page(other, buffer, 0, 0);
    OK(wr_unpin_buffer(other, buffer));
    OK(wr_backend_detach(other));
    rig_close();
}

ASYNC_CASE(a_host_cannot_end_the_claim_of_a_read_in_flight)
{
    RIG_OPEN(.blocks = 4);
    file_stall(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 1);
    wr_buffer claimed = claim(rig.backend, 1);
    FAILS(rig.backend, wr_terminate_buffer_io(rig.backend, read.buffers[0], BLOCK), WR_ERR_STATE);
    fill_claim(rig.backend, claimed, 1);
    file_feed(&rig.files[0], 0, BLOCK);
    finish_read(rig.backend, &read);
    rig_close();
}

CASE(a_claim_needs_a_pin_and_known_flags)
{
    RIG_OPEN(.blocks = 2);
    wr_backend *backend = rig.backend;
    wr_start_result result = WR_IN_PROGRESS;
    wr_buffer buffer = pin(backend, 0);
    FAILS(backend, wr_start_buffer_io(backend, buffer, 0x80, NULL, &result), WR_ERR_ARGUMENT);
    OK(wr_unpin_buffer(backend, buffer));
    FAILS(backend, wr_start_buffer_io(backend, buffer, 0, NULL, &result), WR_ERR_STATE);

    buffer = claim(backend, 0);
    FAILS(backend, wr_unpin_buffer(backend, buffer), WR_ERR_STATE);
    fill_claim(backend, buffer, 0);
    rig_close();
}
