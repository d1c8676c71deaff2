/* How the tool fails: one line on standard error, and an exit status. */
#ifndef WAITREF_CLI_COMPLAIN_H
#define WAITREF_CLI_COMPLAIN_H

#include <stdbool.h>

enum {
    EXIT_USAGE = 2
};

/* Prints "waitref: " and the message. Returns false, for the caller to pass on. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, followed by the text of an errno. */
bool complain_errno(int number, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
