/* The guarantee for the registry of flushes. environment/interference.c has the matching rely. */
#include "registry.h"

#include "../environment/environment.h"
#include "core/retry.h"
#include "pool/leaf_lock.h"
#include "table.h"

wr_flush_record registry_records[HANDLES];
uint64_t tickets_at_first_lock;

static bool was_locked;
static set listed_at_lock;
static wr_flush_record records_at_lock[HANDLES];
static uint64_t losses_at_lock;

void *model_pool_at(uint64_t spelling)
{
    CHECK(spelling == SPELLING(handles) || spelling == SPELLING(flush_records),
          "the model knows this array of the region");
    return spelling == SPELLING(handles) ? (void *)handles : (void *)registry_records;
}

set walk_registry(bool *sound)
{
    uint32_t link = pool.flushes.first;
    set members = 0;

    for (uint32_t i = 0; i < HANDLES; i++) {
        if (link != 0 && link <= HANDLES) {
            const wr_flush_record record = registry_records[link - 1];

            *sound &= wr_ref_handle(record.ref) == link - 1 && record.ref != WR_NO_REF &&
                      ref_was_published(record.ref);
            members |= ONLY(link - 1);
            link = record.next;
        }
    }
    *sound &= link == 0;
    return members;
}

/* Its lock is a leaf lock like a bucket's, and is held as one. */
uint32_t registry_load(void)
{
    return FACT(table.locked || nondet_bool(), WR_LEAF_LOCKED);
}

uint32_t registry_cas(uint32_t expected, uint32_t value)
{
    const uint32_t found = registry_load();
    bool sound = true;

    CHECK(!table.locked && expected == 0 && value == WR_LEAF_LOCKED,
          "the registry is locked when it is free");
    if (found == expected) {
        table.locked = true;
        others_left_a_registry();
        listed_at_lock = walk_registry(&sound);
        for (uint32_t i = 0; i < HANDLES; i++) {
            records_at_lock[i] = registry_records[i];
        }
        losses_at_lock = shared.losses;
        tickets_at_first_lock = was_locked ? tickets_at_first_lock : pool.flushes.tickets;
        was_locked = true;
    }
    return found;
}

void registry_store(uint32_t value)
{
    bool sound = true;
    const set listed = walk_registry(&sound);
    uint32_t losses = 0;

    CHECK(table.locked && value == 0 && sound &&
              (listed & ~listed_at_lock & ~me.handle_custody) == 0,
          "the registry is left well formed");
    for (uint32_t i = 0; i < HANDLES; i++) {
        const wr_flush_record old = records_at_lock[i];

        if (HAS(listed_at_lock, i) && (!HAS(listed, i) || registry_records[i].ref != old.ref)) {
            CHECK(ref_has_finished(old.ref), "a flush is listed until it ends");
            losses += old.identity != WR_NO_IDENTITY &&
                      wr_judge_attempt(true, true, handles[i].flush_error) == WR_ATTEMPT_LOSS;
        }
    }
    CHECK(shared.losses == losses_at_lock + losses, "a flush's loss goes on record as it leaves");
    table.locked = false;
}
