/* Errors, memory, time and checksums. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "ledger.h"

void fail(int exit_status, const char *format, ...)
{
    char message[8192];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "ledger: %s\n", message);
    _exit(exit_status);
}

void fail_errno(const char *doing)
{
    fail(1, "%s: %s: %s", options.folder, doing, strerror(errno));
}

void fail_error(const wr_error *error)
{
    /* A pool is poisoned only after a process has died, and the parent reports that. */
    if (error->status != WR_ERR_POISONED) {
        print_error(error);
    }
    _exit(1);
}

/* NULL unless the error is about one page's contents. */
static const char *page_problem(const wr_error *error)
{
    if (error->status == WR_ERR_END_OF_FILE) {
        return "is missing, and the log cannot repair it";
    }
    if (error->status != WR_ERR_CORRUPT) {
        return NULL;
    }
    return error->system_error == EPROTO ? "has an unknown format version"
                                         : "is damaged, and the log cannot repair it";
}

void print_error(const wr_error *error)
{
    const char *problem = page_problem(error);
    char text[256];

    if (problem != NULL) {
        (void)fprintf(stderr, "ledger: page %" PRIu64 " %s\n", error->block, problem);
    } else {
        (void)fprintf(stderr, "ledger: %s\n", wr_format_error(error, text, sizeof text));
    }
}

void must(const wr_backend *backend, wr_status status)
{
    if (status < 0) {
        fail_error(wr_last_error(backend));
    }
}

void *private_memory(size_t size)
{
    void *memory = malloc(size);

    if (memory == NULL) {
        fail_errno("allocating memory");
    }
    return memory;
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED) {
        fail_errno("mapping memory");
    }
    return memory;
}

double monotonic_seconds(void)
{
    struct timespec now;

    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0) {
        fail_errno("reading the clock");
    }
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* One to one in each argument, so a change to any one word changes a checksum. */
uint64_t mix(uint64_t state, uint64_t word)
{
    state = ((state ^ word) + 1) * 0x9E3779B97F4A7C15U;
    return state ^ (state >> 29);
}

/* Leaves out the first word, which is where the checksum is stored. */
uint64_t checksum(uint64_t seed, const void *stored, size_t size)
{
    uint64_t state = mix(0, seed);

    for (size_t at = sizeof(uint64_t); at < size; at += sizeof(uint64_t)) {
        uint64_t word;

        memcpy(&word, (const char *)stored + at, sizeof word);
        state = mix(state, word);
    }
    return state;
}
