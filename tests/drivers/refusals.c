/* A refusal names its own cause, and leaves nothing that could be taken for a result. */
#include <errno.h>
#include <string.h>

#include "support/script.h"

#define NAMES(error, words) CHECK(strstr((error)->reason, words) != NULL)
#define CONFIG(...) {.size = sizeof(wr_pool_config), __VA_ARGS__}

CASE(a_refused_config_names_the_setting_and_gives_no_pool)
{
    const struct {
        const char *cause;
        wr_pool_config config;
    } refused[] = {
        {"sizeof", {.size = sizeof(void *), .blocks = 1}},
        {"blocks", CONFIG(.blocks = 0)},
        {"block_size", CONFIG(.blocks = 1, .block_size = 1000)},
        {"max_backends", CONFIG(.blocks = 1, .max_backends = WR_MAX_BACKENDS + 1)},
        {"max_files", CONFIG(.blocks = 1, .max_files = WR_MAX_FILES + 1)},
        {"depth", CONFIG(.blocks = 1, .depth = WR_MAX_DEPTH + 1)},
        {"combine", CONFIG(.blocks = 1, .combine = WR_MAX_COMBINE + 1)},
        {"flag", CONFIG(.blocks = 1, .flags = 0x80)},
        {"workers", CONFIG(.blocks = 1, .workers = WR_MAX_WORKERS + 1)},
        {"worker_queue", CONFIG(.blocks = 1, .worker_queue = UINT32_MAX)},
        {"region", CONFIG(.blocks = 1)},
    };
    RIG_OPEN(.blocks = 1);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        wr_error error = {0};
        wr_pool *pool = rig.pool;
        EQUAL(wr_pool_create(&refused[i].config, NULL, 0, &pool, &error), WR_ERR_ARGUMENT);
        NAMES(&error, refused[i].cause);
        CHECK(pool == NULL);
    }
    rig_close();
}

CASE(a_refused_attach_names_its_cause_and_gives_no_backend)
{
    const struct {
        const char *cause;
        wr_hooks hooks;
    } refused[] = {
        {"sizeof", {.locate = rig_locate}},
        {"locate", {.size = sizeof(wr_hooks)}},
        {"max_ios", {.size = sizeof(wr_hooks), .locate = rig_locate, .max_ios = 5}},
        {"reserved", {.size = sizeof(wr_hooks), .locate = rig_locate, .reserved = 1}},
        {"max_backends", {.size = sizeof(wr_hooks), .locate = rig_locate}},
    };
    RIG_OPEN(.blocks = 1, .max_backends = 1, .depth = 4);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        wr_error error = {0};
        wr_backend *backend = rig.backend;
        CHECK(wr_backend_attach(rig.pool, &refused[i].hooks, &backend, &error) < 0);
        NAMES(&error, refused[i].cause);
        CHECK(backend == NULL);
    }
    rig_close();
}

CASE(a_refused_detach_says_what_is_still_held)
{
    RIG_OPEN(.blocks = 4);
    wr_buffer buffer = pin(rig.backend, 0);
    FAILS(rig.backend, wr_backend_detach(rig.backend), WR_ERR_STATE);
    NAMES(wr_last_error(rig.backend), "pin");
    OK(wr_unpin_buffer(rig.backend, buffer));

    test_script script = {.count = 1};
    script_begin(&script, rig.backend);
    FAILS(rig.backend, wr_backend_detach(rig.backend), WR_ERR_STATE);
    NAMES(wr_last_error(rig.backend), "stream");
    script_end(&script);
    rig_close();
}

static int locate_nowhere(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    (void)file;
    (void)block;
    (void)extent;
    return 0;
}

CASE(a_hook_that_fails_is_told_from_one_that_gives_no_answer)
{
    RIG_OPEN(.blocks = 4);
    wr_buffer buffer = WR_NO_BUFFER;
    FAILS(rig.backend, wr_read_buffer(rig.backend, 1, 5, &buffer), WR_ERR_LOCATE);
    NAMES(wr_last_error(rig.backend), "failed");
    check_last_error(rig.backend, 1, 5, ENOENT);

    wr_backend *other = rig_attach_with(locate_nowhere, NULL);
    FAILS(other, wr_read_buffer(other, 0, 6, &buffer), WR_ERR_LOCATE);
    NAMES(wr_last_error(other), "no descriptor");
    check_last_error(other, 0, 6, 0);
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(a_failed_pin_or_read_gives_no_buffer)
{
    RIG_OPEN(.blocks = 1);
    wr_buffer buffer = 0;
    FAILS(rig.backend, wr_read_buffer(rig.backend, 0, FILE_BLOCKS, &buffer), WR_ERR_END_OF_FILE);
    EQUAL(buffer, WR_NO_BUFFER);

    const wr_buffer held = pin(rig.backend, 0);
    buffer = held;
    FAILS(rig.backend, wr_pin_buffer(rig.backend, 0, 1, &buffer), WR_ERR_POOL_FULL);
    EQUAL(buffer, WR_NO_BUFFER);
    OK(wr_unpin_buffer(rig.backend, held));
    rig_close();
}
