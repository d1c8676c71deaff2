#include "descriptors.h"

wr_descriptor descriptor_entries[DESCRIPTORS];
uint32_t first_descriptors[FILES];
set writers_awaited = ONLY(WR_NO_IDENTITY);
set marked_written = ONLY(WR_NO_IDENTITY);

static wr_file_facts any_facts(void)
{
    return (wr_file_facts){nondet_byte() & 7, {1, 1},        nondet_bool(), nondet_bool(),
                           nondet_bool(),     nondet_bool(), nondet_bool(), nondet_bool()};
}

int wr_os_inspect(int fd, wr_file_facts *facts)
{
    (void)fd;
    *facts = any_facts();
    return nondet_bool() ? any_errno() : 0;
}

bool wr_os_await_dead_writers(wr_guard guard, uint64_t identity, uint64_t deadline)
{
    const bool ended = nondet_bool();

    (void)guard;
    CHECK(deadline == me.call.deadline, "a call's patience goes down with it");
    check_blocks_now(BLOCKS_IN_HOOK);
    writers_awaited |= FACT(ended, ONLY(identity));
    return ended;
}

int wr_os_mark_written(wr_guard guard, uint64_t identity)
{
    (void)guard;
    if (nondet_bool()) {
        return any_errno();
    }
    marked_written |= ONLY(identity);
    return 0;
}

/* The entries that `link` leads to. Clears *sound if it loops, or leaves those in use. */
static set walk_descriptors(uint32_t link, bool *sound)
{
    set members = 0;

    for (uint32_t i = 0; i < DESCRIPTORS; i++) {
        if (link != 0 && link <= backend.descriptors.used && link <= DESCRIPTORS) {
            members |= ONLY(link - 1);
            link = descriptor_entries[link - 1].next;
        }
    }
    *sound &= link == 0;
    return members;
}

static bool has_earned_its_flags(wr_descriptor entry)
{
    const wr_file_facts facts = entry.facts;

    return facts.identity < 8 && HAS(writers_awaited, facts.identity) &&
           (!entry.written || entry.marked) && (!entry.inherits || entry.segment != NULL) &&
           (!entry.marked ||
            (!facts.appends && (backend.enlisted == WR_NOT_ENLISTED || !facts.writable ||
                                HAS(marked_written, facts.identity))));
}

bool descriptor_table_is_sound(void)
{
    const wr_descriptor_table *listing = &backend.descriptors;
    bool sound = listing->used <= DESCRIPTORS;
    const set unlisted = walk_descriptors(listing->first_free, &sound);

    for (wr_file each = 0; each < FILES; each++) {
        const set members = walk_descriptors(first_descriptors[each], &sound);

        for (uint32_t i = 0; i < DESCRIPTORS; i++) {
            sound &= HAS(members, i) ==
                     (i < listing->used && !HAS(unlisted, i) && descriptor_entries[i].file == each);
        }
    }
    for (uint32_t i = 0; i < DESCRIPTORS; i++) {
        const wr_descriptor entry = descriptor_entries[i];

        sound &= i >= listing->used ? entry.next == 0
                 : HAS(unlisted, i)
                     ? entry.fd == -1
                     : entry.fd >= 0 && entry.file < FILES && has_earned_its_flags(entry);
    }
    return sound && backend.last_awaited < 8 && HAS(writers_awaited, backend.last_awaited) &&
           backend.last_marked < 8 && HAS(marked_written, backend.last_marked);
}

void any_descriptor_table(void)
{
    backend.descriptors =
        (wr_descriptor_table){first_descriptors, descriptor_entries, nondet_byte(), nondet_byte()};
    backend.enlisted = nondet_bool() ? WR_NOT_ENLISTED : 0;
    backend.last_awaited = nondet_byte();
    backend.last_marked = nondet_byte();
    writers_awaited |= nondet_byte();
    marked_written |= nondet_byte();
    for (wr_file each = 0; each < FILES; each++) {
        first_descriptors[each] = nondet_byte();
    }
    for (uint32_t i = 0; i < DESCRIPTORS; i++) {
        descriptor_entries[i] = (wr_descriptor){.facts = any_facts(),
                                                .incarnation = nondet_byte(),
                                                .segment = nondet_bool() ? NULL : &files[0].rest,
                                                .fd = (int)nondet_uint32(),
                                                .file = nondet_byte(),
                                                .next = nondet_byte(),
                                                .marked = nondet_bool(),
                                                .written = nondet_bool(),
                                                .inherits = nondet_bool()};
    }
    __CPROVER_assume(descriptor_table_is_sound());
}
