/* Whole numbers, as options and block lists spell them. */
#ifndef WAITREF_CLI_DECIMAL_H
#define WAITREF_CLI_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Accepts digits alone, where strtoull would take a sign. Too large a number gives UINT64_MAX. */
static inline bool parse_decimal(const char *text, size_t length, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9') {
            return false;
        }
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, text[i] - '0', &value)) {
            value = UINT64_MAX;
        }
    }
    *number = value;
    return length > 0;
}

#endif
