/* The accesses of src/os/atomic.h: each is a step, and memory is sequentially consistent. */
#ifndef SIM_ATOMIC_SHIM_H
#define SIM_ATOMIC_SHIM_H

#include "../simulator.h"

#define SIM_ACCESS(operation, word, expected, value, order)                                        \
    ((void)(order), sim_access(operation, &(word)->unsafe_value, sizeof(word)->unsafe_value,       \
                               expected, value, __FILE__, __LINE__))

#define wr_load64(word, order) SIM_ACCESS(SIM_LOAD, word, 0, 0, order)
#define wr_store64(word, value, order) ((void)SIM_ACCESS(SIM_STORE, word, 0, value, order))
#define wr_cas64(word, expected, value, order, failure_order)                                      \
    SIM_ACCESS(SIM_CAS, word, expected, value, (order) + (failure_order))
#define wr_exchange64(word, value, order) SIM_ACCESS(SIM_EXCHANGE, word, 0, value, order)
#define wr_fetch_add64(word, amount, order) SIM_ACCESS(SIM_FETCH_ADD, word, 0, amount, order)

#define wr_load32(word, order) ((uint32_t)wr_load64(word, order))
#define wr_store32(word, value, order) wr_store64(word, (uint32_t)(value), order)
#define wr_cas32(word, expected, value, order, failure_order)                                      \
    ((uint32_t)wr_cas64(word, (uint32_t)(expected), (uint32_t)(value), order, failure_order))

#define wr_fence(order) ((void)(order))
#define wr_prefetch(address) ((void)(address))

#endif
