/*
 * The accesses of src/os/atomic.h. Only a word's address matters: Relacy keeps the value. An order
 * knows where it is written, so it can be weakened alone.
 */
#ifndef MEMORY_SHIM_HPP
#define MEMORY_SHIM_HPP

#include <stddef.h>
#include <string.h>

enum class strength {
    relaxed,
    acquire,
    release,
    acq_rel
};

struct source_place {
    const char *function;
    const char *file;
    unsigned line;
};

struct order {
    strength written;
    source_place place;
};

#define HERE (source_place{__func__, __FILE__, __LINE__})
#undef WR_RELAXED
#undef WR_ACQUIRE
#undef WR_RELEASE
#undef WR_ACQ_REL
#define WR_RELAXED (order{strength::relaxed, HERE})
#define WR_ACQUIRE (order{strength::acquire, HERE})
#define WR_RELEASE (order{strength::release, HERE})
#define WR_ACQ_REL (order{strength::acq_rel, HERE})

uint64_t wr_load64(const wr_atomic64 *word, const order &how);
void wr_store64(wr_atomic64 *word, uint64_t value, const order &how);
uint64_t wr_cas64(wr_atomic64 *word, uint64_t expected, uint64_t value, const order &success,
                  const order &failure);
uint64_t wr_exchange64(wr_atomic64 *word, uint64_t value, const order &how);
uint64_t wr_fetch_add64(wr_atomic64 *word, uint64_t amount, const order &how);
uint32_t wr_load32(const wr_atomic32 *word, const order &how);
void wr_store32(wr_atomic32 *word, uint32_t value, const order &how);
uint32_t wr_cas32(wr_atomic32 *word, uint32_t expected, uint32_t value, const order &success,
                  const order &failure);
void wr_fence(const order &how);

inline void wr_prefetch(const void * /*address*/)
{
}

/* The compiler reports every plain access but those made inside the C library. */
void *watched_memset(void *to, int byte, size_t size);
void *watched_memcpy(void *to, const void *from, size_t size);

#ifdef __SANITIZE_THREAD__
#define memset watched_memset
#define memcpy watched_memcpy
#endif

#endif
