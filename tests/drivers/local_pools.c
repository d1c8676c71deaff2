/* Pools for one backend's temporary data. test_amalgamation.py counts their atomic operations. */
#include "support/script.h"

WORKER_CASE(a_local_pool_refuses_what_would_share_it)
{
    const wr_pool_config refused[] = {
        {.method = WR_METHOD_WORKER}, {.method = WR_METHOD_HOST}, {.max_backends = 2}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        wr_pool_config config = refused[i];
        config.size = sizeof config;
        config.blocks = 4;
        config.flags = WR_POOL_LOCAL;
        wr_error error = {0};
        EQUAL(wr_pool_size(&config, &error), 0);
        CHECK(error.status == WR_ERR_ARGUMENT && is_explained(&error));
    }
}

LOCAL_CASE(a_local_pool_has_one_slot_which_may_change_hands)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_LOCAL);
    wr_backend *second = NULL;
    EQUAL(wr_backend_attach(rig.pool, &rig_hooks, &second, NULL), WR_ERR_LIMIT);
    read_and_check(rig.backend, 0, 0);
    OK(wr_backend_detach(rig.backend));
    rig.backend = rig_attach();
    read_and_check(rig.backend, 0, 0);
    CHECK(stats().reads == 1 && stats().hits == 1);
    rig_close();
}

LOCAL_CASE(streams_in_a_local_pool_join_their_own_reads_and_evict)
{
    uint64_t entries[300];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = (i / 3) + (i % 3);
    }
    for (size_t i = 0; i < 2 * COUNT_OF(STREAM_MODES); i++) {
        RIG_OPEN(.blocks = i < 3 ? 64 : 1, .depth = 2, .flags = WR_POOL_LOCAL);
        test_script script = {
            .entries = entries, .count = COUNT_OF(entries), .flags = STREAM_MODES[i % 3]};
        script_begin(&script, rig.backend);
        script_finish(&script);
        EQUAL(stats().hits + stats().joins + stats().reads, COUNT_OF(entries));
        CHECK(i >= 3 || stats().blocks_read == 102);
        rig_close();
    }
}

/* Hazard B16: waiting completes the read, so what was seen of the buffer before is stale. */
LOCAL_CASE(a_local_claim_waits_for_its_own_read_and_finds_it_done)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_LOCAL);
    OK(wr_begin_batch(rig.backend));
    wr_read read = start_read(rig.backend, 0, 2);
    wr_start_result result = WR_IN_PROGRESS;
    OK(wr_start_buffer_io(rig.backend, read.buffers[1], WR_IO_WAIT, NULL, &result));
    EQUAL(result, WR_ALREADY_DONE);
    OK(wr_end_batch(rig.backend));
    finish_read(rig.backend, &read);
    EQUAL(stats().ios, 1);
    rig_close();
}

LOCAL_CASE(a_local_pool_recovers_from_failed_and_dropped_reads)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_LOCAL);
    file_break(&rig.files[0]);
    wr_read read = start_read(rig.backend, 0, 4);
    FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_IO);
    file_mend(&rig.files[0]);
    finish_read(rig.backend, &read);
    for (wr_block first = 10; first < 40; first += 10) {
        read = start_read(rig.backend, first, 4);
        unpin_read(rig.backend, &read);
    }
    OK(wr_release_file(rig.backend, 0));
    file_rewrite(&rig.files[0], rig.files[0].bytes, 2);
    OK(wr_invalidate_range(rig.backend, 0, 30, 4));
    read_and_check(rig.backend, 0, 31);
    file_rewrite(&rig.files[0], rig.files[0].bytes, 3);
    OK(wr_invalidate_file(rig.backend, 0));
    read_and_check(rig.backend, 0, 31);
    rig_close();
}

IO_URING_CASE(a_local_pool_joins_a_read_that_is_in_flight)
{
    RIG_OPEN(.blocks = 4, .flags = WR_POOL_LOCAL);
    file_stall(&rig.files[0]);
    wr_read first = start_read(rig.backend, 0, 2);
    wr_read again = start_read(rig.backend, 1, 1);
    EQUAL(again.ref.value, first.ref.value);
    wr_set_deadline(rig.backend, WR_NEVER_WAIT);
    FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &again), WR_ERR_TIMEOUT);
    wr_set_deadline(rig.backend, WR_NO_DEADLINE);
    file_feed(&rig.files[0], 0, 2 * BLOCK);
    finish_read(rig.backend, &again);
    finish_read(rig.backend, &first);
    CHECK(stats().joins == 1 && stats().ios == 1);
    rig_close();
}
