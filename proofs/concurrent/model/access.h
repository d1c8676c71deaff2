/* The shared accesses, as the model takes them. Include it after the two atomic types. */
#ifndef WR_PROOFS_ACCESS_H
#define WR_PROOFS_ACCESS_H

/*
 * The last five letters of an address as it is written. Where an index is unknown, CBMC cannot tell
 * from the address which word is meant, and would run the model of every kind. So the model goes by
 * the spelling, and checks that the address agrees.
 */
#define SPELLING(word) LAST_FIVE("     " #word)
#define LAST_FIVE(text)                                                                            \
    (LETTER(text, 1) | LETTER(text, 2) << 8 | LETTER(text, 3) << 16 | LETTER(text, 4) << 24 |      \
     LETTER(text, 5) << 32)
#define LETTER(text, from_end) ((uint64_t)(text)[sizeof(text) - 1 - (from_end)])

void *model_pool_at(uint64_t spelling);
uint64_t model_load64(const wr_atomic64 *word, uint64_t spelling);
void model_store64(wr_atomic64 *word, uint64_t spelling, uint64_t value);
uint64_t model_cas64(wr_atomic64 *word, uint64_t spelling, uint64_t expected, uint64_t value);
uint64_t model_exchange64(wr_atomic64 *word, uint64_t value);
uint64_t model_fetch_add64(wr_atomic64 *word, uint64_t amount);
uint32_t model_load32(const wr_atomic32 *word, uint64_t spelling);
void model_store32(wr_atomic32 *word, uint64_t spelling, uint32_t value);
uint32_t model_cas32(wr_atomic32 *word, uint32_t expected, uint32_t value);

#endif
