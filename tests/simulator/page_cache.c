#include "page_cache.h"

#include <errno.h>
#include <string.h>

enum {
    DESCRIPTIONS = 64,
    STEPS_BETWEEN_DISTURBANCES = 8
};

typedef struct inode_state {
    uint32_t cached[SIM_INODE_PAGES];
    uint32_t durable[SIM_INODE_PAGES];
    uint64_t dirty;  /* under O_DIRECT: in the device's own cache */
    uint32_t errors; /* with `seen`, the kernel's errseq_t */
    bool seen;
    uint32_t descriptions;
    uint64_t dropped_at;
} inode_state;

static inode_state inodes[SIM_INODES];
static sim_description descriptions[DESCRIPTIONS];

void sim_page_cache_reset(void)
{
    memset(inodes, 0, sizeof inodes);
    memset(descriptions, 0, sizeof descriptions);
}

bool sim_is_direct(sim_inode inode)
{
    return sim_has(SIM_DIRECT) && inode != SIM_SCRATCH_INODE;
}

uint32_t sim_page_in_cache(sim_inode inode, uint32_t page)
{
    return inodes[inode].cached[page];
}

uint32_t sim_page_on_disk(sim_inode inode, uint32_t page)
{
    return inodes[inode].durable[page];
}

void sim_store_page(sim_inode inode, uint32_t page, uint32_t version)
{
    inodes[inode].cached[page] = version;
    inodes[inode].dirty |= 1ULL << page;
}

void sim_settle_page(sim_inode inode, uint32_t page, uint32_t version)
{
    inodes[inode].cached[page] = version;
    inodes[inode].durable[page] = version;
    inodes[inode].dirty &= ~(1ULL << page);
}

static void write_back(sim_inode inode, uint64_t pages, bool failing)
{
    inode_state *state = &inodes[inode];
    const uint64_t written = state->dirty & pages;
    const bool fails = failing && written != 0;
    const uint64_t refused = fails ? sim_draw(&sim.faults) | (written & -written) : 0;

    for (uint64_t left = written & ~refused; left != 0; left &= left - 1) {
        state->durable[__builtin_ctzll(left)] = state->cached[__builtin_ctzll(left)];
    }
    state->dirty &= ~written;
    state->errors += fails;
    state->seen &= !fails;
}

int sim_write_back(sim_inode inode, uint64_t pages)
{
    const bool fails = sim_injects(SIM_FAILED_SYNCS);

    /* A device that fails to flush its own cache tells the caller, and nobody else. */
    if (fails && (sim_is_direct(inode) || (inodes[inode].dirty & pages) == 0)) {
        return -EIO;
    }
    write_back(inode, pages, fails);
    return 0;
}

/* It fails often when nobody has the file open, which is seldom. */
static void write_back_unasked(sim_inode inode, uint64_t pages)
{
    const uint32_t odds = inodes[inode].descriptions == 0 ? 2 : sim.fault_odds;

    write_back(inode, pages, sim_has(SIM_FAILED_SYNCS) && sim_one_in(&sim.faults, odds));
}

int sim_take_error(sim_description *description)
{
    inode_state *state = &inodes[description->inode];

    if (description->errors_told == state->errors) {
        return 0;
    }
    description->errors_told = state->errors;
    state->seen = true;
    return -EIO;
}

void sim_drop_clean_pages(sim_inode inode)
{
    inode_state *state = &inodes[inode];

    for (uint32_t page = 0; page < SIM_INODE_PAGES; page++) {
        if ((state->dirty >> page & 1) == 0 && state->cached[page] != state->durable[page]) {
            state->cached[page] = state->durable[page];
            state->dropped_at = sim.steps;
        }
    }
}

uint64_t sim_lost_pages_dropped_at(sim_inode inode)
{
    return inodes[inode].dropped_at;
}

bool sim_error_is_spent(sim_inode inode)
{
    return inodes[inode].seen;
}

static bool has_one_description(sim_inode inode)
{
    return sim_has(SIM_SHARED_FILES) || inode == SIM_LOG_INODE;
}

/*
 * Not while one backend has the file open and another could open it anew: no library can learn of
 * an error that a stranger takes then, and docs/soundness.md says so.
 */
static void sync_from_outside(sim_inode inode)
{
    inode_state *state = &inodes[inode];

    if (state->descriptions == 0 || has_one_description(inode)) {
        write_back_unasked(inode, SIM_EVERY_PAGE);
        state->seen = state->errors != 0;
    }
}

static void evict(sim_inode inode)
{
    inode_state *state = &inodes[inode];

    if (state->descriptions == 0) {
        write_back_unasked(inode, SIM_EVERY_PAGE);
        sim_drop_clean_pages(inode);
        state->dropped_at = 0;
        state->errors = 0;
        state->seen = false;
    }
}

static void disturb(sim_inode inode)
{
    const uint32_t choice = sim_below(&sim.faults, 4);

    if (sim_is_direct(inode)) {
        return;
    }
    if (choice == 0) {
        sync_from_outside(inode);
    } else if (choice == 1) {
        evict(inode);
    } else if (inodes[inode].dirty != 0) {
        write_back_unasked(inode, sim_draw(&sim.faults));
    }
}

void sim_page_cache_disturb(void)
{
    const sim_inode inode = sim_below(&sim.faults, STEPS_BETWEEN_DISTURBANCES * SIM_INODES);

    if (inode < SIM_INODES) {
        disturb(inode);
    }
}

sim_description *sim_open_inode(sim_inode inode)
{
    inode_state *state = &inodes[inode];
    const bool shares = has_one_description(inode) && state->descriptions > 0;

    for (sim_description *found = descriptions; found < descriptions + DESCRIPTIONS; found++) {
        if (shares && found->references > 0 && found->inode == inode) {
            return sim_hold(found);
        }
        if (!shares && found->references == 0) {
            *found = (sim_description){inode, 1, state->seen ? state->errors : 0};
            state->descriptions++;
            return found;
        }
    }
    sim_fail(SIM_MISDIRECTED, "too many files are open");
}

sim_description *sim_hold(sim_description *description)
{
    description->references++;
    return description;
}

/* A file is seldom closed for long, so the kernel is given its chance at once. */
void sim_let_go(sim_description *description)
{
    if (--description->references == 0 && --inodes[description->inode].descriptions == 0 &&
        sim_has(SIM_WRITE_BACK)) {
        disturb(description->inode);
    }
}
