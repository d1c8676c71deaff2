/* Errors, memory, time and checksums. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "ledger.h"

void fail(int status, const char *format, ...)
{
    char message[8192];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "ledger: %s\n", message);
    _exit(status);
}

int64_t must_work(int64_t result, const char *doing)
{
    if (result < 0) {
        fail(1, "%s: %s: %s", options.folder, doing, strerror(errno));
    }
    return result;
}

void report(const wr_error *error)
{
    char text[256];

    if (error->status == WR_ERR_CORRUPT || error->status == WR_ERR_END_OF_FILE) {
        (void)fprintf(stderr, "ledger: page %" PRIu64 " %s\n", error->block,
                      error->system_error == EPROTO ? "has an unknown format version"
                      : error->status == WR_ERR_CORRUPT
                          ? "is damaged, and the log cannot repair it"
                          : "is missing, and the log cannot repair it");
    } else if (error->status != WR_ERR_POISONED) { /* which only follows another's failure */
        (void)fprintf(stderr, "ledger: %s\n", wr_format_error(error, text, sizeof text));
    }
}

wr_status must(const wr_backend *backend, wr_status status)
{
    if (status < 0) {
        report(wr_last_error(backend));
        _exit(1);
    }
    return status;
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    must_work(memory == MAP_FAILED ? -1 : 0, "mapping memory");
    return memory;
}

double now(void)
{
    struct timespec time;

    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* One to one in each argument, so a change to any one word changes a checksum. */
uint64_t mix(uint64_t state, uint64_t word)
{
    state = ((state ^ word) + 1) * 0x9E3779B97F4A7C15U;
    return state ^ (state >> 29);
}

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
