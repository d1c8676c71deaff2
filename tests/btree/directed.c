/* Situations that are set up step by step. */
#include "rig.h"

static uint64_t next_key(btree_cursor *cursor)
{
    uint64_t key = 0;
    uint64_t value = 0;
    OK(btree_next(cursor, &key, &value));
    return key;
}

CASE(a_vacuum_leaves_a_cursors_leaf_alone)
{
    const btree_user user = rig_begin();
    const btree_user reader = rig_attach();
    btree_vacuumed vacuumed;
    for (uint64_t key = 0; key < 6; key++) {
        map_insert(user, key);
    }
    btree_cursor cursor = btree_scan(reader, 2, 5);
    EQUAL(next_key(&cursor), 2);
    map_delete(user, 0);
    map_delete(user, 1);
    OK(btree_vacuum(user, 1000000, &vacuumed));
    EQUAL(next_key(&cursor), 3);
    EQUAL(vacuumed.skipped, 1);
    EQUAL(vacuumed.removed, 0);

    OK(btree_close(&cursor));
    OK(btree_vacuum(user, 0, &vacuumed));
    EQUAL(vacuumed.skipped, 0);
    EQUAL(vacuumed.removed, 2);
    OK(wr_backend_detach(reader.backend));
    rig_end(user);
}

CASE(a_cursor_keeps_its_place_through_splits)
{
    const btree_user user = rig_begin();
    for (uint64_t key = 100; key < 107; key++) {
        map_insert(user, key);
    }
    btree_cursor cursor = btree_scan(user, 0, BTREE_LAST_KEY);
    for (uint64_t key = 100; key < 107; key++) {
        EQUAL(next_key(&cursor), key);
        for (uint64_t lower = key - 100; lower < 100; lower += 7) {
            map_insert(user, lower);
        }
    }
    uint64_t unused = 0;
    EQUAL(btree_next(&cursor, &unused, &unused), WR_END);
    rig_end(user);
}

CASE(the_highest_key_is_a_key_like_any_other)
{
    const btree_user user = rig_begin();
    const uint64_t first = BTREE_LAST_KEY - 19;
    bool done = false;
    for (uint64_t key = first; key != 0; key++) {
        OK(btree_insert(user, key, 0, &done));
    }
    btree_cursor cursor = btree_scan(user, 0, BTREE_LAST_KEY);
    for (uint64_t key = first; key != 0; key++) {
        EQUAL(next_key(&cursor), key);
        OK(btree_delete(user, key, &done));
        CHECK(done);
    }
    uint64_t unused = 0;
    EQUAL(btree_next(&cursor, &unused, &unused), WR_END);
    rig_end(user);
}

CASE(a_fanout_out_of_range_means_the_most)
{
    const btree_user user = rig_begin();
    const uint32_t most = btree_max_fanout(BLOCK);
    const uint32_t refused[] = {0, BTREE_MIN_FANOUT - 1, most + 1};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        OK(btree_create(user, 0, refused[i]));
        EQUAL(rig->tree.fanout, most);
    }
    rig_end(user);
}

/* Pins every frame through another backend. Only the tree's first blocks stay in the pool. */
static btree_user pin_every_frame(wr_block blocks_kept)
{
    const btree_user other = rig_attach();
    wr_buffer buffer = WR_NO_BUFFER;
    for (wr_block block = 0; block < POOL_BLOCKS; block++) {
        OK(wr_pin_buffer(other.backend, block < blocks_kept ? 0 : 1, block, &buffer));
    }
    return other;
}

/* Drops those pins, and requires that the failed call has left nothing, and kept its error. */
static void check_nothing_is_held(btree_user user, btree_user other)
{
    wr_census census = {.size = sizeof census};
    OK(wr_release_all(other.backend));
    OK(wr_backend_detach(other.backend));
    wr_pool_census(rig->pool, &census);
    EQUAL(census.pinned + census.locked, 0);
    EQUAL(wr_last_error(user.backend)->status, WR_ERR_POOL_FULL);
}

CASE(an_insert_that_cannot_split_leaves_the_tree_sound)
{
    const btree_user user = rig_begin();
    bool inserted = false;
    for (uint64_t key = 0; key < FANOUT; key++) {
        map_insert(user, key);
    }
    const btree_user other = pin_every_frame(rig->tree.blocks);
    EQUAL(btree_insert(user, FANOUT, 0, &inserted), WR_ERR_POOL_FULL);
    check_nothing_is_held(user, other);
    map_scan(user, 0, FANOUT, NULL, NULL);
    map_insert(user, FANOUT);
    rig_end(user);
}

CASE(a_scan_that_cannot_read_a_leaf_releases_its_parent_and_can_go_on)
{
    const btree_user user = rig_begin();
    uint64_t unused = 0;
    map_insert(user, 7);
    OK(btree_checkpoint(user, 0));
    const btree_user other = pin_every_frame(ROOT + 1);
    btree_cursor cursor = btree_scan(user, 0, BTREE_LAST_KEY);
    EQUAL(btree_next(&cursor, &unused, &unused), WR_ERR_POOL_FULL);
    check_nothing_is_held(user, other);
    EQUAL(next_key(&cursor), 7);
    OK(btree_close(&cursor));
    rig_end(user);
}

CASE(eviction_alone_moves_the_oldest_needed_position)
{
    const btree_user user = rig_begin();
    wr_log_position oldest = 0;
    OK(btree_checkpoint(user, 0));
    const wr_log_position start = rig->tree.position;
    map_insert(user, 0);
    map_insert(user, 1);
    OK(btree_oldest_needed(user, &oldest));
    EQUAL(oldest, start + 1);

    /* The top of the tree is too hot to be evicted, so it is made clean first. */
    for (uint64_t key = 2; key < 20 * POOL_BLOCKS; key++) {
        map_insert(user, key);
    }
    OK(btree_checkpoint(user, 0));
    const wr_log_position filled = rig->tree.position;
    for (uint64_t key = 0; key < 20 * POOL_BLOCKS; key += FANOUT / 2) {
        map_delete(user, key);
    }
    OK(btree_oldest_needed(user, &oldest));
    AT_LEAST(oldest, filled + POOL_BLOCKS);
    AT_MOST(oldest, rig->tree.position - 1);
    file_check_changes(filled, oldest);

    OK(btree_checkpoint(user, 0));
    OK(btree_oldest_needed(user, &oldest));
    EQUAL(oldest, rig->tree.position);
    rig_end(user);
}

CASE(an_update_changes_only_a_key_that_is_there)
{
    const btree_user user = rig_begin();
    uint64_t value = 0;
    bool done = false;
    for (uint64_t key = 0; key < 40; key++) {
        map_insert(user, 2 * key);
    }
    map_delete(user, 10);
    for (uint64_t key = 0; key < 80; key++) {
        const bool there = key % 2 == 0 && key != 10;
        uint64_t old = 0;
        OK(btree_lookup(user, key, &old, &done));
        OK(btree_update(user, key, old + 1, &done));
        EQUAL(done, there);
        OK(btree_lookup(user, key, &value, &done));
        CHECK(there ? done && value == old + 1 : !done);
        OK(btree_update(user, key, old, &done));
    }
    rig_end(user);
}

CASE(a_lookup_in_a_warm_tree_pins_nothing)
{
    const btree_user user = rig_begin();
    wr_stats before = {.size = sizeof before};
    wr_stats after = before;
    for (uint64_t key = 0; key < 100; key++) {
        map_insert(user, key);
    }
    wr_pool_stats(rig->pool, &before);
    for (uint64_t key = 0; key < 110; key++) {
        map_lookup(user, key);
    }
    wr_pool_stats(rig->pool, &after);
    EQUAL(after.hits + after.reads, before.hits + before.reads);
    rig_end(user);
}
