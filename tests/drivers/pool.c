/* Setting a pool up and taking it down, backends, errors as text, and size-prefixed structs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "support/script.h"
#include "support/task.h"

#define CONFIG(...) ((wr_pool_config){.size = sizeof(wr_pool_config), __VA_ARGS__})

// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
#define NO_SUCH_METHOD ((wr_method)99)

static size_t size_for(wr_pool_config config)
{
    return wr_pool_size(&config, NULL);
}

static char *region_of(size_t size)
{
    void *region = NULL;
    EQUAL(posix_memalign(&region, WR_REGION_ALIGNMENT, size), 0);
    return region;
}

CASE(names_and_version)
{
    CHECK(strcmp(wr_version(), WR_VERSION) == 0);
    CHECK(strcmp(wr_method_name(WR_METHOD_AUTO), "auto") == 0);
    CHECK(strcmp(wr_method_name(WR_METHOD_IO_URING), "io_uring") == 0);
    CHECK(strcmp(wr_method_name(WR_METHOD_SYNC), "sync") == 0);
    CHECK(strcmp(wr_method_name(WR_METHOD_WORKER), "worker") == 0);
    CHECK(strcmp(wr_method_name(WR_METHOD_HOST), "host") == 0);
    CHECK(wr_method_name(NO_SUCH_METHOD) == NULL);
}

CASE(an_error_is_one_line_cut_to_fit)
{
    wr_error error = {.status = WR_ERR_IO,
                      .system_error = EIO,
                      .operation = "some operation",
                      .reason = "some reason",
                      .block = 5000000000,
                      .file = 77};
    char whole[256];
    CHECK(wr_format_error(&error, whole, sizeof whole) == whole);
    const char *parts[] = {"some operation", "some reason", "5000000000", "77", strerror(EIO)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        CHECK(strstr(whole, parts[i]) != NULL);
    }
    CHECK(strchr(whole, '\n') == NULL);
    for (size_t size = 0; size <= strlen(whole) + 1; size++) {
        char cut[sizeof whole + 1];
        memset(cut, '!', sizeof cut);
        wr_format_error(&error, cut, size);
        EQUAL(cut[size], '!');
        CHECK(size == 0 || (strlen(cut) == size - 1 && memcmp(cut, whole, size - 1) == 0));
    }
    error = (wr_error){WR_ERR_STATE, 0, "operation", "reason", WR_NO_BLOCK, WR_NO_FILE, 0, {0}};
    CHECK(strpbrk(wr_format_error(&error, whole, sizeof whole), "0123456789") == NULL);
}

CASE(settings_out_of_range_are_refused)
{
    const wr_pool_config refused[] = {
        {.size = 0, .blocks = 1},
        CONFIG(.blocks = 0),
        CONFIG(.blocks = WR_MAX_BLOCKS + 1),
        CONFIG(.blocks = 1, .block_size = WR_MIN_BLOCK_SIZE / 2),
        CONFIG(.blocks = 1, .block_size = WR_MAX_BLOCK_SIZE * 2),
        CONFIG(.blocks = 1, .block_size = 3 * 1024),
        CONFIG(.blocks = 1, .max_backends = WR_MAX_BACKENDS + 1),
        CONFIG(.blocks = 1, .max_files = WR_MAX_FILES + 1),
        CONFIG(.blocks = 1, .depth = WR_MAX_DEPTH + 1),
        CONFIG(.blocks = 1, .combine = WR_MAX_COMBINE + 1),
        CONFIG(.blocks = 1, .method = NO_SUCH_METHOD),
        CONFIG(.blocks = 1, .flags = 0x80),
        CONFIG(.blocks = 1, .workers = WR_MAX_WORKERS + 1),
        CONFIG(.blocks = 1, .worker_queue = WR_MAX_DEPTH + 1),
        CONFIG(.blocks = 1, .reserved = 1),
    };
    size_t size = size_for(CONFIG(.blocks = 1));
    char *region = region_of(size);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        wr_error error = {0};
        wr_pool *pool = NULL;
        EQUAL(wr_pool_size(&refused[i], &error), 0);
        EQUAL(error.status, WR_ERR_ARGUMENT);
        CHECK(is_explained(&error));
        EQUAL(size_for(refused[i]), 0);
        EQUAL(wr_pool_create(&refused[i], region, size, &pool, NULL), WR_ERR_ARGUMENT);
    }
    free(region);
}

CASE(the_largest_settings_do_not_overflow_the_size)
{
    wr_pool_config largest = CONFIG(.blocks = WR_MAX_BLOCKS, .block_size = WR_MAX_BLOCK_SIZE,
                                    .max_backends = WR_MAX_BACKENDS, .max_files = WR_MAX_FILES,
                                    .depth = WR_MAX_DEPTH, .combine = WR_MAX_COMBINE);
    CHECK(is_enough_or_refused(size_for(largest), (uint64_t)WR_MAX_BLOCKS * WR_MAX_BLOCK_SIZE));
    for (uint32_t blocks = 1U << 18; blocks <= 1U << 20; blocks *= 2) { /* 2, 4 and 8 GiB */
        CHECK(is_enough_or_refused(size_for(CONFIG(.blocks = blocks)), (uint64_t)blocks * 8192));
    }
}

CASE(a_zero_field_takes_its_default)
{
    EQUAL(size_for(CONFIG(.blocks = 100)),
          size_for(CONFIG(.blocks = 100, .block_size = 8192, .max_backends = 8, .max_files = 1024,
                          .depth = 128, .combine = 64)));
}

CASE(the_settings_come_back_with_their_defaults_filled_in)
{
    RIG_OPEN(.blocks = 5, .depth = 7);
    wr_pool_config found = {.size = sizeof found};
    wr_pool_settings(rig.pool, &found);
    const wr_pool_config expected =
        CONFIG(.blocks = 5, .block_size = BLOCK, .max_backends = 8, .max_files = 1024, .depth = 7,
               .combine = 64, .method = setting.method, .workers = 8, .worker_queue = 7);
    CHECK(memcmp(&found, &expected, sizeof found) == 0);
    found = (wr_pool_config){.size = offsetof(wr_pool_config, block_size), .block_size = 1};
    wr_pool_settings(rig.pool, &found);
    CHECK(found.size == offsetof(wr_pool_config, block_size) && found.blocks == 5);
    EQUAL(found.block_size, 1);
    rig_close();
}

CASE(a_longer_config_is_understood_and_a_shorter_one_refused)
{
    wr_pool_config slip = CONFIG(.blocks = 100, .block_size = 4096);
    for (slip.size = 0; slip.size < offsetof(wr_pool_config, flags); slip.size++) {
        EQUAL(wr_pool_size(&slip, NULL), 0);
    }

    struct {
        wr_pool_config known;
        uint32_t later;
    } newer = {CONFIG(.blocks = 100), 0};
    newer.known.size = sizeof newer;
    EQUAL(wr_pool_size(&newer.known, NULL), size_for(CONFIG(.blocks = 100)));
    newer.later = 1; /* a setting that this version would silently ignore */
    EQUAL(wr_pool_size(&newer.known, NULL), 0);
}

CASE(the_region_must_be_aligned_and_large_enough)
{
    wr_pool_config config = CONFIG(.blocks = 4, .method = setting.method);
    size_t size = size_for(config);
    char *region = region_of(size + WR_REGION_ALIGNMENT);
    int descriptors = open_descriptors();
    wr_pool *pool = NULL;
    wr_error error = {0};
    EQUAL(wr_pool_create(&config, NULL, size, &pool, NULL), WR_ERR_ARGUMENT);
    EQUAL(wr_pool_create(&config, region + 64, size, &pool, NULL), WR_ERR_ARGUMENT);
    EQUAL(wr_pool_create(&config, region, size - 1, &pool, &error), WR_ERR_ARGUMENT);
    CHECK(is_explained(&error));
    EQUAL(open_descriptors(), descriptors);
    for (int use = 0; use < 2; use++) {
        OK(wr_pool_create(&config, region, size, &pool, NULL));
        EQUAL(open_descriptors() > descriptors + 1, setting.method == WR_METHOD_IO_URING);
        OK(wr_pool_destroy(pool, NULL));
        EQUAL(open_descriptors(), descriptors);
        EQUAL(wr_pool_destroy(pool, NULL), WR_ERR_STATE);
        wr_backend *late = NULL;
        EQUAL(wr_backend_attach(pool, &rig_hooks, &late, NULL), WR_ERR_STATE);
    }
    free(region);
}

IO_URING_CASE(auto_takes_io_uring_or_falls_back_and_leaves_nothing_open)
{
    wr_pool_config config = CONFIG(.blocks = 4, .max_backends = 64, .depth = 4);
    size_t size = size_for(config);
    char *region = region_of(size);
    wr_pool *pool = NULL;
    OK(wr_pool_create(&config, region, size, &pool, NULL));
    EQUAL(wr_pool_method(pool), WR_METHOD_IO_URING);
    OK(wr_pool_destroy(pool, NULL));

    int descriptors = open_descriptors();
    rlim_t room_for_some_rings = (rlim_t)descriptors + 16;
    EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){room_for_some_rings, room_for_some_rings}), 0);
    OK(wr_pool_create(&config, region, size, &pool, NULL));
    EQUAL(wr_pool_method(pool), WR_METHOD_WORKER);
    EQUAL(open_descriptors(), descriptors + 1); /* the guard */
    OK(wr_pool_destroy(pool, NULL));

    wr_error error = {0};
    config.method = WR_METHOD_IO_URING;
    EQUAL(wr_pool_create(&config, region, size, &pool, &error), WR_ERR_SYSTEM);
    EQUAL(error.system_error, EMFILE);
    EQUAL(open_descriptors(), descriptors);
    free(region);
}

CASE(two_pools_in_a_process_share_nothing)
{
    RIG_OPEN(.blocks = 4);
    read_and_check(rig.backend, 0, 0);
    const test_rig first = rig;
    RIG_OPEN(.blocks = 4);
    file_rewrite(&rig.files[0], BLOCK, 2);
    read_and_check(rig.backend, 0, 0);
    wr_pool_poison(rig.pool);
    rig_close_poisoned();
    rig = first;
    read_and_check(rig.backend, 0, 0);
    CHECK(stats().reads == 1 && stats().hits == 1);
    rig_close();
}

CASE(backend_slots_run_out_and_are_reused)
{
    RIG_OPEN(.blocks = 4, .max_backends = 2);
    wr_hooks hooks = {.size = sizeof hooks, .locate = rig_locate};
    for (wr_block block = 0; block < 3; block++) {
        wr_backend *second = rig_attach();
        wr_backend *third = NULL;
        wr_error error = {0};
        EQUAL(wr_backend_attach(rig.pool, &hooks, &third, &error), WR_ERR_LIMIT);
        CHECK(is_explained(&error));
        EQUAL(census().backends, 2);
        read_and_check(second, 0, block);
        OK(wr_backend_detach(second));
        EQUAL(stats().reads, block + 1); /* the totals outlive the backend */
    }
    rig_close();
}

CASE(attaching_needs_a_locate_hook)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *backend = NULL;
    wr_hooks without_locate = {.size = sizeof(wr_hooks)};
    wr_hooks without_size = {.locate = rig_locate};
    EQUAL(wr_backend_attach(rig.pool, &without_locate, &backend, NULL), WR_ERR_ARGUMENT);
    EQUAL(wr_backend_attach(rig.pool, &without_size, &backend, NULL), WR_ERR_ARGUMENT);
    EQUAL(wr_backend_attach(rig.pool, NULL, &backend, NULL), WR_ERR_ARGUMENT);
    rig_close();
}

CASE(nothing_in_use_is_taken_down)
{
    RIG_OPEN(.blocks = 4);
    wr_error error = {0};
    EQUAL(wr_pool_destroy(rig.pool, &error), WR_ERR_STATE);
    CHECK(is_explained(&error));

    wr_buffer buffer = pin(rig.backend, 0);
    FAILS(rig.backend, wr_backend_detach(rig.backend), WR_ERR_STATE);
    OK(wr_unpin_buffer(rig.backend, buffer));

    test_script script = {.count = 3};
    script_begin(&script, rig.backend);
    FAILS(rig.backend, wr_backend_detach(rig.backend), WR_ERR_STATE);
    script_finish(&script);
    rig_close();
}

CASE(detaching_ends_the_batch_and_finishes_the_io)
{
    RIG_OPEN(.blocks = 8);
    wr_backend *leaving = rig_attach();
    OK(wr_begin_batch(leaving));
    wr_read read = start_read(leaving, 0, 4);
    unpin_read(leaving, &read);
    OK(wr_backend_detach(leaving));
    EQUAL(census().valid, 4);
    EQUAL(census().pinned, 0);

    wr_backend *successor = rig_attach();
    FAILS(successor, wr_end_batch(successor), WR_ERR_STATE);
    OK(wr_backend_detach(successor));
    rig_close();
}

CASE(each_backend_has_its_own_last_error)
{
    RIG_OPEN(.blocks = 4);
    wr_backend *other = rig_attach();
    const wr_error *error = wr_last_error(rig.backend);
    wr_buffer buffer = WR_NO_BUFFER;
    EQUAL(wr_read_buffer(rig.backend, 0, FILE_BLOCKS, &buffer), WR_ERR_END_OF_FILE);
    FAILS(other, wr_end_batch(other), WR_ERR_STATE);
    check_last_error(other, WR_NO_FILE, WR_NO_BLOCK, 0);
    read_and_check(rig.backend, 0, 0);
    EQUAL(error->status, WR_ERR_END_OF_FILE);
    OK(wr_backend_detach(other));
    rig_close();
}

static bool is_untouched(const void *object, size_t from, size_t to)
{
    while (from < to && ((const uint8_t *)object)[from] == 0xEE) {
        from++;
    }
    return from == to;
}

CASE(counts_fill_only_the_size_given)
{
    RIG_OPEN(.blocks = 4);
    read_and_check(rig.backend, 0, 0);
    read_and_check(rig.backend, 0, 0);

    wr_stats totals;
    memset(&totals, 0xEE, sizeof totals);
    totals.size = offsetof(wr_stats, joins);
    wr_pool_stats(rig.pool, &totals);
    EQUAL(totals.size, offsetof(wr_stats, joins));
    EQUAL(totals.hits, 1);
    CHECK(is_untouched(&totals, totals.size, sizeof totals));

    wr_census counts;
    memset(&counts, 0xEE, sizeof counts);
    counts.size = offsetof(wr_census, pinned);
    wr_pool_census(rig.pool, &counts);
    EQUAL(counts.size, offsetof(wr_census, pinned));
    EQUAL(counts.valid, 1);
    CHECK(is_untouched(&counts, counts.size, sizeof counts));

    wr_stats roomy[2] = {{.size = sizeof roomy}};
    wr_pool_stats(rig.pool, roomy);
    EQUAL(roomy[0].ios, 1);
    EQUAL(roomy[1].hits, 0);
    rig_close();
}
