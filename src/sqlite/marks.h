/*
 * Which pages SQLite has read, and which have been asked for on behalf of its index scans. Only
 * those may be loaded for hints: even a look at any other would start a read that nobody may want.
 */
#ifndef WAITREF_SQLITE_MARKS_H
#define WAITREF_SQLITE_MARKS_H

#include "sqlite/pace.h"
#include "sqlite/rowid.h"
#include "sqlite/tree.h"

/* Each is indexed by the page's number, modulo its size. */
#define READ_BITS (1U << 18)
#define ASKED_PAIRS 2048U

/* Zero it, and set the tree. */
struct marks {
    struct tree *tree;
    uint32_t loads; /* for this read of SQLite's, since damaged pages can form cycles */
    uint32_t read_count;
    uint64_t reads;  /* since the asked pages were last forgotten, as is the next */
    uint64_t unread; /* pages that were asked for */
    bool has_asked;
    bool was_reread; /* the last page that SQLite read */
    uint64_t read[READ_BITS / 64];
    uint32_t asked[ASKED_PAIRS][2]; /* and not yet read; a third pushes one out */
};

static inline bool marks_was_read(const struct marks *marks, uint32_t page)
{
    return marks->read[page % READ_BITS / 64] >> page % 64 & 1;
}

static inline bool marks_is_asked(const struct marks *marks, uint32_t page)
{
    const uint32_t *pair = marks->asked[page % ASKED_PAIRS];
    return pair[0] == page || pair[1] == page;
}

/* Returns whether the page had been asked for. */
bool marks_note_read(struct marks *marks, uint32_t page);

/* As pace_ask, unless it has been asked for already. */
bool marks_ask(struct marks *marks, struct pace *pace, uint32_t page);

/* Whether the pages asked for in vain, by all scans, are under a window and a tenth of the reads.
 */
static inline bool marks_may_ask(const struct marks *marks)
{
    return marks->unread < pace_limit(marks->tree->store) + marks->reads / 10;
}

void marks_forget_asked(struct marks *marks);

/* Loads a page that has been read or asked for, unless that would wait. */
bool marks_load(struct marks *marks, uint32_t page, uint8_t *bytes);

/* Follows an entry's overflow pages for as long as marks_load has them. */
void marks_complete(struct marks *marks, struct entry *entry);

#endif
