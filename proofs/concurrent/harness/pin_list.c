/* One call on any sound pin list. By induction, the list is a plain array of counts. */
#include "../environment/pins.h"

static wr_pin_owner any_owner(void)
{
    return nondet_bool() ? WR_PIN_OF_HOST : WR_PIN_OF_STREAM;
}

/* What wr_release_all relies on, and the room that a backend is given. */
static void check_whole(wr_buffer buffer, wr_pin_owner owner)
{
    const uint32_t blocks = 1U + nondet_byte();
    uint32_t found = 0;
    bool ended = false;

    for (uint32_t i = 0; i < WR_PIN_SLOTS + BUFFERS; i++) {
        const wr_pin_entry *entry = wr_pin_entry_at(&pin_list, i);

        ended |= entry == NULL;
        found += !ended && entry->buffer == buffer ? entry->counts[owner] : 0;
    }
    CHECK(found == listed_pins(buffer, owner), "going through the entries finds each pin once");
    CHECK(wr_pin_list_size(blocks) >= (uint64_t)blocks * sizeof(wr_pin_entry) +
                                          ((blocks - 1) / CHAIN_SPAN + 1) * sizeof(uint32_t),
          "each buffer has a chain and a node");
}

/* Returns what that is to add to the counter's pins of the buffer. */
static int32_t change_list(wr_buffer buffer, wr_pin_owner counter)
{
    const wr_pin_owner owner = any_owner();

    if (listed_pins(buffer, owner) == 0 || nondet_bool()) {
        library_list_pin(&pin_list, buffer, owner);
        return owner == counter;
    }
    if (owner == WR_PIN_OF_STREAM && nondet_bool()) {
        library_give_pin_to_host(&pin_list, buffer);
        return counter == WR_PIN_OF_HOST ? 1 : -1;
    }
    library_unlist_pin(&pin_list, buffer, owner);
    return -(owner == counter);
}

int main(void)
{
    const wr_buffer changed = any_up_to(LISTED_POOL - 1);
    const wr_buffer watched = any_up_to(LISTED_POOL - 1);
    const wr_pin_owner counter = any_owner();

    empty_pin_list();
    CHECK(pin_list_is_sound() && listed_pins(watched, counter) == 0, "a new list is empty");
    any_pin_list();
    CHECK(library_hosts_pins(&pin_list, watched) == listed_pins(watched, WR_PIN_OF_HOST),
          "the list finds the host's pins");
    check_whole(watched, counter);
    const int64_t before = listed_pins(watched, counter);
    const uint32_t chained = chained_pins();
    const int32_t added = change_list(changed, counter);

    CHECK(listed_pins(watched, counter) == before + (watched == changed ? added : 0),
          "a call changes its own count by one, and no other");
    CHECK(pin_list_is_sound(), "the pin list stays sound");
    if (chained_pins() == BUFFERS) {
        PROBE("every node is in a chain");
    }
    if (chained_pins() < chained) {
        PROBE("a node is freed");
    }
}
