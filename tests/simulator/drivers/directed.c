/*
 * Directs one run through the observer, and prints its events. Backend 0 starts a read and goes
 * idle; backend 1 meets the buffer while it is claimed but not published (hazard B1).
 */
#include <inttypes.h>
#include <stdio.h>

#include "../world.h"

enum {
    ISSUER,
    WAITER,
    FIRST_READ_BYTES = 100
};

typedef struct scene {
    bool waiter_slept;
    bool woken_for_nothing;
} scene;

static void program(void *context, sim_actor actor, wr_backend *backend)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_read read;

    (void)context;
    const wr_status status = actor == ISSUER ? wr_start_read_buffers(backend, &read, 0, 0, 1)
                                             : wr_read_buffer(backend, 0, 0, &buffer);

    printf("%u returns %d\n", sim_current_actor(), status);
}

static sim_actor choose_actor(void *context, uint32_t runnable)
{
    scene *so_far = context;
    wr_census census = {.size = sizeof census};

    wr_pool_census(sim_pool(), &census);
    if (!so_far->waiter_slept) {
        return census.in_progress == 0 ? ISSUER : WAITER;
    }
    if (!so_far->woken_for_nothing) {
        *so_far = (scene){.woken_for_nothing = true};
        sim_wake_spuriously(WAITER);
        return WAITER;
    }
    return (sim_actor)__builtin_ctz(runnable);
}

static int64_t choose_result(void *context, const sim_io *read, int64_t proposed)
{
    (void)context;
    return read->once ? FIRST_READ_BYTES : proposed;
}

static void futex_wait(void *context, sim_actor actor, const void *word, bool asleep)
{
    ((scene *)context)->waiter_slept |= asleep;
    printf("%u %s %s\n", actor, asleep ? "sleeps on" : "does not sleep on",
           word == &sim.headers[0].state ? "the buffer" : "something else");
}

static void futex_wake(void *context, sim_actor actor, const void *word, uint32_t woken)
{
    (void)context;
    (void)word;
    printf("%u wakes mask %u\n", actor, woken);
}

static void spurious_wake(void *context, sim_actor sleeper)
{
    (void)context;
    printf("%u wakes for nothing\n", sleeper);
}

static void submitted(void *context, sim_actor actor, uint32_t offered, uint32_t taken)
{
    (void)context;
    printf("%u submits %u of %u\n", actor, taken, offered);
}

static void read_finished(void *context, const sim_io *read, int64_t result)
{
    (void)context;
    printf("%s reads %" PRId64 " bytes for handle %u\n",
           sim_current_actor() == SIM_DEVICE ? "the device" : "a backend", result, read->handle);
}

int main(void)
{
    scene so_far = {false, false};
    const sim_options options = {
        .shape = {.backends = 2, .buffers = 1, .depth = 1, .method = WR_METHOD_IO_URING},
        .small = true,
        .program = program};
    const sim_observer observer = {.context = &so_far,
                                   .submitted = submitted,
                                   .device_io = read_finished,
                                   .inline_io = read_finished,
                                   .futex_wait = futex_wait,
                                   .futex_wake = futex_wake,
                                   .spurious_wake = spurious_wake,
                                   .choose_actor = choose_actor,
                                   .choose_result = choose_result};

    puts(sim_failure_name(sim_run(1, &options, &observer).failure));
    return 0;
}
