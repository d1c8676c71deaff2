#include "pins.h"

wr_pin_list pin_list;

static uint32_t pin_chains[PIN_CHAINS];
static wr_pin_entry pin_nodes[BUFFERS];

static bool is_free_entry(wr_pin_entry entry)
{
    return (entry.counts[0] | entry.counts[1]) == 0;
}

/* The nodes that `link` leads to. Clears *sound if it loops, or leaves those in use. */
static set walk_pins(uint32_t link, bool *sound)
{
    set members = 0;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        if (link != 0 && link <= pin_list.nodes_used && link <= BUFFERS) {
            members |= ONLY(link - 1);
            link = pin_nodes[link - 1].next;
        }
    }
    *sound &= link == 0;
    return members;
}

static bool is_sound_node(uint32_t node, const set *chains, set unchained)
{
    const wr_pin_entry entry = pin_nodes[node];
    bool sound = HAS(unchained, node) == (node < pin_list.nodes_used && is_free_entry(entry));

    for (uint32_t i = 0; i < PIN_CHAINS; i++) {
        sound &= HAS(chains[i], node) ==
                 (!is_free_entry(entry) && (entry.buffer >= CHAIN_SPAN) == (i == 1));
    }
    if (is_free_entry(entry)) {
        return sound && (node < pin_list.nodes_used || entry.next == 0);
    }
    for (uint32_t i = 0; i < node; i++) {
        sound &= is_free_entry(pin_nodes[i]) || pin_nodes[i].buffer != entry.buffer;
    }
    return sound && entry.buffer < LISTED_POOL &&
           pin_list.slots[REMAINDER(entry.buffer, WR_PIN_SLOTS)].buffer != entry.buffer;
}

static uint32_t chained_buffers_of(uint32_t slot)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < BUFFERS; i++) {
        count +=
            !is_free_entry(pin_nodes[i]) && REMAINDER(pin_nodes[i].buffer, WR_PIN_SLOTS) == slot;
    }
    return count;
}

bool pin_list_is_sound(void)
{
    bool sound = pin_list.nodes_used <= BUFFERS;
    const set chains[PIN_CHAINS] = {walk_pins(pin_chains[0], &sound),
                                    walk_pins(pin_chains[1], &sound)};
    const set unchained = walk_pins(pin_list.first_free, &sound);

    for (uint32_t i = 0; i < BUFFERS; i++) {
        sound &= is_sound_node(i, chains, unchained);
    }
    for (uint32_t i = 0; i < WR_PIN_SLOTS; i++) {
        const wr_pin_entry slot = pin_list.slots[i];

        sound &= slot.buffer < LISTED_POOL && slot.displaced == chained_buffers_of(i) &&
                 (is_free_entry(slot) || REMAINDER(slot.buffer, WR_PIN_SLOTS) == i);
    }
    return sound;
}

uint32_t chained_pins(void)
{
    return chained_buffers_of(0) + chained_buffers_of(1);
}

uint32_t listed_pins(wr_buffer buffer, wr_pin_owner owner)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < WR_PIN_SLOTS; i++) {
        count |= FACT(pin_list.slots[i].buffer == buffer, pin_list.slots[i].counts[owner]);
    }
    for (uint32_t i = 0; i < BUFFERS; i++) {
        count |= FACT(pin_nodes[i].buffer == buffer, pin_nodes[i].counts[owner]);
    }
    return count;
}

void empty_pin_list(void)
{
    pin_list = (wr_pin_list){.chains = pin_chains, .nodes = pin_nodes};
}

static wr_pin_entry any_pin_entry(void)
{
    return (wr_pin_entry){{nondet_byte(), nondet_byte()}, nondet_byte(), {nondet_byte()}};
}

void any_pin_list(void)
{
    pin_list = (wr_pin_list){.chains = pin_chains,
                             .nodes = pin_nodes,
                             .nodes_used = nondet_byte(),
                             .first_free = nondet_byte()};
    for (uint32_t i = 0; i < PIN_CHAINS; i++) {
        pin_chains[i] = nondet_byte();
    }
    for (uint32_t i = 0; i < WR_PIN_SLOTS; i++) {
        pin_list.slots[i] = any_pin_entry();
    }
    for (uint32_t i = 0; i < BUFFERS; i++) {
        pin_nodes[i] = any_pin_entry();
    }
    /* One node is left for the call to take. */
    __CPROVER_assume(pin_list_is_sound() && chained_pins() < BUFFERS);
}
