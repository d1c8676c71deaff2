/* Descriptors, and where blocks lie. Each backend is a process, with descriptors of its own. */
#include <errno.h>
#include <string.h>

#include "kernel.h"
#include "monitor.h"

enum {
    UNSEGMENTED = 1 << 20,
    /* A file's segments are behind this many descriptors, in turn. */
    PARTS = 2,
    DESCRIPTORS = PARTS * SIM_MAX_FILES,
    CLOSED = -1
};

/* By descriptor: file * PARTS + part. The lowest free one is reused. */
static int open_parts[SIM_MAX_BACKENDS][DESCRIPTORS];

/* On disk, a block of something else comes before each segment. */
static uint64_t segment_blocks;

void sim_descriptors_reset(sim_random *random)
{
    segment_blocks = sim_has(SIM_SEGMENTS) ? sim_between(random, 1, 4) : UNSEGMENTED;
    memset(open_parts, CLOSED, sizeof open_parts);
}

static int part_of(wr_file file, wr_block block)
{
    return (int)((uint64_t)file * PARTS + block / segment_blocks % PARTS);
}

static int descriptor_of(sim_actor actor, int part)
{
    for (int fd = 0; fd < DESCRIPTORS; fd++) {
        if (open_parts[actor][fd] == part) {
            return fd;
        }
    }
    return -1;
}

/* The number of a closed descriptor has gone to a file that the pool knows nothing of. */
wr_file sim_file_behind(sim_actor actor, int fd)
{
    return fd >= 0 && fd < DESCRIPTORS && open_parts[actor][fd] != CLOSED
               ? (wr_file)open_parts[actor][fd] / PARTS
               : WR_NO_FILE;
}

bool sim_is_behind(sim_actor actor, int fd, wr_block block)
{
    const wr_file file = sim_file_behind(actor, fd);

    return file != WR_NO_FILE && open_parts[actor][fd] == part_of(file, block);
}

void sim_close_file(sim_actor actor, wr_file file)
{
    for (int fd = 0; fd < DESCRIPTORS; fd++) {
        if (sim_file_behind(actor, fd) == file) {
            open_parts[actor][fd] = CLOSED;
        }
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
    SIM_REQUIRE(file < sim.shape.files, SIM_WRONG_ANSWER, "the hook is asked for file %u", file);
    if (descriptor_of(sim.current, part_of(file, block)) < 0) {
        open_parts[sim.current][descriptor_of(sim.current, CLOSED)] = part_of(file, block);
    }
    extent->fd = descriptor_of(sim.current, part_of(file, block));
    extent->offset = (block + block / segment_blocks + 1) * SIM_BLOCK_SIZE;
    if (segment_blocks != UNSEGMENTED) {
        extent->blocks = segment_blocks - block % segment_blocks;
    }
    return sim_injects(SIM_FAILED_LOCATES) ? spoil_location(file, block, extent) : 0;
}
