/* A stream that asks for a fixed list of blocks. */
#ifndef WAITREF_TESTS_SCRIPT_H
#define WAITREF_TESTS_SCRIPT_H

#include "rig.h"

/* An entry is a block of file 0, or one of these. */
#define PAUSE UINT64_MAX
#define IN_FILE(file, block) (((uint64_t)(file) << 56) | (block))

typedef struct test_script {
    const uint64_t *entries; /* NULL stands for 0, 1, 2 and so on */
    size_t count;
    uint32_t flags;
    uint32_t max_look_ahead;
    uint32_t max_ios;
    wr_buffer_ring *ring;
    uint32_t data_size; /* each block's data is filled with its position, and checked */
    void (*on_ask)(struct test_script *script);
    void *room; /* or NULL, for the heap */
    size_t room_size;

    wr_backend *backend;
    wr_stream *stream;
    void *memory;
    size_t asked;    /* entries handed to the stream */
    size_t position; /* of the next entry to be delivered */
    size_t ends;     /* times that the stream was told WR_NEXT_END */
} test_script;

#define ENTRIES(...)                                                                               \
    .entries = (const uint64_t[]){__VA_ARGS__},                                                    \
    .count = sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

/* The three ways in which a stream can treat repeats and busy buffers. */
extern const uint32_t STREAM_MODES[3];

void script_begin(test_script *script, wr_backend *backend);
void script_end(test_script *script);

/* Calls wr_stream_next. A page is checked, then left pinned in *kept, or unpinned if that is NULL.
 */
wr_status script_next(test_script *script, wr_buffer *kept);
/* Checks that so many more are delivered. */
void script_take(test_script *script, size_t count);
/* Checks that all the rest is delivered, and ends the stream. */
void script_finish(test_script *script);
void script_skip(test_script *script);
/* Resets the stream, which goes on from that entry. */
void script_reset(test_script *script, size_t position);

#endif
