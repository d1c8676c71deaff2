#include "sqlite/shelf.h"

#include <stdlib.h>

const uint8_t *shelf_page(struct shelf *shelf, struct marks *marks, uint32_t page)
{
    const struct store *store = marks->tree->store;
    size_t size = store->geometry.page_size;
    uint32_t place = shelf->places[page % SHELF_SLOTS];
    if (page == 0) {
        return NULL;
    }
    if (place < shelf->used && shelf->pages[place] == page) {
        return shelf->copies + place * size;
    }
    if (!shelf->copies) {
        shelf->copies = malloc(pace_limit(store) * size);
    }
    if (!shelf->copies) {
        return NULL;
    }
    place = shelf->next;
    shelf->pages[place] = 0; /* a load that fails may still have written over it */
    if (!marks_load(marks, page, shelf->copies + place * size)) {
        return NULL;
    }
    shelf->pages[place] = page;
    shelf->places[page % SHELF_SLOTS] = (uint16_t)place;
    shelf->used += place == shelf->used;
    shelf->next = (place + 1) % pace_limit(store);
    return shelf->copies + place * size;
}
