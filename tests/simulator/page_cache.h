/*
 * The kernel's cache, the disk behind it, and how Linux reports a write that is lost between them.
 *
 * Write-back that fails leaves its page in the cache, clean, and raises the inode's error count.
 * Each open file description is told once, through whichever sync or durable write looks first. One
 * that is opened later is told only if nobody has looked, and the inode has stayed in memory.
 */
#ifndef SIM_PAGE_CACHE_H
#define SIM_PAGE_CACHE_H

#include "world.h"

typedef uint32_t sim_inode;

enum {
    /* A file's segments are in this many inodes, in turn. The pool's files come first. */
    SIM_PARTS = 2,
    SIM_SCRATCH_INODE = SIM_PARTS * SIM_MAX_FILES,
    SIM_LOG_INODE,
    SIM_INODES,
    /* After its blocks, an inode has two pages for each backend's transfers. */
    SIM_INODE_PAGES = SIM_MAX_BLOCKS + 2 * SIM_MAX_BACKENDS
};

#define SIM_EVERY_PAGE UINT64_MAX

typedef struct sim_description {
    sim_inode inode;
    uint32_t references;
    uint32_t errors_told;
} sim_description;

void sim_page_cache_reset(void);

/* Under SIM_SHARED_FILES, and for the log, an inode has one description at a time. */
sim_description *sim_open_inode(sim_inode inode);
sim_description *sim_hold(sim_description *description);
void sim_let_go(sim_description *description);

bool sim_is_direct(sim_inode inode);
uint32_t sim_page_in_cache(sim_inode inode, uint32_t page);
uint32_t sim_page_on_disk(sim_inode inode, uint32_t page);
void sim_store_page(sim_inode inode, uint32_t page, uint32_t version);
/* Puts it in the cache and on the disk alike. */
void sim_settle_page(sim_inode inode, uint32_t page, uint32_t version);

/* The two halves of a sync or a durable write. Each returns 0 or a negative errno. */
int sim_write_back(sim_inode inode, uint64_t pages);
int sim_take_error(sim_description *description);

void sim_drop_clean_pages(sim_inode inode);
/* The step at which that last dropped a page that the disk lacks, or 0. */
uint64_t sim_lost_pages_dropped_at(sim_inode inode);
/* Whether somebody has been told of the inode's last error, so that a new opener will not be. */
bool sim_error_is_spent(sim_inode inode);

/* Now and then writes a page back, syncs a file as another program might, or evicts an inode. */
void sim_page_cache_disturb(void);

#endif
