/* A fork that the host did not plan: the child is refused, and the parent is unharmed. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/script.h"
#include "support/task.h"

static wr_read parents_read;
static test_script parents_script = {.count = 40};

static wr_next never_asked(void *context, wr_file *file, wr_block *block, void *data)
{
    harness_fail(__FILE__, __LINE__, "no call", context == data, *file == *block);
}

/* Each in a child of its own, so that one that crashes can be told by its number. */
static wr_status make_call(wr_backend *backend, uint64_t number)
{
    static _Alignas(max_align_t) char memory[1 << 20];
    const wr_stream_config config = {.size = sizeof config, .next_block = never_asked};
    const wr_buffer held = parents_read.buffers[0];
    wr_transfer transfer = {.op = WR_OP_SYNC, .fd = rig.files[0].fd};
    wr_buffer buffer = WR_NO_BUFFER;
    wr_read read;
    wr_stream *stream = NULL;
    wr_write_stream *writes = NULL;
    wr_buffer_ring *ring = NULL;
    wr_start_result result = WR_IN_PROGRESS;
    switch (number) { // clang-format off
    case 0: return wr_read_buffer(backend, 0, 0, &buffer);
    case 1: return wr_pin_buffer(backend, 0, 1, &buffer);
    case 2: return wr_pin_if_present(backend, 0, 0, &buffer);
    case 3: return wr_wait_buffer(backend, held);
    case 4: return wr_unpin_buffer(backend, held);
    case 5: return wr_start_read_buffers(backend, &read, 0, 4, 2);
    case 6: return wr_async_read_buffers(backend, &parents_read);
    case 7: return wr_wait_read_buffers(backend, &parents_read);
    case 8: return wr_start_buffer_io(backend, held, 0, NULL, &result);
    case 9: return wr_terminate_buffer_io(backend, held, 0);
    case 10: return wr_wait_on_ref(backend, parents_read.ref);
    case 11: return wr_begin_batch(backend);
    case 12: return wr_end_batch(backend);
    case 13: return wr_release_file(backend, 0);
    case 14: return wr_invalidate_file(backend, 0);
    case 15: return wr_invalidate_range(backend, 0, 0, 1);
    case 16: return wr_truncate_file(backend, 0, 0);
    case 17: return wr_forget_file(backend, 0);
    case 18: return wr_extend_file(backend, 0, 0, 1);
    case 19: return wr_lock_buffer(backend, held, WR_LOCK_SHARED);
    case 20: return wr_unlock_buffer(backend, held);
    case 21: return wr_mark_dirty(backend, held, 0);
    case 22: return wr_new_buffer(backend, 0, 0, &buffer);
    case 23: return wr_write_buffer(backend, held);
    case 24: return wr_clean_ahead(backend, 1, NULL);
    case 25: return wr_checkpoint(backend, NULL);
    case 26: return wr_start_transfer(backend, &transfer);
    case 27: return wr_write_stream_begin(backend, NULL, memory, sizeof memory, &writes);
    case 28: return wr_buffer_ring_begin(backend, 1, 0, memory, sizeof memory, &ring);
    case 29: return wr_stream_begin(backend, &config, memory, sizeof memory, &stream);
    case 30: return wr_stream_next(parents_script.stream, &buffer, NULL);
    case 31: return wr_peek_buffer(backend, 0, 0, &(wr_peek){0});
    default: return wr_backend_detach(backend);
    } // clang-format on
}

enum {
    CALLS = 33
};

static void be_refused(wr_backend *own, uint64_t number)
{
    (void)own;
    const wr_status status = make_call(rig.backend, number);
    harness_check(status == WR_ERR_STATE, __FILE__, __LINE__, "this call to be refused",
                  (int64_t)number, status);
    CHECK(number > 0 || strstr(wr_last_error(rig.backend)->reason, "fork") != NULL);
}

/* As a child's exit handlers might. These calls have no way to refuse. */
static void tidy_up_after_the_parent(wr_backend *own, uint64_t unused)
{
    (void)unused;
    EQUAL(wr_prefetch_blocks(rig.backend, 0, (wr_block[]){150}, 1), 0);
    EQUAL(wr_poll_descriptor(rig.backend), -1);
    EQUAL(wr_reap(rig.backend), 0);
    wr_submit_staged(rig.backend);
    (void)wr_poll_ref(rig.backend, parents_read.ref);
    wr_stream_reset(parents_script.stream);
    wr_stream_end(parents_script.stream);
    read_and_check(own, 0, 0);
}

static void check_children(task_body *body, uint64_t count)
{
    RIG_OPEN(.blocks = 256, .combine = 2, .workers = 1);
    script_begin(&parents_script, rig.backend);
    script_take(&parents_script, 10);
    OK(wr_pin_read_buffers(rig.backend, &parents_read, 0, 100, 4));
    OK(wr_async_read_buffers(rig.backend, &parents_read));
    for (uint64_t number = 0; number < count; number++) {
        process_join(process_start(body, number));
    }
    EQUAL(census().backends, 1);
    finish_read(rig.backend, &parents_read);
    script_finish(&parents_script);
    rig_close();
}

CASE(a_parents_backend_and_stream_refuse_every_call_of_its_child)
{
    check_children(be_refused, CALLS);
}

CASE(calls_that_cannot_refuse_a_child_do_nothing)
{
    check_children(tidy_up_after_the_parent, 1);
}

static pid_t forked = -1;

static void fork_half_way(test_script *script)
{
    if (script->asked == script->count / 2 && forked < 0) {
        forked = fork();
    }
}

CASE(a_child_that_is_forked_in_a_streams_callback_is_refused)
{
    test_script script = {.count = 200, .max_look_ahead = 16, .on_ask = fork_half_way};
    wr_status status = WR_OK;
    RIG_OPEN(.blocks = 256, .workers = 1);
    script_begin(&script, rig.backend);
    while (status == WR_OK) {
        status = script_next(&script, NULL);
    }
    EQUAL(status, forked == 0 ? WR_ERR_STATE : WR_END);
    if (forked == 0) {
        _exit(0);
    }
    process_join(forked);
    script_end(&script);
    rig_close();
}

CASE(a_pool_in_private_memory_is_refused_to_a_child)
{
    wr_pool_config config = {.size = sizeof config, .blocks = 4, .method = setting.method};
    size_t size = wr_pool_size(&config, NULL);
    void *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(wr_pool_create(&config, region, size, &rig.pool, NULL));
    pid_t child = fork();
    if (child == 0) {
        wr_backend *backend = NULL;
        wr_error error = {0};
        EQUAL(wr_backend_attach(rig.pool, &rig_hooks, &backend, &error), WR_ERR_STATE);
        CHECK(strstr(error.reason, "MAP_SHARED") != NULL);
        _exit(0);
    }
    process_join(child);
    OK(wr_backend_detach(rig_attach()));
    OK(wr_pool_destroy(rig.pool, NULL));
}
