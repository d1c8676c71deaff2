/*
 * A driver is a file of CASEs. The harness runs each in a process of its own, under a time limit:
 *
 *     DRIVER io_uring|sync buffered|direct DIRECTORY [CASE]...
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

void harness_register(const char *name, void (*run)(void), wr_method only);

#define CASE_UNDER(method, name)                                                                   \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        harness_register(#name, name, method);                                                     \
    }                                                                                              \
    static void name(void)

#define CASE(name) CASE_UNDER(WR_METHOD_AUTO, name)
/* For what needs a read to stay in flight after its call returns. */
#define IO_URING_CASE(name) CASE_UNDER(WR_METHOD_IO_URING, name)
/* For what needs to tamper with the reads, which the kernel's ring does not allow. */
#define SYNC_CASE(name) CASE_UNDER(WR_METHOD_SYNC, name)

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

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The next number of the sequence that *state seeds (SplitMix64). */
uint64_t next_random(uint64_t *state);

#endif
