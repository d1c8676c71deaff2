/* Descriptors, and where blocks lie. Each backend is a process, with descriptors of its own. */
#include <errno.h>
#include <string.h>

#include "kernel.h"
#include "monitor.h"

enum {
    UNSEGMENTED = 1 << 20
};

/* Of those for the pool's files, the lowest free one is reused. */
static sim_description *tables[SIM_MAX_BACKENDS][SIM_DESCRIPTORS];

/* On disk, a block of something else comes before each segment. */
static uint64_t segment_blocks;

void sim_descriptors_reset(sim_random *random)
{
    segment_blocks = sim_has(SIM_SEGMENTS) ? sim_between(random, 1, 4) : UNSEGMENTED;
    memset((void *)tables, 0, sizeof tables);
    for (sim_actor actor = 0; actor < sim.shape.backends; actor++) {
        tables[actor][SIM_SCRATCH_FD] = sim_open_inode(SIM_SCRATCH_INODE);
        tables[actor][SIM_HOOK_FD] = sim_hold(tables[actor][SIM_SCRATCH_FD]);
        tables[actor][SIM_LOG_FD] = sim_open_inode(SIM_LOG_INODE);
    }
}

sim_inode sim_inode_of(wr_file file, wr_block block)
{
    return file * SIM_PARTS + (sim_inode)(block / segment_blocks % SIM_PARTS);
}

sim_description *sim_description_of(sim_actor actor, int fd)
{
    return fd >= 0 && fd < SIM_DESCRIPTORS ? tables[actor][fd] : NULL;
}

/* The number of a closed descriptor has gone to a file that the pool knows nothing of. */
wr_file sim_file_behind(sim_actor actor, int fd)
{
    const sim_description *description = sim_description_of(actor, fd);

    return fd < SIM_SCRATCH_FD && description != NULL ? description->inode / SIM_PARTS : WR_NO_FILE;
}

bool sim_is_behind(sim_actor actor, int fd, wr_block block)
{
    const wr_file file = sim_file_behind(actor, fd);

    return file != WR_NO_FILE && tables[actor][fd]->inode == sim_inode_of(file, block);
}

int sim_open_block(sim_actor actor, wr_file file, wr_block block)
{
    int lowest_free = 0;

    for (int fd = SIM_SCRATCH_FD - 1; fd >= 0; fd--) {
        if (tables[actor][fd] == NULL) {
            lowest_free = fd;
        } else if (tables[actor][fd]->inode == sim_inode_of(file, block)) {
            return fd;
        }
    }
    tables[actor][lowest_free] = sim_open_inode(sim_inode_of(file, block));
    return lowest_free;
}

static void close_descriptor(sim_actor actor, int fd)
{
    if (tables[actor][fd] != NULL) {
        sim_let_go(tables[actor][fd]);
        tables[actor][fd] = NULL;
    }
}

void sim_borrow_descriptor(sim_actor actor, wr_file file, wr_block block)
{
    close_descriptor(actor, SIM_BORROWED_FD);
    tables[actor][SIM_BORROWED_FD] = sim_hold(tables[actor][sim_open_block(actor, file, block)]);
}

void sim_close_file(sim_actor actor, wr_file file)
{
    for (int fd = 0; fd < SIM_SCRATCH_FD; fd++) {
        if (sim_file_behind(actor, fd) == file) {
            close_descriptor(actor, fd);
        }
    }
}

void sim_close_all(sim_actor actor)
{
    for (int fd = 0; fd < SIM_DESCRIPTORS; fd++) {
        close_descriptor(actor, fd);
    }
}

wr_block sim_block_at(uint64_t offset)
{
    const uint64_t place = offset / SIM_BLOCK_SIZE;

    return place % (segment_blocks + 1) == 0 ? WR_NO_BLOCK
                                             : place - place / (segment_blocks + 1) - 1;
}

static int spoil_location(wr_file file, wr_block block, wr_extent *extent)
{
    sim_fault fault = {WR_ERR_LOCATE, 0, file, block};

    switch (sim_below(&sim.faults, 6)) {
    case 0:
        extent->fd = -1;
        break;
    case 1:
        extent->blocks = 0;
        break;
    case 2:
        extent->offset = (uint64_t)INT64_MAX - SIM_BLOCK_SIZE + 1 + sim_below(&sim.faults, 1024);
        fault.status = WR_ERR_END_OF_FILE;
        break;
    default:
        fault.system_error = EMFILE;
    }
    sim_note_fault(fault);
    return fault.system_error;
}

int sim_locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    sim_monitor_callback("the locate hook");
    if (file == sim_log_file() && sim_has(SIM_OWN_LOG)) {
        extent->fd = SIM_LOG_FD;
        extent->offset = block * SIM_BLOCK_SIZE;
    } else {
        SIM_REQUIRE(file < sim.shape.files, SIM_WRONG_ANSWER, "the hook is asked for file %u",
                    file);
        extent->fd = sim_open_block(sim.current, file, block);
        extent->offset = (block + block / segment_blocks + 1) * SIM_BLOCK_SIZE;
    }
    /* Asked block by block, a failing hook could cut in two what Protocol has as one segment. */
    if (segment_blocks != UNSEGMENTED || (sim.options.small && sim_has(SIM_WRITES))) {
        extent->blocks = segment_blocks - block % segment_blocks;
    }
    return sim_injects(SIM_FAILED_LOCATES) ? spoil_location(file, block, extent) : 0;
}
