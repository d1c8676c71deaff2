#include "pool/method.h"

#include <stdio.h>
#include <string.h>

/*@
  assigns \nothing;
  ensures known: \result != \null <==> method <= WR_METHOD_HOST;
*/
const char *wr_method_name(wr_method method)
{
    switch (method) {
    case WR_METHOD_AUTO:
        return "auto";
    case WR_METHOD_IO_URING:
        return "io_uring";
    case WR_METHOD_SYNC:
        return "sync";
    case WR_METHOD_WORKER:
        return "worker";
    case WR_METHOD_HOST:
        return "host";
    }
    return NULL;
}

const wr_io_method *wr_method_of(wr_method method)
{
    switch (method) {
    case WR_METHOD_IO_URING:
        return wr_io_uring_method();
    case WR_METHOD_WORKER:
        return wr_worker_method();
    case WR_METHOD_HOST:
        return wr_host_method();
    default:
        return wr_sync_method();
    }
}

wr_method wr_pool_method(const wr_pool *pool)
{
    return pool->config.method;
}

const char *wr_explain_method(const wr_pool *pool, char *text, size_t size)
{
    const char *name = wr_method_name(pool->config.method);

    if (pool->asked_method != WR_METHOD_AUTO) {
        (void)snprintf(text, size, "%s, as was asked for", name);
    } else if (pool->config.method == WR_METHOD_IO_URING) {
        (void)snprintf(text, size, "%s, the first choice", name);
    } else if (pool->io_uring_refusal == 0) {
        (void)snprintf(text, size, "%s, because the library was built without liburing", name);
    } else {
        (void)snprintf(text, size, "%s, because the kernel refused io_uring: %s", name,
                       strerror(pool->io_uring_refusal));
    }
    return text;
}

static void close_rings(wr_pool *pool, uint32_t count)
{
    wr_ring *rings = (wr_ring *)wr_pool_at(pool, pool->layout.rings);

    for (uint32_t i = 0; i < count && wr_method_of(pool->config.method)->has_ring; i++) {
        wr_method_of(pool->config.method)->close(&rings[i]);
    }
}

/* All are made now, so that every process forked later inherits every ring. */
static wr_status open_rings(wr_pool *pool, wr_method method, wr_error *error)
{
    const char *operation = "setting up io_uring";
    wr_ring *rings = (wr_ring *)wr_pool_at(pool, pool->layout.rings);

    pool->config.method = method;
    if (wr_method_of(method) == NULL) {
        return wr_fail(error, WR_ERR_SYSTEM, operation, "the library was built without liburing");
    }
    if (!wr_method_of(method)->has_ring) {
        return WR_OK;
    }
    pool->io_uring_refusal = wr_os_test_guard(pool->guard);
    if (pool->io_uring_refusal != 0) {
        return wr_fail_errno(
            error, WR_ERR_SYSTEM, operation,
            "the kernel refused the locks that guard against a killed pool's writes",
            pool->io_uring_refusal);
    }
    for (uint32_t i = 0; i < pool->config.max_backends; i++) {
        const int refusal =
            wr_method_of(method)->open(&rings[i], pool->config.depth, pool->events, pool->guard.fd);

        if (refusal != 0) {
            close_rings(pool, i);
            pool->io_uring_refusal = refusal;
            return wr_fail_errno(error, WR_ERR_SYSTEM, operation, "the kernel refused a ring",
                                 refusal);
        }
    }
    return WR_OK;
}

static wr_status choose_and_open_rings(wr_pool *pool, wr_error *error)
{
    const bool local = (pool->config.flags & WR_POOL_LOCAL) != 0;

    if (pool->asked_method != WR_METHOD_AUTO) {
        return open_rings(pool, pool->asked_method, error);
    }
    return open_rings(pool, WR_METHOD_IO_URING, NULL) == WR_OK
               ? WR_OK
               : open_rings(pool, local ? WR_METHOD_SYNC : WR_METHOD_WORKER, error);
}

static wr_status open_events_and_rings(wr_pool *pool, wr_error *error)
{
    pool->events = WR_NO_EVENTS;
    if ((pool->config.flags & WR_POOL_POLLABLE) != 0) {
        const int source = wr_os_open_events();

        if (source < 0) {
            return wr_fail_errno(error, WR_ERR_SYSTEM, "making the pool pollable",
                                 "the kernel refused an eventfd", -source);
        }
        pool->events = source;
    }
    const wr_status status = choose_and_open_rings(pool, error);

    if (status != WR_OK) {
        wr_os_close_events(pool->events);
    }
    return status;
}

wr_status wr_open_method(wr_pool *pool, wr_error *error)
{
    const int refusal = wr_os_open_guard(&pool->guard);

    pool->asked_method = pool->config.method;
    if (refusal != 0) {
        return wr_fail_errno(error, WR_ERR_SYSTEM, "creating the pool",
                             "the kernel refused an eventfd", refusal);
    }
    const wr_status status = open_events_and_rings(pool, error);

    if (status != WR_OK) {
        wr_os_close_guard(pool->guard, false);
    }
    return status;
}

void wr_close_method(wr_pool *pool)
{
    close_rings(pool, pool->config.max_backends);
    wr_os_close_events(pool->events);
    wr_os_close_guard(pool->guard,
                      pool->config.method == WR_METHOD_IO_URING && !wr_pool_is_copy(pool));
}
