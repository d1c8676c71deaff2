/* What Frama-C 25 lacks of C11. It is read before the library's headers. */
typedef long double max_align_t;

/* ACSL would take an aligned type for another. */
#define aligned(bytes)

/* Frama-C's <string.h> brings axioms that no proof needs. trusted/system.h stands in for it. */
#define __FC_STRING_H_
#include <stddef.h>
