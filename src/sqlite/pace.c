#include "sqlite/pace.h"

#define FIRST_PROBE_AFTER 32U
#define MAX_PROBE_INTERVAL 1024U
#define CACHED_PROBES_TO_STOP 8U

uint32_t pace_limit(const struct store *store)
{
    uint32_t page_size = store->geometry.page_size;
    uint32_t room = page_size > STORE_BLOCK_SIZE ? page_size : STORE_BLOCK_SIZE;
    return smaller(store->settings.pool_size / 4 / room, MAX_WINDOW);
}

struct pace pace_start(const struct store *store, uint32_t window)
{
    return (struct pace){.window = smaller(window, pace_limit(store)),
                         .unprobed = FIRST_PROBE_AFTER,
                         .interval = FIRST_PROBE_AFTER};
}

void pace_adjust(struct pace *pace, const struct store *store, uint32_t used, uint32_t passed_over)
{
    uint32_t grown = pace->window + smaller(used, MAX_WINDOW);
    pace->window = smaller(grown - smaller(passed_over, grown), pace_limit(store));
}

bool pace_is_due(const struct pace *pace, uint32_t ahead)
{
    return ahead + pace->window / 8 < pace->window;
}

static bool still_pays(struct pace *pace, struct store *store, uint32_t page)
{
    if (pace->unprobed > 0) {
        pace->unprobed--;
    } else if (store_kernel_holds(store, page)) {
        pace->cached++;
    } else {
        pace->cached = 0;
        pace->interval = smaller(2 * pace->interval, MAX_PROBE_INTERVAL);
        pace->unprobed = pace->interval;
    }
    return pace->cached < CACHED_PROBES_TO_STOP;
}

bool pace_ask(struct pace *pace, struct store *store, uint32_t page)
{
    if (store->settings.prefetch == PREFETCH_AUTO && !still_pays(pace, store, page)) {
        return false;
    }
    store_ask(store, page);
    return true;
}
