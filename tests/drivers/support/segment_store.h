/* The rig with a file 0 that lies in many segments, whose writes and syncs are counted. */
#ifndef WAITREF_TESTS_SEGMENT_STORE_H
#define WAITREF_TESTS_SEGMENT_STORE_H

#include "write_rig.h"

enum {
    SMALL_BLOCK = 512,
    SEGMENT = 1024, /* blocks */
    MOST_SEGMENTS = 600
};

static const uint64_t FAR = 1ULL << 32;

/* Nothing is stored: each has a descriptor of its own, and counts what reaches it. */
typedef struct {
    uint64_t number;
    int fd;
    shared_word writes;
    shared_word covered; /* writes that had ended when a sync began */
    shared_word syncs;
} segment;

typedef struct {
    segment segments[MOST_SEGMENTS];
    uint32_t count;
    bool dense; /* segments that were not added exist too, and share two descriptors */
    int spare[2];
    shared_word locates;
    shared_word syncs;
    void (*before_write)(void);
    void (*during_sync)(void);
} segment_store;

extern segment_store store;

/* Segments 0 to `width` - 1 exist, and so does FAR. */
void open_store(uint32_t frames, uint32_t width);
void open_flagged_store(uint32_t frames, uint32_t width, uint32_t flags);
void close_store(void);

void add_segment(uint64_t number);
segment *find_segment(uint64_t number); /* or NULL */

/* The store's two hooks. */
int locate_segment(void *context, wr_file file, wr_block block, wr_extent *extent);
int64_t count_io(void *context, const wr_io *io);

wr_buffer dirty_and_keep(wr_backend *backend, wr_block block);
void dirty_block(wr_backend *backend, wr_block block);
/* Reads the segment's first block. */
void read_segment(uint64_t number);
void checkpoint_covers_every_write(wr_backend *backend);

#endif
