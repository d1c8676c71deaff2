/*
 * Files that are changed through the pool, under SIM_WRITES. A page's version is the number
 * of its last change. Each block has one in the pool, one in the kernel's cache and one on the
 * disk, and the last of these is what a crash at that instant would leave.
 */
#ifndef SIM_VERSIONS_H
#define SIM_VERSIONS_H

#include "monitor.h"
#include "page_cache.h"

/* For each block, the version that a call has promised to write. */
typedef struct sim_promise {
    uint32_t versions[SIM_MAX_FILES][SIM_MAX_BLOCKS];
} sim_promise;

void sim_versions_reset(void);

/* Changes outlive the pool, since the log has them. What hosts had agreed on does not. */
void sim_versions_outlive_pool(void);

/* ---- The log, unless it is the library's: a change's position is its number ---- */

uint32_t sim_log_end(void);
void sim_flush_log(uint32_t position);

/* ---- The hosts ---- */

uint32_t sim_latest_version(wr_file file, wr_block block);
bool sim_is_latest(const void *page, wr_file file, wr_block block);
/* Whether the block has a change that no truncation has done away with. */
bool sim_is_owed(wr_file file, wr_block block);
/* Makes a change whose record ends at that position, or with 0 one that has none. */
void sim_change_page(wr_buffer buffer, wr_log_position position);
/* Unless it is outdated or being truncated, the buffer must hold its block's latest version. */
void sim_check_latest(wr_buffer buffer);

/* Hosts agree among themselves not to change blocks that one of them is truncating. */
bool sim_begin_change(wr_file file, wr_block block);
void sim_end_change(wr_file file);
/* The same for a whole file, which keeps its pages. */
bool sim_pause_changes(wr_file file);
void sim_resume_changes(wr_file file);
bool sim_begin_truncation(wr_file file, wr_block first, bool forgetting);
/* The blocks become a hole. */
void sim_shorten_file(wr_file file);
void sim_end_truncation(wr_file file);

void sim_check_written(wr_file file, wr_block block, uint32_t version, const char *function);
sim_promise sim_promise_everything(void);
/* A checkpoint that began at that step has returned, and the machine crashes. */
void sim_check_checkpoint(const sim_promise *promise, uint64_t began);

/* Whether a durable log has all of the block's unwritten changes. */
bool sim_is_recoverable(wr_file file, wr_block block);
/* One of the pool's own, since the file was last forgotten. */
bool sim_has_failed_sync(wr_file file);
/* A page is about to be zeroed; its change to be backed out, or to fail with no way back. */
void sim_note_made_anew(wr_file file, wr_block block);
void sim_note_taken_back(wr_file file, wr_block block);
void sim_note_spoilt(wr_file file, wr_block block);
/* Whether the state of the files is cause for that error in that call. */
bool sim_explains(const wr_error *error, const sim_call *call);

/* ---- The monitor ---- */

/* A sync that failed in a release counts from now. */
void sim_note_return(sim_actor actor);
/* The pool is giving up its copy of the page, or calling it clean. */
void sim_check_saved(wr_buffer buffer, const char *how);

/* ---- The kernel ---- */

uint32_t sim_cached_version(wr_file file, wr_block block);
/* The last that it was given, even if it has lost that. */
uint32_t sim_written_version(wr_file file, wr_block block);
void sim_check_outgoing(const void *page, wr_file file, wr_block block);
void sim_write_to_cache(wr_file file, wr_block block, uint32_t into_block, uint32_t bytes);
void sim_note_failed_sync(sim_actor issuer, sim_inode inode, bool by_transfer);
void sim_note_drop(sim_inode inode);

#endif
