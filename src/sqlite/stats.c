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
    const struct {
        const char *name;
        unsigned long long value;
    } counts[] = {
        {"prefetched", store->prefetched},
        {"prefetch_hits", ahead->hits},
        {"misses", ahead->misses},
        {"ios", pool.ios},
        {"bytes_read", pool.bytes_read},
        {"io_errors", pool.io_errors},
        {"io_wait_ns", pool.io_wait_ns},
        {"bytes_read_around", store->advised},
        {"pool_size", store->settings.pool_size},
    };
    sqlite3_str *json = sqlite3_str_new(NULL);
    sqlite3_str_appendf(json, "{\"method\":\"%s\"", method);
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        sqlite3_str_appendf(json, ",\"%s\":%llu", counts[i].name, counts[i].value);
    }
    const char *direct = store->settings.direct ? "true" : "false";
    sqlite3_str_appendf(json, ",\"direct\":%s,\"why\":\"%s\"}", direct, why);
    return sqlite3_str_finish(json);
}
