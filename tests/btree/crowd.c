/* Seeded writers, readers and upkeep, all at once. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

enum {
    WORKERS = 4,
    STEPS = 1500,
    CROWDED_KEYS = 32,
    LONGEST_SCAN = 100,
    PATIENCE_NS = 200000,
    BLOCKS_PER_SECOND = 5000
};

typedef struct {
    btree_user user;
    uint64_t number;
    uint64_t random;
} worker;

/* Half of the keys lie just behind a point that sweeps the range, so that workers meet in a leaf.
 */
static uint64_t any_key(worker *self)
{
    const uint64_t front = atomic_load(&rig->tree.position) / 2;
    const uint64_t random = next_random(&self->random);
    return (random % 2 == 0 ? random / 2 : front + (random / 2 % CROWDED_KEYS)) % KEYS;
}

static uint64_t own_key(worker *self)
{
    return (any_key(self) / WORKERS * WORKERS) + self->number;
}

static void while_scanning(void *context)
{
    worker *self = context;
    const uint64_t choice = next_random(&self->random) % 32;
    if (choice == 0) {
        map_insert(self->user, own_key(self));
    } else if (choice == 1) {
        map_delete(self->user, own_key(self));
    }
}

static void *work(void *context)
{
    worker *self = context;
    self->user = rig_attach();
    for (int step = 0; step < STEPS; step++) {
        const uint64_t choice = next_random(&self->random) % 100;
        if (choice < 60) {
            map_insert(self->user, own_key(self));
        } else if (choice < 80) {
            map_delete(self->user, own_key(self));
        } else if (choice < 95) {
            map_lookup(self->user, any_key(self));
        } else {
            const uint64_t first = any_key(self);
            const uint64_t last = first + (next_random(&self->random) % LONGEST_SCAN);
            map_scan(self->user, first, last < KEYS ? last : KEYS - 1, while_scanning, self);
        }
    }
    OK(wr_backend_detach(self->user.backend));
    atomic_fetch_sub(&rig->working, 1);
    return NULL;
}

static void keep_up(btree_user user)
{
    wr_log_position checked = 1;
    for (int round = 0; round == 0 || atomic_load(&rig->working) > 0; round++) {
        btree_vacuumed vacuumed;
        wr_log_position oldest = 0;
        OK(btree_vacuum(user, PATIENCE_NS, &vacuumed));
        OK(btree_oldest_needed(user, &oldest));
        file_check_changes(checked, oldest);
        checked = oldest > checked ? oldest : checked;
        if (round % 2 == 0) {
            OK(btree_checkpoint(user, BLOCKS_PER_SECOND));
        }
    }
}

static void check_outcome(btree_user user)
{
    wr_stats stats = {.size = sizeof stats};
    btree_vacuumed vacuumed;
    map_scan(user, 0, KEYS - 1, NULL, NULL);
    OK(btree_vacuum(user, 60000000000, &vacuumed));
    OK(btree_checkpoint(user, 0));
    const tree_shape shape = file_check_tree();
    EQUAL(shape.nodes, rig->tree.blocks);
    EQUAL(shape.dead, 0);

    wr_pool_stats(rig->pool, &stats);
    printf("%u nodes in %u levels; %u upgrades, %u refused; %u downgrades; %u cleanups\n",
           shape.nodes, shape.height, rig->upgrades, rig->refused_upgrades, rig->downgrades,
           rig->cleanups);
    AT_LEAST(shape.nodes, 6 * POOL_BLOCKS);
    AT_LEAST(shape.height, 4);
    AT_LEAST(stats.evictions, shape.nodes);
    AT_LEAST(rig->upgrades, 1);
    AT_LEAST(rig->refused_upgrades, 1);
    AT_LEAST(rig->downgrades, 1);
    AT_LEAST(rig->cleanups, 1);
    AT_LEAST(rig->prefetched, 1);
    AT_LEAST(rig->broken_peeks, 1);
    AT_LEAST(stats.prefetches_used, setting.method != WR_METHOD_SYNC);
    rig_end(user);
}

static worker hire(uint64_t number)
{
    return (worker){.number = number, .random = (rig_seed() * WORKERS) + number};
}

CASE(threads_agree_with_a_map)
{
    const btree_user user = rig_begin();
    worker workers[WORKERS];
    pthread_t threads[WORKERS];
    rig->working = WORKERS;
    for (uint64_t i = 0; i < WORKERS; i++) {
        workers[i] = hire(i);
        EQUAL(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    keep_up(user);
    for (uint64_t i = 0; i < WORKERS; i++) {
        EQUAL(pthread_join(threads[i], NULL), 0);
    }
    check_outcome(user);
}

/* Upkeep has a process too, so that this one is free to notice a failure at once. */
CASE(processes_agree_with_a_map)
{
    OK(wr_backend_detach(rig_begin().backend));
    rig->working = WORKERS;
    for (uint64_t i = 0; i <= WORKERS; i++) {
        const pid_t child = fork();
        AT_LEAST(child, 0);
        if (child != 0) {
            continue;
        }
        worker self = hire(i);
        EQUAL(prctl(PR_SET_PDEATHSIG, SIGKILL), 0);
        if (i < WORKERS) {
            work(&self);
        } else {
            self.user = rig_attach();
            keep_up(self.user);
            OK(wr_backend_detach(self.user.backend));
        }
        exit(EXIT_SUCCESS);
    }
    for (int status = 0; wait(&status) > 0;) {
        EQUAL(status, 0);
    }
    check_outcome(rig_attach());
}
