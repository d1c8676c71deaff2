/*
 * The accesses of src/os/atomic.h under real threads. A thread runs only while it holds one token,
 * which it offers to the others just before each shared access, so plain accesses will do.
 */
#ifndef CONFORMANCE_SERIAL_SHIM_H
#define CONFORMANCE_SERIAL_SHIM_H

/* Offers the token, and records the access that is to come. */
void serial_turn(const void *word);

#define SERIAL_ACCESSES(bits)                                                                      \
    static inline uint##bits##_t wr_load##bits(const wr_atomic##bits *word, int order)             \
    {                                                                                              \
        (void)order;                                                                               \
        serial_turn(word);                                                                         \
        return word->unsafe_value;                                                                 \
    }                                                                                              \
    static inline void wr_store##bits(wr_atomic##bits *word, uint##bits##_t value, int order)      \
    {                                                                                              \
        (void)wr_load##bits(word, order);                                                          \
        word->unsafe_value = value;                                                                \
    }                                                                                              \
    static inline uint##bits##_t wr_cas##bits(wr_atomic##bits *word, uint##bits##_t expected,      \
                                              uint##bits##_t value, int order, int failure_order)  \
    {                                                                                              \
        const uint##bits##_t found = wr_load##bits(word, order + failure_order);                   \
        word->unsafe_value = found == expected ? value : found;                                    \
        return found;                                                                              \
    }

SERIAL_ACCESSES(32)
SERIAL_ACCESSES(64)

static inline uint64_t wr_exchange64(wr_atomic64 *word, uint64_t value, int order)
{
    const uint64_t found = wr_load64(word, order);

    word->unsafe_value = value;
    return found;
}

static inline uint64_t wr_fetch_add64(wr_atomic64 *word, uint64_t amount, int order)
{
    const uint64_t found = wr_load64(word, order);

    word->unsafe_value = found + amount;
    return found;
}

#define wr_fence(order) ((void)(order))
#define wr_prefetch(address) ((void)(address))

#endif
