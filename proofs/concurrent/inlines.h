/* Comes after the library, so that a harness calls the inline functions of the copy under test. */
#ifndef WR_PROOFS_INLINES_H
#define WR_PROOFS_INLINES_H

#include "pool/pin_list.h"

uint32_t library_hosts_pins(wr_pin_list *list, wr_buffer buffer)
{
    return wr_hosts_pins(list, buffer);
}

void library_list_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner)
{
    wr_list_pin(list, buffer, owner);
}

void library_unlist_pin(wr_pin_list *list, wr_buffer buffer, wr_pin_owner owner)
{
    wr_unlist_pin(list, buffer, owner);
}

void library_give_pin_to_host(wr_pin_list *list, wr_buffer buffer)
{
    wr_give_pin_to_host(list, buffer);
}

#endif
