/* Puts off the signals that would end the tool until it has cleaned up. */
#ifndef WAITREF_CLI_INTERRUPT_H
#define WAITREF_CLI_INTERRUPT_H

#include <stdbool.h>

/* Signals that were inherited as ignored stay so, and a forked child still dies at once. */
void interrupt_defer(void);

/* Ends the process by the signal that was put off, if any, so that a shell sees the cause. */
void interrupt_deliver(void);

bool interrupt_is_pending(void);

/*
 * Has a signal call `stop`, from its handler, or calls it now if one is pending. NULL ends that.
 * The caller is the only thread.
 */
void interrupt_watch(void (*stop)(void *context), void *context);

/* Blocks until `fd` can be read or a signal comes. */
void interrupt_await_input(int fd);

#endif
