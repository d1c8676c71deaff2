#include "harness.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_CASES = 128,
    CASE_SECONDS = 120,
    FIRST_CASE_ARGUMENT = 4,
    SKIPPED = 77
};

typedef struct {
    const char *name;
    void (*run)(void);
    uint32_t methods;
} test_case;

harness_setting setting;
static test_case cases[MAX_CASES];
static size_t case_count;
static const char *running;

void harness_register(const char *name, void (*run)(void), uint32_t methods)
{
    CHECK(case_count < MAX_CASES);
    cases[case_count++] = (test_case){name, run, methods};
}

void harness_fail(const char *file, int line, const char *claim, int64_t left, int64_t right)
{
    (void)fprintf(stderr, "%s:%d: expected %s, found %" PRId64 " and %" PRId64 "\n", file, line,
                  claim, left, right);
    _exit(EXIT_FAILURE);
}

void harness_skip(const char *missing)
{
    (void)fprintf(stderr, "skipped %s: %s\n", running, missing);
    _exit(SKIPPED);
}

uint64_t next_random(uint64_t *state)
{
    *state += 0x9E3779B97F4A7C15U;
    uint64_t bits = *state;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

uint64_t monotonic_time(void)
{
    struct timespec time;
    EQUAL(clock_gettime(CLOCK_MONOTONIC, &time), 0);
    return ((uint64_t)time.tv_sec * 1000000000) + (uint64_t)time.tv_nsec;
}

void nap(void)
{
    (void)nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static bool passes_or_skips(const test_case *test)
{
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        running = test->name;
        alarm(CASE_SECONDS);
        test->run();
        exit(EXIT_SUCCESS); /* not _exit, so that the sanitizers give their verdicts */
    }
    int status = 0;
    EQUAL(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED) {
        return true;
    }
    if (status == 0) {
        (void)fprintf(stderr, "ok %s\n", test->name);
    } else if (WIFSIGNALED(status)) {
        (void)fprintf(stderr, "FAILED %s: %s\n", test->name,
                      WTERMSIG(status) == SIGALRM ? "it hangs" : strsignal(WTERMSIG(status)));
    } else {
        (void)fprintf(stderr, "FAILED %s\n", test->name);
    }
    return status == 0;
}

static bool is_chosen(const test_case *test, int argc, char **argv)
{
    bool named = argc == FIRST_CASE_ARGUMENT;
    for (int i = FIRST_CASE_ARGUMENT; i < argc; i++) {
        named = named || strcmp(argv[i], test->name) == 0;
    }
    return named && (test->methods & METHOD_BIT(setting.method)) != 0;
}

static wr_method method_named(const char *name)
{
    if (strcmp(name, "worker") == 0) {
        return WR_METHOD_WORKER;
    }
    if (strcmp(name, "sync") == 0) {
        return WR_METHOD_SYNC;
    }
    CHECK(strcmp(name, "io_uring") == 0);
    return WR_METHOD_IO_URING;
}

int main(int argc, char **argv)
{
    if (argc < FIRST_CASE_ARGUMENT) {
        (void)fprintf(stderr,
                      "usage: %s io_uring|worker|sync buffered|direct DIRECTORY [CASE]...\n",
                      argv[0]);
        return 2;
    }
    setting = (harness_setting){
        .method = method_named(argv[1]),
        .direct = strcmp(argv[2], "direct") == 0,
        .directory = argv[3],
    };
    size_t ran = 0;
    size_t failed = 0;
    for (size_t i = 0; i < case_count; i++) {
        if (is_chosen(&cases[i], argc, argv)) {
            ran++;
            failed += passes_or_skips(&cases[i]) ? 0 : 1;
        }
    }
    (void)fprintf(stderr, "%zu of %zu cases failed\n", failed, ran);
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
