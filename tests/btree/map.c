/*
 * The plain map. A key whose version stood still while the tree was asked must have exactly the
 * map's answer. For any other, the answer must have been true at some time in between.
 */
#include "rig.h"

enum {
    ABSENT,
    COMING,
    THERE,
    GOING,
    PHASES
};

static uint64_t value_of(uint64_t key, uint32_t version)
{
    return (key << 32) | version;
}

void map_judge(uint64_t key, uint32_t before, bool found, uint64_t value)
{
    const uint32_t after = atomic_load(&rig->versions[key]);
    if (!found) {
        CHECK(before != after || before % PHASES != THERE);
        return;
    }
    const uint32_t version = (uint32_t)value;
    EQUAL(value, value_of(key, version));
    EQUAL(version % PHASES, THERE);
    AT_LEAST(version + 1, before);
    AT_MOST(version - 1, after);
}

void map_insert(btree_user user, uint64_t key)
{
    const uint32_t version = atomic_load(&rig->versions[key]);
    const bool absent = version % PHASES == ABSENT;
    bool inserted = false;
    atomic_fetch_add(&rig->versions[key], absent);
    OK(btree_insert(user, key, value_of(key, version + 2), &inserted));
    EQUAL(inserted, absent);
    atomic_fetch_add(&rig->versions[key], absent);
}

void map_delete(btree_user user, uint64_t key)
{
    const bool there = atomic_load(&rig->versions[key]) % PHASES == THERE;
    bool deleted = false;
    atomic_fetch_add(&rig->versions[key], there);
    OK(btree_delete(user, key, &deleted));
    EQUAL(deleted, there);
    atomic_fetch_add(&rig->versions[key], there);
}

void map_lookup(btree_user user, uint64_t key)
{
    const uint32_t before = atomic_load(&rig->versions[key]);
    uint64_t value = 0;
    bool found = false;
    OK(btree_lookup(user, key, &value, &found));
    map_judge(key, before, found, value);
}

void map_scan(btree_user user, uint64_t first, uint64_t last, void (*between)(void *),
              void *context)
{
    uint32_t before[KEYS] = {0};
    AT_MOST(last, KEYS - 1);
    for (uint64_t key = first; key <= last; key++) {
        before[key] = atomic_load(&rig->versions[key]);
    }
    btree_cursor cursor = btree_scan(user, first, last);
    for (uint64_t expected = first;; expected++) {
        uint64_t key = last + 1;
        uint64_t value = 0;
        const wr_status status = btree_next(&cursor, &key, &value);
        EQUAL(status, key <= last ? WR_OK : WR_END);
        AT_LEAST(key, expected);
        for (; expected < key; expected++) {
            map_judge(expected, before[expected], false, 0);
        }
        if (status == WR_END) {
            return;
        }
        map_judge(key, before[key], true, value);
        if (between != NULL) {
            between(context);
        }
    }
}
