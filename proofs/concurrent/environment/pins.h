/* The pin list, in a pool so large that buffers share its slots and fill two of its chains. */
#ifndef WR_PROOFS_PINS_H
#define WR_PROOFS_PINS_H

#include "environment.h"

enum {
    PIN_CHAINS = 2,
    CHAIN_SPAN = 16, /* as in pool/pin_list.c */
    LISTED_POOL = PIN_CHAINS * CHAIN_SPAN
};

extern wr_pin_list pin_list;

/* See inlines.h. */
uint32_t library_hosts_pins(wr_pin_list *list, wr_buffer buffer);
void library_list_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner);
void library_unlist_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner);
void library_give_pin_to_host(wr_pin_list *list, wr_buffer buffer);

/* Makes it as a new backend's is. */
void empty_pin_list(void);

/* Any sound one, with room for one more entry and one more pin. */
void any_pin_list(void);

/* Each node is unused, free, or in the one chain that can lead to it; no buffer has two entries. */
bool pin_list_is_sound(void);
uint32_t chained_pins(void);

/* The plain array that it stands for. This follows no link. */
uint32_t listed_pins(wr_buffer buffer, wr_pin_owner owner);

#endif
