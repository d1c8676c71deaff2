/* Stands in for src/os/event.c. */
#include "kernel.h"
#include "os/event.h"
#include "scheduler.h"

/* Descriptors, and bits of the masks. */
enum {
    SOURCE,
    FIRST_WATCH
};

static uint32_t open_descriptors;
static uint32_t readable;

void sim_events_reset(void)
{
    open_descriptors = 0;
    readable = 0;
}

bool sim_events_are_closed(void)
{
    return open_descriptors == 0;
}

static void check_open(int descriptor)
{
    SIM_REQUIRE(descriptor >= 0 && descriptor < 32 && (open_descriptors >> descriptor & 1) != 0,
                SIM_UNBALANCED, "event descriptor %d is not open", descriptor);
}

int wr_os_open_events(void)
{
    open_descriptors |= 1U << SOURCE;
    return SOURCE;
}

int sim_open_event_descriptor(void)
{
    const int descriptor = __builtin_ctz(~(open_descriptors | 1U << SOURCE));

    open_descriptors |= 1U << descriptor;
    readable &= ~(1U << descriptor);
    return descriptor;
}

int wr_os_watch_events(int source)
{
    check_open(source);
    return sim_open_event_descriptor();
}

void sim_raise_event(int source)
{
    check_open(source);
    readable = open_descriptors;
    (void)sim_unblock_all(SIM_POLLING, NULL);
}

void wr_os_raise_event(int source)
{
    sim_system_call(SIM_RAISE_EVENT, NULL);
    sim_raise_event(source);
}

void wr_os_clear_watch(int watch)
{
    sim_system_call(SIM_POLL, NULL);
    check_open(watch);
    readable &= ~(1U << watch);
}

void wr_os_close_events(int descriptor)
{
    if (descriptor != WR_NO_EVENTS) {
        check_open(descriptor);
        open_descriptors &= ~(1U << descriptor);
    }
}

void sim_await_readable(int watch)
{
    sim_system_call(SIM_POLL, NULL);
    check_open(watch);
    SIM_REQUIRE(watch >= FIRST_WATCH, SIM_WRONG_ANSWER, "the source is given out for polling");
    if ((readable >> watch & 1) == 0) {
        sim_block(SIM_POLLING);
    }
}
