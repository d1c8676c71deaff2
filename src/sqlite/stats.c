#include "sqlite/stats.h"

#include "sqlite/api.h"

static void make_safe_for_json(char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ') {
            *text = '\'';
        }
    }
}

char *stats_json(const struct look_ahead *ahead)
{
    struct store *store = ahead->store;
    const char *method = "none";
    char why[256];
    wr_stats pool = {.size = sizeof pool};
    wr_error error;
    if (store_start(store, &error)) {
        method = wr_method_name(wr_pool_method(store_pool(store)));
        wr_explain_method(store_pool(store), why, sizeof why);
        wr_pool_stats(store_pool(store), &pool);
    } else {
        wr_format_error(&error, why, sizeof why);
    }
    make_safe_for_json(why);
    typedef unsigned long long count;
    return sqlite3_mprintf("{\"method\":\"%s\",\"prefetched\":%llu,\"prefetch_hits\":%llu,"
                           "\"misses\":%llu,\"ios\":%llu,\"bytes_read\":%llu,\"io_errors\":%llu,"
                           "\"io_wait_ns\":%llu,\"pool_size\":%u,\"direct\":%s,\"why\":\"%s\"}",
                           method, (count)store->prefetched, (count)ahead->hits,
                           (count)ahead->misses, (count)pool.ios, (count)pool.bytes_read,
                           (count)pool.io_errors, (count)pool.io_wait_ns, store->settings.pool_size,
                           store->settings.direct ? "true" : "false", why);
}
