#include "sqlite/settings.h"

#include <stdlib.h>
#include <string.h>

#include "sqlite/api.h"

#define PREFIX "waitref_"
#define DEFAULT_POOL_SIZE (4U << 20)
#define MIN_POOL_SIZE (256U << 10)
#define MAX_POOL_SIZE (1U << 30)

/* The place of `value` in a list that ends in NULL, or -1. */
static int choice(const char *value, const char *const *words)
{
    for (int place = 0; words[place]; place++) {
        if (sqlite3_stricmp(value, words[place]) == 0) {
            return place;
        }
    }
    return -1;
}

static bool parse_pool_size(const char *value, struct settings *settings)
{
    static const char *const units[] = {"",   "B",   "",  "K",  "KB",  "KiB", "M",
                                        "MB", "MiB", "G", "GB", "GiB", NULL};
    char *unit;
    unsigned long long count = strtoull(value, &unit, 10);
    int place = choice(unit, units);
    if (value[0] < '0' || value[0] > '9' || place < 0 || count > MAX_POOL_SIZE) {
        return false;
    }
    unsigned long long bytes = count << (place / 3 * 10);
    settings->pool_size = (uint32_t)bytes;
    return bytes >= MIN_POOL_SIZE && bytes <= MAX_POOL_SIZE;
}

static bool parse_method(const char *value, struct settings *settings)
{
    for (wr_method method = WR_METHOD_AUTO; method <= WR_METHOD_WORKER; method++) {
        if (sqlite3_stricmp(value, wr_method_name(method)) == 0) {
            settings->method = method;
            return true;
        }
    }
    return false;
}

static bool parse_direct(const char *value, struct settings *settings)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true", NULL};
    int place = choice(value, words);
    settings->direct = place % 2 == 1;
    return place >= 0;
}

static bool parse_prefetch(const char *value, struct settings *settings)
{
    static const char *const words[] = {"auto", "always", "off", NULL};
    int place = choice(value, words);
    settings->prefetch = (enum prefetch)place;
    return place >= 0;
}

static const struct parameter {
    const char *key;
    bool (*parse)(const char *value, struct settings *settings);
    const char *expected;
} parameters[] = {
    {PREFIX "pool_size", parse_pool_size, "a size from 256K to 1G, such as 16M"},
    {PREFIX "method", parse_method, "auto, io_uring, worker or sync"},
    {PREFIX "direct", parse_direct, "on or off"},
    {PREFIX "prefetch", parse_prefetch, "auto, always or off"},
};

static const struct parameter *parameter_named(const char *key)
{
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++) {
        if (sqlite3_stricmp(key, parameters[i].key) == 0) {
            return &parameters[i];
        }
    }
    return NULL;
}

int settings_parse(const char *name, struct settings *settings, char **complaint)
{
    *settings = (struct settings){.pool_size = DEFAULT_POOL_SIZE};
    const char *key;
    for (int i = 0; (key = sqlite3_uri_key(name, i)); i++) {
        if (sqlite3_strnicmp(key, PREFIX, (int)strlen(PREFIX)) != 0) {
            continue;
        }
        const struct parameter *parameter = parameter_named(key);
        const char *value = sqlite3_uri_parameter(name, key);
        if (!parameter) {
            *complaint = sqlite3_mprintf("unknown parameter %s: there are waitref_pool_size, "
                                         "waitref_method, waitref_direct and waitref_prefetch",
                                         key);
            return SQLITE_CANTOPEN;
        }
        if (!parameter->parse(value, settings)) {
            *complaint = sqlite3_mprintf("%s must be %s, not %Q", key, parameter->expected, value);
            return SQLITE_CANTOPEN;
        }
    }
    return SQLITE_OK;
}
