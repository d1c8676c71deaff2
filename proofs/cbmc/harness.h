/* What every CBMC harness uses. */
#ifndef WR_PROOFS_HARNESS_H
#define WR_PROOFS_HARNESS_H

#include <stdint.h>

/* CBMC's own, declared for the linters. */
#ifndef __CPROVER__
void __CPROVER_assert(int condition, const char *name);
#endif

#define CHECK(condition, name) __CPROVER_assert(condition, name)

/* Some input must get here, or the checks before it held for no input at all. */
#define PROBE(name) __CPROVER_assert(0, "probe: " name)

/* Any of the 2^64 values, and a fresh one at each call. */
uint64_t nondet_word(void);

#endif
