/*
 * The pins that one backend holds, by buffer. A buffer's low bits choose a slot, which serves it if
 * no other pinned buffer has it. The rest hang in chains, in memory that is touched only if needed.
 */
#ifndef WR_POOL_PIN_LIST_H
#define WR_POOL_PIN_LIST_H

#include "os/inline.h"
#include "waitref.h"

#ifndef WR_PIN_SLOTS
#define WR_PIN_SLOTS 1024U
#endif

typedef enum wr_pin_owner {
    WR_PIN_OF_HOST,
    WR_PIN_OF_STREAM /* look-ahead, which the host has not been given yet */
} wr_pin_owner;

typedef struct wr_pin_entry {
    uint32_t counts[2]; /* by owner; the entry is free when both are 0 */
    wr_buffer buffer;
    union {
        uint32_t displaced; /* of a slot: how many of its buffers are in chains */
        uint32_t next;      /* of a node, in a chain or among the free: a node plus one, or 0 */
    };
} wr_pin_entry;

/* A buffer that a slot names is in no chain. */
typedef struct wr_pin_list {
    uint32_t *chains;
    wr_pin_entry *nodes;
    uint32_t nodes_used;
    uint32_t first_free;
    wr_pin_entry slots[WR_PIN_SLOTS];
} wr_pin_list;

/* The zeroed memory that the list needs beside its zeroed self. It is a multiple of 8. */
uint64_t wr_pin_list_size(uint32_t blocks);
void wr_pin_list_init(wr_pin_list *list, uint32_t blocks, void *memory);

/* The slow halves of the functions below. */
WR_SELDOM wr_pin_entry *wr_find_chained_pin(const wr_pin_list *list, wr_buffer buffer);
WR_SELDOM wr_pin_entry *wr_place_pin(wr_pin_list *list, wr_buffer buffer);
WR_SELDOM void wr_unchain_if_free(wr_pin_list *list, wr_pin_entry *entry);

/* Its counts may be 0. NULL says the same. */
static inline wr_pin_entry *wr_find_pin(wr_pin_list *list, wr_buffer buffer)
{
    wr_pin_entry *slot = &list->slots[buffer % WR_PIN_SLOTS];

    return slot->buffer == buffer ? slot : wr_find_chained_pin(list, buffer);
}

static inline uint32_t wr_hosts_pins(wr_pin_list *list, wr_buffer buffer)
{
    const wr_pin_entry *entry = wr_find_pin(list, buffer);

    return entry != NULL ? entry->counts[WR_PIN_OF_HOST] : 0;
}

static inline uint64_t wr_own_pins(wr_pin_list *list, wr_buffer buffer)
{
    const wr_pin_entry *entry = wr_find_pin(list, buffer);

    return entry != NULL ? (uint64_t)entry->counts[WR_PIN_OF_HOST] + entry->counts[WR_PIN_OF_STREAM]
                         : 0;
}

static inline void wr_list_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner)
{
    wr_pin_entry *entry = &list->slots[buffer % WR_PIN_SLOTS];

    if ((entry->counts[0] | entry->counts[1] | entry->displaced) == 0) {
        entry->buffer = buffer;
        entry->counts[owner] = 1;
        return;
    }
    if (entry->buffer != buffer) {
        entry = wr_place_pin(list, buffer);
    }
    entry->counts[owner]++;
}

/* These two are for a pin that is listed. */
static inline void wr_unlist_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner)
{
    wr_pin_entry *entry = wr_find_pin(list, buffer);

    entry->counts[owner]--;
    if (entry != &list->slots[buffer % WR_PIN_SLOTS]) {
        wr_unchain_if_free(list, entry);
    }
}

static inline void wr_give_pin_to_host(wr_pin_list *list, wr_buffer buffer)
{
    wr_pin_entry *entry = wr_find_pin(list, buffer);

    entry->counts[WR_PIN_OF_STREAM]--;
    entry->counts[WR_PIN_OF_HOST]++;
}

/* Every entry, free ones included, for `index` from 0 until this is NULL. */
wr_pin_entry *wr_pin_entry_at(wr_pin_list *list, uint32_t index);

#endif
