/* The shared accesses, as the model takes them. Include it after the two atomic types. */
#ifndef WR_PROOFS_ACCESS_H
#define WR_PROOFS_ACCESS_H

uint64_t model_load64(const wr_atomic64 *word);
void model_store64(wr_atomic64 *word, uint64_t value);
uint64_t model_cas64(wr_atomic64 *word, uint64_t expected, uint64_t value);
uint64_t model_exchange64(wr_atomic64 *word, uint64_t value);
uint64_t model_fetch_add64(wr_atomic64 *word, uint64_t amount);
uint32_t model_load32(const wr_atomic32 *word);
void model_store32(wr_atomic32 *word, uint32_t value);
uint32_t model_cas32(wr_atomic32 *word, uint32_t expected, uint32_t value);

#endif
