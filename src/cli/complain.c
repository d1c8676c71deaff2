#include "complain.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "interrupt.h"

static void print_line(int number, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static void print_line(int number, const char *format, va_list arguments)
{
    if (interrupt_is_pending()) { /* the signal is the cause, and the exit status will name it */
        return;
    }
    flockfile(stderr);
    (void)fputs("waitref: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    if (number != 0) {
        (void)fprintf(stderr, ": %s", strerror(number));
    }
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

bool complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(0, format, arguments);
    va_end(arguments);
    return false;
}

bool complain_errno(int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(number, format, arguments);
    va_end(arguments);
    return false;
}
