#include "versions.h"

#include <inttypes.h>
#include <string.h>

#include "contents.h"
#include "kernel.h"
#include "log_file.h"

#define BLOCK_OF_FILE "block %" PRIu64 " of file %u"

typedef struct block_state {
    uint32_t latest;
    wr_log_position position; /* of its last logged change */
    bool unlogged;            /* it has had another kind since it was last written */
    uint32_t
        handed_over;  /* the last that was written whole, which the kernel may since have lost */
    uint32_t waived;  /* by truncation: no version up to this one is owed to anybody */
    uint32_t written; /* leading bytes of the write under way */
    bool taken_back;
    bool spoilt;
    bool made_anew;
} block_state;

typedef struct file_state {
    block_state blocks[SIM_MAX_BLOCKS];
    uint32_t changers;
    uint32_t pausers;
    wr_block truncated_from; /* or WR_NO_BLOCK */
    bool shortened;
    bool forgetting;
    uint64_t first_failed_sync; /* steps, or 0; this one since the file was last forgotten */
    uint64_t last_failed_sync[SIM_MAX_BACKENDS];
    /* UINT64_MAX if a host's transfer met one, which forgetting does not await. */
    uint64_t last_loss;
    bool undropped[SIM_PARTS]; /* a flush of that part has failed since its cache was dropped */
    uint32_t failed_releases;  /* a bit for each backend that is still in that call */
    uint64_t truncation_began;
    uint64_t forgetting_began; /* these two of the last time that it was forgotten */
    uint64_t forgotten;
} file_state;

static file_state files[SIM_MAX_FILES];
static uint32_t log_end;
static uint32_t durable_log;

void sim_versions_reset(void)
{
    memset(files, 0, sizeof files);
    for (wr_file file = 0; file < SIM_MAX_FILES; file++) {
        files[file].truncated_from = WR_NO_BLOCK;
    }
    log_end = 0;
    durable_log = 0;
}

void sim_versions_outlive_pool(void)
{
    for (file_state *state = files; state < files + SIM_MAX_FILES; state++) {
        state->truncated_from = WR_NO_BLOCK;
        state->shortened = false;
        state->forgetting = false;
        state->first_failed_sync = 0;
        state->last_loss = 0;
        memset(state->undropped, 0, sizeof state->undropped);
        state->failed_releases = 0;
        for (wr_block block = 0; block < sim.shape.file_blocks; block++) {
            state->blocks[block].position = 0;
        }
    }
}

uint32_t sim_durable_log(void)
{
    return durable_log;
}

uint32_t sim_log_end(void)
{
    return log_end;
}

void sim_flush_log(uint32_t position)
{
    durable_log = position > durable_log ? position : durable_log;
}

uint32_t sim_latest_version(wr_file file, wr_block block)
{
    return files[file].blocks[block].latest;
}

uint32_t sim_cached_version(wr_file file, wr_block block)
{
    return sim_page_in_cache(sim_inode_of(file, block), (uint32_t)block);
}

uint32_t sim_written_version(wr_file file, wr_block block)
{
    return files[file].blocks[block].handed_over;
}

void sim_change_page(wr_buffer buffer, wr_log_position position)
{
    const wr_tag tag = sim_header_tag(buffer);
    block_state *state = &files[tag.file].blocks[tag.block];

    state->latest = ++log_end;
    sim_make_page(sim_frame_of(buffer), tag.file, tag.block, log_end);
    state->position = position != 0 ? position : state->position;
    state->unlogged |= position == 0;
}

bool sim_is_latest(const void *page, wr_file file, wr_block block)
{
    uint64_t expected[SIM_BLOCK_SIZE / sizeof(uint64_t)];

    sim_make_page(expected, file, block, sim_latest_version(file, block));
    return memcmp(page, expected, SIM_BLOCK_SIZE) == 0;
}

static bool is_current(wr_buffer buffer)
{
    const wr_tag tag = sim_header_tag(buffer);

    return !sim_is_outdated(buffer) && !sim_is_spoilt(buffer) &&
           tag.block < files[tag.file].truncated_from;
}

void sim_check_latest(wr_buffer buffer)
{
    const wr_tag tag = sim_header_tag(buffer);

    SIM_REQUIRE(!is_current(buffer) || sim_is_latest(sim_frame_of(buffer), tag.file, tag.block),
                SIM_LOST_UPDATE, "buffer %u lacks the last change to " BLOCK_OF_FILE, buffer,
                tag.block, tag.file);
}

void sim_check_saved(wr_buffer buffer, const char *how)
{
    const wr_tag tag = sim_header_tag(buffer);
    const block_state *state = &files[tag.file].blocks[tag.block];

    /* A file can be invalidated between the counting of its last write and that write's end. */
    SIM_REQUIRE(tag.epoch != sim_epoch_of(tag.file) ||
                    tag.block >= files[tag.file].truncated_from ||
                    state->handed_over == state->latest,
                SIM_LOST_UPDATE, BLOCK_OF_FILE " is %s at version %u, and the file has version %u",
                tag.block, tag.file, how, state->latest, state->handed_over);
}

bool sim_begin_change(wr_file file, wr_block block)
{
    const bool allowed = block < files[file].truncated_from && files[file].pausers == 0;

    files[file].changers += allowed;
    return allowed;
}

bool sim_pause_changes(wr_file file)
{
    files[file].pausers += files[file].changers == 0;
    return files[file].changers == 0;
}

void sim_resume_changes(wr_file file)
{
    files[file].pausers--;
}

void sim_end_change(wr_file file)
{
    files[file].changers--;
}

bool sim_begin_truncation(wr_file file, wr_block first, bool forgetting)
{
    file_state *state = &files[file];

    if (state->changers > 0 || state->truncated_from != WR_NO_BLOCK) {
        return false;
    }
    state->truncated_from = first;
    state->forgetting = forgetting;
    state->truncation_began = sim.steps;
    for (wr_block block = first; block < sim.shape.file_blocks; block++) {
        state->blocks[block].waived = log_end;
    }
    return true;
}

void sim_shorten_file(wr_file file)
{
    file_state *state = &files[file];

    state->shortened = true;
    for (wr_block block = state->truncated_from; block < sim.shape.file_blocks; block++) {
        state->blocks[block].latest = SIM_HOLE;
        state->blocks[block].handed_over = SIM_HOLE;
        state->blocks[block].unlogged = false;
        state->blocks[block].position = 0;
        sim_settle_page(sim_inode_of(file, block), (uint32_t)block, SIM_HOLE);
    }
}

void sim_end_truncation(wr_file file)
{
    file_state *state = &files[file];

    if (state->forgetting) {
        state->forgetting_began = state->truncation_began;
        state->forgotten = sim.steps;
        state->failed_releases = 0;
        state->first_failed_sync = 0;
    }
    state->truncated_from = WR_NO_BLOCK;
    state->shortened = false;
    state->forgetting = false;
}

static bool is_owed(const block_state *state, uint32_t version)
{
    return version != SIM_HOLE && version > state->waived;
}

bool sim_is_owed(wr_file file, wr_block block)
{
    return is_owed(&files[file].blocks[block], sim_latest_version(file, block));
}

static bool includes(uint32_t stored, uint32_t version)
{
    return stored != SIM_HOLE && stored >= version;
}

void sim_check_written(wr_file file, wr_block block, uint32_t version, const char *function)
{
    const block_state *state = &files[file].blocks[block];

    SIM_REQUIRE(!is_owed(state, version) || includes(state->handed_over, version), SIM_LOST_UPDATE,
                "%s has not written version %u of " BLOCK_OF_FILE, function, version, block, file);
}

sim_promise sim_promise_everything(void)
{
    sim_promise promise;

    for (wr_file file = 0; file < sim.shape.files; file++) {
        for (wr_block block = 0; block < sim.shape.file_blocks; block++) {
            promise.versions[file][block] = sim_latest_version(file, block);
        }
    }
    return promise;
}

void sim_check_checkpoint(const sim_promise *promise, uint64_t began)
{
    for (wr_file file = 0; file < sim.shape.files; file++) {
        const file_state *state = &files[file];
        const bool failed = (state->first_failed_sync != 0 && state->first_failed_sync < began) ||
                            (state->last_failed_sync[sim.current] > began &&
                             state->last_failed_sync[sim.current] > state->forgotten);

        SIM_REQUIRE(!failed || state->forgetting, SIM_UNREPORTED_SYNC,
                    "a checkpoint succeeds after a sync of file %u has failed", file);
        for (wr_block block = 0; block < sim.shape.file_blocks; block++) {
            const uint32_t version = promise->versions[file][block];
            const uint32_t durable = sim_page_on_disk(sim_inode_of(file, block), (uint32_t)block);

            SIM_REQUIRE(!is_owed(&state->blocks[block], version) || includes(durable, version),
                        SIM_NOT_DURABLE,
                        "a crash after the checkpoint loses version %u of " BLOCK_OF_FILE, version,
                        block, file);
        }
    }
}

static bool is_logged_durably(wr_log_position position)
{
    return sim_has(SIM_OWN_LOG) ? sim_log_is_on_disk(position) : position <= durable_log;
}

bool sim_is_recoverable(wr_file file, wr_block block)
{
    const block_state *state = &files[file].blocks[block];

    return sim_has(SIM_LOG | SIM_OWN_LOG) && !state->unlogged && is_logged_durably(state->position);
}

bool sim_has_failed_sync(wr_file file)
{
    return files[file].first_failed_sync != 0;
}

void sim_note_taken_back(wr_file file, wr_block block)
{
    files[file].blocks[block].taken_back = true;
}

void sim_note_made_anew(wr_file file, wr_block block)
{
    files[file].blocks[block].made_anew = true;
}

void sim_note_spoilt(wr_file file, wr_block block)
{
    files[file].blocks[block].spoilt = true;
}

bool sim_explains(const wr_error *error, const sim_call *call)
{
    if (error->file >= sim.shape.files) {
        return false;
    }
    const file_state *state = &files[error->file];

    if (error->status == WR_ERR_SYNC) {
        return state->last_loss != 0 &&
               (state->last_loss >= state->forgetting_began || state->forgotten >= call->began);
    }
    if (error->block >= sim.shape.file_blocks || error->system_error != 0) {
        return false;
    }
    const block_state *page = &state->blocks[error->block];
    /* Any page's record will do: a victim is not pinned, and may have changed its block. */
    const bool cannot_flush =
        sim_has(SIM_OWN_LOG) && !sim_has(SIM_LOG) && sim_log_appended() > call->log_durable;

    return (error->status == WR_ERR_STATE && (page->made_anew || page->spoilt)) ||
           (error->status == WR_ERR_LOG && (page->spoilt || cannot_flush));
}

/* The kernel may write a page back the moment that it has it. */
void sim_check_outgoing(const void *page, wr_file file, wr_block block)
{
    SIM_REQUIRE(sim_has(SIM_WRITES) && block < sim.shape.file_blocks, SIM_STRAY_WRITE,
                BLOCK_OF_FILE " is written, and was never changed", block, file);
    const uint32_t version = sim_latest_version(file, block);

    SIM_REQUIRE(!files[file].shortened || block < files[file].truncated_from, SIM_LATE_WRITE,
                BLOCK_OF_FILE " is written after its truncation has returned", block, file);
    /* A page that was taken back stays dirty. */
    SIM_REQUIRE(version != SIM_HOLE || files[file].blocks[block].taken_back, SIM_LATE_WRITE,
                BLOCK_OF_FILE " is written into a hole", block, file);
    SIM_REQUIRE(sim_is_latest(page, file, block), SIM_UNSTABLE_PAGE,
                BLOCK_OF_FILE " goes out with other bytes than its last change left", block, file);
    const wr_log_position position = files[file].blocks[block].position;

    SIM_REQUIRE(!sim_has(SIM_LOG | SIM_OWN_LOG) || is_logged_durably(position), SIM_EARLY_WRITE,
                BLOCK_OF_FILE " goes out before its log is durable up to %" PRIu64, block, file,
                position);
}

void sim_write_to_cache(wr_file file, wr_block block, uint32_t into_block, uint32_t bytes)
{
    block_state *state = &files[file].blocks[block];

    if (bytes > 0) {
        SIM_REQUIRE(into_block <= state->written, SIM_STRAY_WRITE,
                    "a write of " BLOCK_OF_FILE " resumes after a gap", block, file);
        state->written = (into_block + bytes) % SIM_BLOCK_SIZE;
        if (state->written == 0) {
            state->handed_over = state->latest;
            state->unlogged = false;
            sim_store_page(sim_inode_of(file, block), (uint32_t)block, state->latest);
        }
    }
}

static void count_failed_sync(file_state *state)
{
    if (state->first_failed_sync == 0) {
        state->first_failed_sync = sim.steps;
    }
}

/* DropRenewsLoss, in spec/Durability.tla. A needless drop is no cause for an error. */
void sim_note_drop(sim_inode inode)
{
    file_state *state = &files[inode / SIM_PARTS];

    if (state->undropped[inode % SIM_PARTS] && state->last_loss < sim.steps) {
        state->last_loss = sim.steps;
    }
    state->undropped[inode % SIM_PARTS] = false;
}

void sim_note_failed_sync(sim_actor issuer, sim_inode inode, bool by_transfer)
{
    const char *function = sim_call_of(issuer)->function;
    file_state *state = &files[inode / SIM_PARTS];

    state->undropped[inode % SIM_PARTS] = true;
    state->last_loss = by_transfer || state->last_loss == UINT64_MAX ? UINT64_MAX : sim.steps;
    if (by_transfer) {
        return;
    }
    state->last_failed_sync[issuer] = sim.steps;
    if (function != NULL && strcmp(function, "wr_checkpoint") != 0) {
        /* One that began before the file was forgotten syncs a descriptor of the old file's. */
        state->failed_releases |= (uint32_t)(sim_call_of(issuer)->began >= state->forgotten)
                                  << issuer;
    } else {
        count_failed_sync(state);
    }
}

void sim_note_return(sim_actor actor)
{
    for (file_state *state = files; state < files + sim.shape.files; state++) {
        if ((state->failed_releases >> actor & 1) != 0) {
            state->failed_releases &= ~(1U << actor);
            count_failed_sync(state);
        }
    }
}
