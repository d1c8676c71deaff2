/* The guarantee for the page table. environment/interference.c has the matching rely. */
#include "table.h"

#include "../environment/environment.h"
#include "buffer/page_table.h"

table_holdings table;

void build_table(void)
{
    for (uint32_t bits = 0; bits < TAGS; bits++) {
        const wr_tag tag = {(bits & TAG_BLOCK) != 0, (bits & TAG_EPOCH) != 0,
                            (bits & TAG_FILE) != 0};

        table.tags_of_bucket_one |= FACT(wr_bucket_of(&backend, tag) == &buckets[1], ONLY(bits));
    }
}

bool hashes_to_locked_bucket(uint8_t buffer)
{
    return HAS(table.tags_of_bucket_one, shared.tag[buffer]) == (table.bucket == 1);
}

bool can_be_found(uint64_t state)
{
    return (FLAGS_OF(state) & (WR_FLAG_TAG_VALID | WR_FLAG_OUTDATED)) == WR_FLAG_TAG_VALID;
}

set walk_chain(bool *sound)
{
    set members = 0;
    uint8_t link = table.first;

    for (uint8_t i = 0; i < BUFFERS; i++) {
        if (link != 0 && link <= BUFFERS) {
            members |= ONLY(link - 1);
            link = table.next[link - 1];
        }
    }
    *sound = link == 0;
    return members;
}

uint32_t bucket_load(uint8_t bucket)
{
    if (table.locked && table.bucket == bucket) {
        return table.first | WR_LEAF_LOCKED;
    }
    return any_up_to(BUFFERS) | FACT(nondet_bool(), WR_LEAF_LOCKED);
}

uint32_t bucket_cas(uint8_t bucket, uint32_t expected, uint32_t value)
{
    const uint32_t found = bucket_load(bucket);

    CHECK(!table.locked, "a bucket's lock is a leaf lock");
    if (found == expected) {
        CHECK((found & WR_LEAF_LOCKED) == 0 && value == (found | WR_LEAF_LOCKED),
              "a bucket is locked only when it is free, and keeps its chain");
        table.locked = true;
        table.bucket = bucket;
        table.first = (uint8_t)found;
        others_left_a_chain();
    }
    return found;
}

void bucket_store(uint8_t bucket, uint32_t value)
{
    bool sound = false;

    CHECK(table.locked && table.bucket == bucket && (value & ~WR_LEAF_LOCKED) <= BUFFERS,
          "a chain changes only under its bucket's lock");
    table.first = (uint8_t)value;
    if ((value & WR_LEAF_LOCKED) == 0) {
        const set members = walk_chain(&sound);

        CHECK(sound && ((members ^ table.chain) & ~(table.chain & table.linked)) == 0,
              "a chain loses no buffer but its holder's victim, and gains only what is linked");
        table.linked &= ~(table.chain & ~members);
        table.locked = false;
    }
}

uint32_t link_load(uint8_t buffer)
{
    return table.locked && HAS(table.chain, buffer) ? table.next[buffer] : any_up_to(BUFFERS);
}

void link_store(uint8_t buffer, uint32_t link)
{
    CHECK(table.locked && link <= BUFFERS, "a link changes only under a bucket's lock");
    if (!HAS(table.chain, buffer)) {
        CHECK(buffer_may_retag(buffer_view(buffer, shared.state[buffer])) &&
                  !HAS(table.linked, buffer) && hashes_to_locked_bucket(buffer),
              "only an unlinked victim joins a chain, and that of its tag");
        table.chain |= ONLY(buffer);
        table.linked |= ONLY(buffer);
    }
    table.next[buffer] = (uint8_t)link;
}

static void check_install(uint8_t buffer)
{
    CHECK(table.locked && HAS(table.chain, buffer), "a buffer is installed in its locked chain");
    /* While the lock is held no buffer can come to have this tag, so the last sight will do. */
    for (uint8_t other = 0; other < BUFFERS; other++) {
        CHECK(other == buffer || shared.tag[other] != shared.tag[buffer] ||
                  !can_be_found(shared.state[other]),
              "a block has at most one buffer");
    }
}

void table_note_step(uint8_t buffer, wr_header_word old, wr_header_word new)
{
    if ((old.flags & ~new.flags &(WR_FLAG_TAG_VALID | WR_LINGERS)) != 0) {
        table.linked |= ONLY(buffer);
    } else if ((new.flags &WR_LINGERS) != 0 && new.pins == 0) {
        table.linked &= ~ONLY(buffer);
    } else if ((new.flags & ~old.flags &WR_FLAG_TAG_VALID) != 0) {
        check_install(buffer);
        table.linked &= ~ONLY(buffer);
    }
    CHECK(new.pins > 0 || !HAS(table.linked, buffer),
          "a victim leaves its chain before it is freed, or says that it lingers");
}
