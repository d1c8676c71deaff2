/*
 * Seeded histories against a model of the promise that matters most: a page that is pinned after an
 * invalidation is no older than the file was then. The case is the device, so that any read may
 * take its bytes long before it is completed, and a failure repeats exactly.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/device.h"

enum {
    SEEDS = 60,
    STEPS = 400,
    BLOCKS = 12,
    BACKENDS = 2,
    HELD = 4,
    LONGEST = 3
};

typedef struct {
    wr_backend *backend; /* NULL while the place is free */
    wr_read read;
    uint64_t oldest[LONGEST];
} held_range;

static struct {
    uint64_t random;
    wr_backend *backends[BACKENDS];
    uint64_t version[BLOCKS]; /* on the disk; it is the seed of the block's contents */
    uint64_t oldest[BLOCKS];  /* that a new pin may find */
    held_range held[HELD];
    wr_io *performed; /* it has its bytes, and is yet to be completed */
    int64_t result;
    uint64_t pages_checked;
} history;

static uint32_t roll(uint32_t sides)
{
    return next_random(&history.random) % sides;
}

static void write_block(wr_block block)
{
    uint64_t page[BLOCK / 8];
    file_contents(++history.version[block], block * BLOCK, page, BLOCK);
    EQUAL(pwrite(rig.files[0].writable, page, BLOCK, (off_t)(block * BLOCK)), BLOCK);
}

static void check_version(wr_backend *backend, wr_buffer buffer, wr_block block, uint64_t oldest)
{
    test_file then = rig.files[0];
    for (then.seed = history.version[block]; then.seed > oldest; then.seed--) {
        uint64_t first_word = 0;
        file_contents(then.seed, block * BLOCK, &first_word, sizeof first_word);
        if (memcmp(wr_buffer_page(backend, buffer), &first_word, sizeof first_word) == 0) {
            break;
        }
    }
    check_page_of(backend, buffer, &then, block);
    history.pages_checked++;
}

static void invalidate(wr_backend *backend, wr_block first, uint32_t count)
{
    wr_block end = first + count;
    const uint32_t way = roll(4);
    if (way == 0) {
        OK(wr_invalidate_file(backend, 0));
        first = 0;
    } else if (way == 1) {
        OK(wr_truncate_file(backend, 0, first));
    } else {
        OK(wr_invalidate_range(backend, 0, first, way == 2 ? count : 1000));
    }
    for (end = way == 2 ? end : BLOCKS; first < end; first++) {
        history.oldest[first] = history.version[first];
    }
}

static bool went_ahead(wr_status status)
{
    CHECK(status == WR_OK || status == WR_ERR_TIMEOUT || status == WR_ERR_POOL_FULL);
    return status == WR_OK;
}

static void let_go(held_range *range)
{
    unpin_read(range->backend, &range->read);
    range->backend = NULL;
}

static void use_range(held_range *range, wr_backend *backend, wr_block first, uint32_t count)
{
    if (range->backend == NULL) {
        const bool at_once = roll(2);
        if (went_ahead((at_once ? wr_start_read_buffers
                                : wr_pin_read_buffers)(backend, &range->read, 0, first, count))) {
            range->backend = backend;
            memcpy(range->oldest, &history.oldest[first], count * sizeof range->oldest[0]);
        }
        return;
    }
    (void)went_ahead(roll(3) ? wr_wait_read_buffers(range->backend, &range->read)
                             : wr_async_read_buffers(range->backend, &range->read));
    for (uint32_t i = 0; i < range->read.done; i++) {
        check_version(range->backend, range->read.buffers[i], range->read.first + i,
                      range->oldest[i]);
    }
    if (roll(3) == 0) {
        let_go(range);
    }
}

static void read_one(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    wr_status status = (roll(2) ? wr_read_buffer : wr_pin_if_present)(backend, 0, block, &buffer);
    if (status != WR_ABSENT && went_ahead(status)) {
        if (went_ahead(wr_wait_buffer(backend, buffer))) {
            check_version(backend, buffer, block, history.oldest[block]);
        }
        OK(wr_unpin_buffer(backend, buffer));
    }
}

static void run_the_device(void)
{
    if (history.performed != NULL) {
        wr_finish_io(history.performed, history.result);
        history.performed = NULL;
    } else if (held_device.count > 0) {
        const int64_t outcomes[] = {-EIO, 0, 512, BLOCK, DEVICE_WHOLE, DEVICE_WHOLE, DEVICE_WHOLE};
        const uint32_t index = roll(held_device.count);
        history.performed = held_device.held[index];
        held_device.held[index] = held_device.held[--held_device.count];
        history.result = device_perform(history.performed, outcomes[roll(COUNT_OF(outcomes))]);
    }
}

static void take_a_step(void)
{
    wr_backend *backend = history.backends[roll(BACKENDS)];
    const uint32_t count = 1 + roll(LONGEST);
    const wr_block first = roll(BLOCKS - count + 1);
    const uint32_t choice = roll(20);
    if (choice < 7) {
        run_the_device();
    } else if (choice < 12) {
        use_range(&history.held[roll(HELD)], backend, first, count);
    } else if (choice < 16) {
        read_one(backend, first);
    } else if (choice < 17) {
        AT_MOST(wr_prefetch_blocks(backend, 0, (wr_block[]){first, roll(BLOCKS)}, 2), 2);
    } else if (choice < 19) {
        write_block(first);
        if (roll(2)) {
            invalidate(backend, first, count);
        }
    } else {
        held_device.room = roll(4) ? DEVICE_ROOM : roll(2);
    }
}

static uint64_t run_history(uint64_t seed)
{
    memset(&history, 0, sizeof history);
    history.random = seed;
    DEVICE_OPEN(.blocks = 3 + roll(16), .max_backends = BACKENDS, .depth = 1 + roll(3),
                .combine = 1 + roll(LONGEST));
    history.backends[0] = rig.backend;
    history.backends[1] = rig_attach();
    wr_set_deadline(history.backends[1], WR_NEVER_WAIT);
    for (wr_block block = 0; block < BLOCKS; block++) {
        history.version[block] = history.oldest[block] = 1;
    }
    for (int step = 0; step < STEPS; step++) {
        take_a_step();
    }
    while (history.performed != NULL || held_device.count > 0) {
        run_the_device();
    }
    for (size_t i = 0; i < HELD; i++) {
        if (history.held[i].backend != NULL) {
            let_go(&history.held[i]);
        }
    }
    OK(wr_backend_detach(history.backends[1]));
    rig_close();
    return history.pages_checked;
}

SYNC_CASE(no_history_delivers_a_stale_or_a_wrong_page)
{
    uint64_t pages_checked = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        (void)dprintf(STDOUT_FILENO, "seed %d\n", (int)seed);
        pages_checked += run_history(seed);
    }
    AT_LEAST(pages_checked, SEEDS * STEPS / 10);
}
