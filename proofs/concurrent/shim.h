/*
 * The accesses of src/os/atomic.h. An address only says which word is meant: the values are in
 * model/, where others may change them first. Memory orders are left to other checkers.
 */
#ifndef WR_PROOFS_SHIM_H
#define WR_PROOFS_SHIM_H

#include "model/access.h"

#define wr_load64(word, order) model_load64(word, SPELLING(word))
#define wr_store64(word, value, order) model_store64(word, SPELLING(word), value)
#define wr_cas64(word, expected, value, success, failure)                                          \
    model_cas64(word, SPELLING(word), expected, value)
#define wr_exchange64(word, value, order) model_exchange64(word, value)
#define wr_fetch_add64(word, amount, order) model_fetch_add64(word, amount)
#define wr_load32(word, order) model_load32(word, SPELLING(word))
#define wr_store32(word, value, order) model_store32(word, SPELLING(word), value)
#define wr_cas32(word, expected, value, success, failure) model_cas32(word, expected, value)
#define wr_fence(order) ((void)(order))
#define wr_prefetch(address) ((void)(address))

#endif
