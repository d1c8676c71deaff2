/* The page table's chains. The specification has none: there, a look under a lock is one step. */
#ifndef WR_PROOFS_TABLE_H
#define WR_PROOFS_TABLE_H

#include "world.h"

/* A link is a buffer plus one, or 0. Those of the locked chain are known; the rest are anything. */
typedef struct table_holdings {
    bool locked;
    uint8_t bucket;
    uint8_t first;
    uint8_t next[BUFFERS];
    set chain;
    set linked;             /* this backend's victims that are in some chain */
    set tags_of_bucket_one; /* by the library's own hash */
} table_holdings;

extern table_holdings table;

void build_table(void);
bool hashes_to_locked_bucket(uint8_t buffer);

/* An outdated buffer keeps its tag and its place in the chain, but stands for no block. */
bool can_be_found(uint64_t state);

/* The members of the locked chain. Clears *sound if it loops or leaves the pool. */
set walk_chain(bool *sound);

uint32_t bucket_load(uint8_t bucket);
void bucket_store(uint8_t bucket, uint32_t value);
uint32_t bucket_cas(uint8_t bucket, uint32_t expected, uint32_t value);
uint32_t link_load(uint8_t buffer);
void link_store(uint8_t buffer, uint32_t link);

/* Checks what Evict, Install and Unpin owe to the table. */
void table_note_step(uint8_t buffer, wr_header_word old, wr_header_word new);

#endif
