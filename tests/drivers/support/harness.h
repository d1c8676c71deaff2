/*
 * A driver is a file of CASEs. The harness runs each in a process of its own, under a time limit:
 *
 *     DRIVER io_uring|worker|sync buffered|direct DIRECTORY [CASE]...
 */
#ifndef WAITREF_TESTS_HARNESS_H
#define WAITREF_TESTS_HARNESS_H

#include "waitref.h"

typedef struct {
    wr_method method;
    bool direct;
    const char *directory;
} harness_setting;

extern harness_setting setting;

void harness_register(const char *name, void (*run)(void), uint32_t methods);

#define METHOD_BIT(method) (1U << (method))
#define CASE_UNDER(methods, name)                                                                  \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        harness_register(#name, name, methods);                                                    \
    }                                                                                              \
    static void name(void)

#define CASE(name) CASE_UNDER(UINT32_MAX, name)
/* For what needs a call to return before its IO has finished. */
#define ASYNC_CASE(name) CASE_UNDER(~METHOD_BIT(WR_METHOD_SYNC), name)
/* For what needs to tamper with IO through the perform hook. */
#define RINGLESS_CASE(name) CASE_UNDER(~METHOD_BIT(WR_METHOD_IO_URING), name)
/* For what needs a local pool, which has no workers. */
#define LOCAL_CASE(name) CASE_UNDER(~METHOD_BIT(WR_METHOD_WORKER), name)
/* For what concerns one method alone, or is the same under all and need only run once. */
#define IO_URING_CASE(name) CASE_UNDER(METHOD_BIT(WR_METHOD_IO_URING), name)
#define WORKER_CASE(name) CASE_UNDER(METHOD_BIT(WR_METHOD_WORKER), name)
#define SYNC_CASE(name) CASE_UNDER(METHOD_BIT(WR_METHOD_SYNC), name)
/* For what needs a disk that tests/test_real_disks.py has mounted. */
#define DISK_CASE(name) CASE(name)

_Noreturn void harness_fail(const char *file, int line, const char *claim, int64_t left,
                            int64_t right);

static inline void harness_check(bool holds, const char *file, int line, const char *claim,
                                 int64_t left, int64_t right)
{
    if (!holds) {
        harness_fail(file, line, claim, left, right);
    }
}

#define CHECK_THAT(left, relation, right)                                                          \
    __extension__({                                                                                \
        int64_t left_value = (int64_t)(left);                                                      \
        int64_t right_value = (int64_t)(right);                                                    \
        harness_check(left_value relation right_value, __FILE__, __LINE__,                         \
                      #left " " #relation " " #right, left_value, right_value);                    \
    })

#define CHECK(condition) harness_check(condition, __FILE__, __LINE__, #condition, 0, 1)
#define EQUAL(left, right) CHECK_THAT(left, ==, right)
#define AT_MOST(left, right) CHECK_THAT(left, <=, right)
#define AT_LEAST(left, right) CHECK_THAT(left, >=, right)
#define OK(call) EQUAL(call, WR_OK)

/* Ends a case that needs what this system lacks. The tests say where that is allowed. */
_Noreturn void harness_skip(const char *missing);

/* A size that the library asks for: 0 exactly if so many bytes cannot be addressed. */
static inline bool is_enough_or_refused(size_t size, uint64_t bytes)
{
    return bytes > PTRDIFF_MAX ? size == 0 : size >= bytes;
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

uint64_t monotonic_time(void); /* in nanoseconds */
void nap(void);

/* The case's time limit ends a wait for what never comes. */
#define NAP_UNTIL(condition)                                                                       \
    while (!(condition)) {                                                                         \
        nap();                                                                                     \
    }

/* The next number of the sequence that *state seeds (SplitMix64). */
uint64_t next_random(uint64_t *state);

#endif
