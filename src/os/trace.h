/*
 * Trace points: each names the action of spec/ that the code has just taken. They are nothing
 * unless WR_TRACING is defined, as it is only for tests/conformance/.
 *
 * `word` is the shared word whose latest access by this backend was the linearisation point, or
 * NULL for "now". Where the word may be read again before the trace point, WR_TRACE_MARK follows
 * the access that counts, and `word` is WR_TRACE_MARKED. `subject` is a buffer, a handle, a block
 * or a reference.
 */
#ifndef WR_OS_TRACE_H
#define WR_OS_TRACE_H

#ifdef WR_TRACING

#include <stddef.h>
#include <stdint.h>

void wr_trace(const char *action, const void *word, uint64_t subject, uint64_t detail);
void wr_trace_run(const char *action, const uint32_t *buffers, uint32_t count, uint32_t flags);
void wr_trace_mark(const void *word);
extern const char wr_trace_marked;

#define WR_TRACE_MARK(word) wr_trace_mark(word)
#define WR_TRACE_MARKED (&wr_trace_marked)
#define WR_TRACE(action, word, subject, detail) wr_trace(#action, word, subject, detail)
#define WR_TRACE_RUN(action, buffers, count, flags) wr_trace_run(#action, buffers, count, flags)
#define WR_TRACE_IF(condition, action, word, subject, detail)                                      \
    ((condition) ? WR_TRACE(action, word, subject, detail) : (void)0)
#define WR_TRACE_RUN_IF(condition, action, buffers, count, flags)                                  \
    ((condition) ? WR_TRACE_RUN(action, buffers, count, flags) : (void)0)

#else

#define WR_TRACE_MARK(word) ((void)0)
#define WR_TRACE(action, word, subject, detail) ((void)0)
#define WR_TRACE_RUN(action, buffers, count, flags) ((void)0)
#define WR_TRACE_IF(condition, action, word, subject, detail) ((void)0)
#define WR_TRACE_RUN_IF(condition, action, buffers, count, flags) ((void)0)

#endif
#endif
