/*
 * Every access to memory that backends share without a lock goes through here, with its order
 * spelled out. A checker replaces the functions by defining WR_ATOMIC_SHIM. Trusted.
 */
#ifndef WR_OS_ATOMIC_H
#define WR_OS_ATOMIC_H

#include <stdint.h>

/*
 * The wrappers keep a plain access from compiling. An i686 aligns 64 bits to only 4 bytes, and a
 * word that lay across two cache lines would not be loaded whole.
 */
typedef struct __attribute__((aligned(8))) wr_atomic64 {
    uint64_t unsafe_value;
} wr_atomic64;

typedef struct wr_atomic32 {
    uint32_t unsafe_value;
} wr_atomic32;

#define WR_RELAXED __ATOMIC_RELAXED
#define WR_ACQUIRE __ATOMIC_ACQUIRE
#define WR_RELEASE __ATOMIC_RELEASE
#define WR_ACQ_REL __ATOMIC_ACQ_REL

#ifdef WR_ATOMIC_SHIM
#include WR_ATOMIC_SHIM
#else

/* Without inlining, an order is not a constant, and the compiler makes it sequential. */
#define WR_ATOMIC_FUNCTION static inline __attribute__((always_inline))

WR_ATOMIC_FUNCTION uint64_t wr_load64(const wr_atomic64 *word, int order)
{
    return __atomic_load_n(&word->unsafe_value, order);
}

WR_ATOMIC_FUNCTION void wr_store64(wr_atomic64 *word, uint64_t value, int order)
{
    __atomic_store_n(&word->unsafe_value, value, order);
}

/* Returns the value found, which is `expected` exactly if the swap was made. */
WR_ATOMIC_FUNCTION uint64_t wr_cas64(wr_atomic64 *word, uint64_t expected, uint64_t value,
                                     int success_order, int failure_order)
{
    __atomic_compare_exchange_n(&word->unsafe_value, &expected, value, 0, success_order,
                                failure_order);
    return expected;
}

WR_ATOMIC_FUNCTION uint64_t wr_exchange64(wr_atomic64 *word, uint64_t value, int order)
{
    return __atomic_exchange_n(&word->unsafe_value, value, order);
}

WR_ATOMIC_FUNCTION uint64_t wr_fetch_add64(wr_atomic64 *word, uint64_t amount, int order)
{
    return __atomic_fetch_add(&word->unsafe_value, amount, order);
}

WR_ATOMIC_FUNCTION uint32_t wr_load32(const wr_atomic32 *word, int order)
{
    return __atomic_load_n(&word->unsafe_value, order);
}

WR_ATOMIC_FUNCTION void wr_store32(wr_atomic32 *word, uint32_t value, int order)
{
    __atomic_store_n(&word->unsafe_value, value, order);
}

WR_ATOMIC_FUNCTION uint32_t wr_cas32(wr_atomic32 *word, uint32_t expected, uint32_t value,
                                     int success_order, int failure_order)
{
    __atomic_compare_exchange_n(&word->unsafe_value, &expected, value, 0, success_order,
                                failure_order);
    return expected;
}

/* ThreadSanitizer ignores fences, and GCC warns of that. These order only the bytes of a peek. */
#pragma GCC diagnostic push
#if defined(__SANITIZE_THREAD__) && !defined(__clang__) && __GNUC__ >= 11
#pragma GCC diagnostic ignored "-Wtsan"
#endif
WR_ATOMIC_FUNCTION void wr_fence(int order)
{
    __atomic_thread_fence(order);
}
#pragma GCC diagnostic pop

/* A hint to the cache; it is no access. */
WR_ATOMIC_FUNCTION void wr_prefetch(const void *address)
{
    __builtin_prefetch(address);
}

#endif

/*
 * The same for a word of the protocol, named by its kind. The kind is nothing to the compiler: it
 * tells the proofs which rely and which guarantee apply (proofs/wp/trusted/accesses.h).
 */
#ifndef WR_ACCESS_BY_KIND
#define wr_load64_as(kind, ...) wr_load64(__VA_ARGS__)
#define wr_store64_as(kind, ...) wr_store64(__VA_ARGS__)
#define wr_cas64_as(kind, ...) wr_cas64(__VA_ARGS__)
#define wr_exchange64_as(kind, ...) wr_exchange64(__VA_ARGS__)
#define wr_load32_as(kind, ...) wr_load32(__VA_ARGS__)
#define wr_store32_as(kind, ...) wr_store32(__VA_ARGS__)
#define wr_cas32_as(kind, ...) wr_cas32(__VA_ARGS__)

/* Where plain memory, or a duty, passes between backends (proofs/wp/trusted/handovers.h). */
#define WR_GIVE(what, ...) ((void)0)
#define WR_TAKE(what, ...) ((void)0)
#endif

#endif
