#include "sqlite/marks.h"

#include <string.h>

#define LOADS_FOR_A_READ 2048U

bool marks_note_read(struct marks *marks, uint32_t page)
{
    marks->loads = 0;
    marks->reads++;
    marks->was_reread = marks_was_read(marks, page);
    marks->read_count += !marks->was_reread;
    /* In a large file a full set would say that every page has been read. */
    if (marks->read_count > READ_BITS / 4) {
        memset(marks->read, 0, sizeof marks->read);
        marks->read_count = 1;
    }
    marks->read[page % READ_BITS / 64] |= UINT64_C(1) << page % 64;
    if (!marks->has_asked || !marks_is_asked(marks, page)) {
        return false;
    }
    uint32_t *pair = marks->asked[page % ASKED_PAIRS];
    pair[0] = pair[0] == page ? pair[1] : pair[0];
    pair[1] = 0;
    marks->unread--;
    return true;
}

bool marks_ask(struct marks *marks, struct pace *pace, uint32_t page)
{
    if (page == 0 || marks_is_asked(marks, page)) {
        return true;
    }
    if (!pace_ask(pace, marks->tree->store, page)) {
        return false;
    }
    uint32_t *pair = marks->asked[page % ASKED_PAIRS];
    pair[1] = pair[0];
    pair[0] = page;
    marks->has_asked = true;
    marks->unread++;
    return true;
}

void marks_forget_asked(struct marks *marks)
{
    marks->reads = marks->unread = 0;
    if (marks->has_asked) {
        memset(marks->asked, 0, sizeof marks->asked);
        marks->has_asked = false;
    }
}

bool marks_load(struct marks *marks, uint32_t page, uint8_t *bytes)
{
    bool is_marked = marks_was_read(marks, page) || marks_is_asked(marks, page) ||
                     sightings_may_have(marks->tree->sightings, page);
    if (page == 0 || !is_marked || marks->loads == LOADS_FOR_A_READ) {
        return false;
    }
    marks->loads++;
    return store_load_now(marks->tree->store, page, bytes);
}

void marks_complete(struct marks *marks, struct entry *entry)
{
    struct tree *tree = marks->tree;
    while (marks_load(marks, entry->next, tree->scratch)) {
        *entry = entry_continued(*entry, tree->scratch, tree->store->geometry);
    }
}
