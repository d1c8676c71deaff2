#include "pool/pin_list.h"

#include "os/inline.h"

/* So many neighbouring buffers share a chain, which bounds its length. */
enum {
    BUFFERS_IN_A_CHAIN = 16
};

static uint64_t chain_bytes(uint32_t blocks)
{
    return ((uint64_t)blocks / BUFFERS_IN_A_CHAIN / 2 + 1) * 2 * sizeof(uint32_t);
}

uint64_t wr_pin_list_size(uint32_t blocks)
{
    return chain_bytes(blocks) + (uint64_t)blocks * sizeof(wr_pin_entry);
}

void wr_pin_list_init(wr_pin_list *list, uint32_t blocks, void *memory)
{
    list->chains = (uint32_t *)memory;
    list->nodes = (wr_pin_entry *)((char *)memory + chain_bytes(blocks));
}

/* The link that leads to the buffer's node, or else the 0 that ends its chain. */
static uint32_t *link_to_pin(const wr_pin_list *list, wr_buffer buffer)
{
    uint32_t *link = &list->chains[buffer / BUFFERS_IN_A_CHAIN];

    while (*link != 0 && list->nodes[*link - 1].buffer != buffer) {
        link = &list->nodes[*link - 1].next;
    }
    return link;
}

WR_OFF_PATH wr_pin_entry *wr_find_chained_pin(const wr_pin_list *list, wr_buffer buffer)
{
    const uint32_t node =
        list->slots[buffer % WR_PIN_SLOTS].displaced != 0 ? *link_to_pin(list, buffer) : 0;

    return node != 0 ? &list->nodes[node - 1] : NULL;
}

WR_OFF_PATH wr_pin_entry *wr_place_pin(wr_pin_list *list, wr_buffer buffer)
{
    wr_pin_entry *entry = &list->slots[buffer % WR_PIN_SLOTS];
    uint32_t *link = link_to_pin(list, buffer);

    if (*link != 0) {
        return &list->nodes[*link - 1];
    }
    if ((entry->counts[0] | entry->counts[1]) != 0) {
        entry->displaced++;
        *link = list->first_free != 0 ? list->first_free : ++list->nodes_used;
        entry = &list->nodes[*link - 1];
        list->first_free = entry->next;
        entry->next = 0;
    }
    entry->buffer = buffer;
    return entry;
}

WR_OFF_PATH void wr_unchain_if_free(wr_pin_list *list, wr_pin_entry *entry)
{
    if ((entry->counts[0] | entry->counts[1]) == 0) {
        uint32_t *link = link_to_pin(list, entry->buffer);
        const uint32_t node = *link;

        *link = entry->next;
        entry->next = list->first_free;
        list->first_free = node;
        list->slots[entry->buffer % WR_PIN_SLOTS].displaced--;
    }
}

wr_pin_entry *wr_pin_entry_at(wr_pin_list *list, uint32_t index)
{
    if (index < WR_PIN_SLOTS) {
        return &list->slots[index];
    }
    return index - WR_PIN_SLOTS < list->nodes_used ? &list->nodes[index - WR_PIN_SLOTS] : NULL;
}
