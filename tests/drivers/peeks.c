/* Reading a page without a pin or a lock. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/write_rig.h"

enum {
    POOL = 8,
    PAGE = 3,
    SAME_HOME = PAGE + POOL /* so it lies elsewhere, and is found by the page table */
};

static const wr_block BOTH_WAYS[] = {PAGE, SAME_HOME};

static wr_peek peek_at(wr_block block)
{
    wr_peek peek;
    OK(wr_peek_buffer(rig.backend, 0, block, &peek));
    CHECK(wr_peek_holds(rig.backend, &peek));
    return peek;
}

static void check_refused(wr_file file, wr_block block, wr_status expected)
{
    wr_peek peek = peek_at(0);
    EQUAL(wr_peek_buffer(rig.backend, file, block, &peek), expected);
    CHECK(peek.page == NULL && !wr_peek_holds(rig.backend, &peek));
}

static void open_with_pages(void)
{
    WRITE_RIG_OPEN(.blocks = POOL);
    check_latest(rig.backend, 0, 0);
    check_latest(rig.backend, 0, PAGE);
    check_latest(rig.backend, 0, SAME_HOME);
}

CASE(a_peek_gives_the_page_and_holds_nothing)
{
    RIG_OPEN(.blocks = POOL);
    for (size_t i = 0; i < COUNT_OF(BOTH_WAYS); i++) {
        char expected[BLOCK];
        file_contents(rig.files[0].seed, BOTH_WAYS[i] * BLOCK, expected, BLOCK);
        read_and_check(rig.backend, 0, BOTH_WAYS[i]);
        for (int use = 0; use < 5; use++) {
            const wr_peek peek = peek_at(BOTH_WAYS[i]);
            EQUAL(memcmp(peek.page, expected, BLOCK), 0);
            EQUAL(census().pinned + census().locked + stats().hits, 0);
        }
    }
    rig_close();
}

CASE(a_peek_at_a_hot_page_writes_no_shared_memory)
{
    open_with_pages();
    for (int use = 0; use < 5; use++) {
        OK(use < 2 ? 0 : mprotect(rig.region, rig.region_size, PROT_READ));
        (void)peek_at(PAGE);
        (void)peek_at(SAME_HOME);
    }
    OK(mprotect(rig.region, rig.region_size, PROT_READ | PROT_WRITE));
    rig_close();
}

CASE(a_peek_is_refused_unless_the_page_is_there_and_still)
{
    wr_peek peek = {0};
    open_with_pages();
    CHECK(!wr_peek_holds(rig.backend, &peek));
    check_refused(0, 1, WR_ABSENT);
    check_refused(1, PAGE, WR_ABSENT);
    check_refused(0, WR_NO_BLOCK, WR_ABSENT);
    check_refused(WR_NO_FILE, 0, WR_ERR_ARGUMENT);
    CHECK(is_explained(wr_last_error(rig.backend)));
    const wr_buffer claimed = claim(rig.backend, 5);
    check_refused(0, 5, WR_ABSENT);
    OK(wr_terminate_buffer_io(rig.backend, claimed, 0));
    check_refused(0, 5, WR_ABSENT);
    OK(wr_unpin_buffer(rig.backend, claimed));
    for (size_t i = 0; i < 3 * COUNT_OF(BOTH_WAYS); i++) {
        const wr_buffer buffer = pin(rig.backend, BOTH_WAYS[i % 2]);
        OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE));
        check_refused(0, BOTH_WAYS[i % 2], WR_BUSY);
        release(rig.backend, buffer);
    }
    EQUAL(stats().evictions, 0);
    wr_pool_poison(rig.pool);
    FAILS(rig.backend, wr_peek_buffer(rig.backend, 0, PAGE, &peek), WR_ERR_POISONED);
    rig_close_poisoned();
}

static void lock_exclusively(wr_block block)
{
    const wr_buffer buffer = pin(rig.backend, block);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_EXCLUSIVE | WR_LOCK_TRY));
    release(rig.backend, buffer);
}

static void upgrade_and_downgrade(wr_block block)
{
    const wr_buffer buffer = pin(rig.backend, block);
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_SHARED));
    OK(wr_upgrade_lock(rig.backend, buffer));
    OK(wr_downgrade_lock(rig.backend, buffer));
    release(rig.backend, buffer);
}

static void lock_for_cleanup(wr_block block)
{
    const wr_buffer buffer = pin(rig.backend, block);
    OK(wr_lock_for_cleanup(rig.backend, buffer, 0));
    release(rig.backend, buffer);
}

static void make_anew(wr_block block)
{
    load(rig.backend, block, 1);
}

static void change_in_another_process(wr_block block)
{
    process_join(process_start(change_block, block));
}

static void evict(wr_block block)
{
    for (wr_block other = 0; other < POOL; other++) {
        (void)pin(rig.backend, block + 100 + other);
    }
    OK(wr_release_all(rig.backend));
}

static void invalidate_file(wr_block block)
{
    (void)block;
    OK(wr_invalidate_file(rig.backend, 0));
}

static void invalidate_block(wr_block block)
{
    OK(wr_invalidate_range(rig.backend, 0, block, 1));
}

static void truncate_before(wr_block block)
{
    OK(wr_truncate_file(rig.backend, 0, block));
}

static void forget_file(wr_block block)
{
    (void)block;
    OK(wr_forget_file(rig.backend, 0));
}

/* Afterwards the block is read again, so the same bytes may be back in the same frame. */
CASE(a_peek_never_holds_again_once_its_page_could_have_changed)
{
    void (*const events[])(wr_block) = {lock_exclusively,
                                        upgrade_and_downgrade,
                                        lock_for_cleanup,
                                        make_anew,
                                        evict,
                                        invalidate_file,
                                        invalidate_block,
                                        truncate_before,
                                        forget_file,
                                        change_in_another_process};
    for (size_t i = 0; i < COUNT_OF(events) * COUNT_OF(BOTH_WAYS); i++) {
        const wr_block block = BOTH_WAYS[i % 2];
        open_with_pages();
        const wr_peek peek = peek_at(block);
        events[i / 2](block);
        CHECK(!wr_peek_holds(rig.backend, &peek));
        check_latest(rig.backend, 0, block);
        CHECK(!wr_peek_holds(rig.backend, &peek));
        (void)peek_at(block);
        rig_close_unsaved();
    }
}

CASE(a_peek_outlasts_what_cannot_change_its_page)
{
    open_with_pages();
    change(rig.backend, 0, PAGE);
    const wr_peek peek = peek_at(PAGE);
    const wr_buffer buffer = pin(rig.backend, PAGE);
    wr_backend *other = rig_attach();
    OK(wr_lock_buffer(rig.backend, buffer, WR_LOCK_SHARED));
    (void)peek_at(PAGE);
    release(rig.backend, buffer);
    checkpoint_and_check(rig.backend);
    invalidate_block(SAME_HOME);
    OK(wr_invalidate_file(rig.backend, 1));
    CHECK(wr_peek_holds(rig.backend, &peek) && wr_peek_holds(other, &peek));
    OK(wr_backend_detach(other));
    rig_close();
}

CASE(a_page_whose_home_has_an_outdated_copy_is_still_found)
{
    open_with_pages();
    (void)peek_at(PAGE);
    (void)peek_at(PAGE);
    const wr_buffer outdated = pin(rig.backend, PAGE);
    invalidate_block(PAGE);
    check_refused(0, PAGE, WR_ABSENT);
    check_latest(rig.backend, 0, PAGE);
    CHECK(peek_at(PAGE).page != wr_buffer_page(rig.backend, outdated));
    OK(wr_unpin_buffer(rig.backend, outdated));
    rig_close();
}

/* The other blocks come round again soon, so the clock ages every page. */
CASE(a_page_that_is_only_peeked_at_stays_in_the_pool)
{
    open_with_pages();
    for (wr_block i = 0; i < 200; i++) {
        check_latest(rig.backend, 0, 100 + i % POOL);
        (void)peek_at(PAGE);
        (void)peek_at(SAME_HOME);
    }
    EQUAL(wr_peek_buffer(rig.backend, 0, 0, &(wr_peek){0}), WR_ABSENT);
    rig_close();
}

ASYNC_CASE(a_peek_uses_a_prefetch)
{
    RIG_OPEN(.blocks = POOL);
    EQUAL(wr_prefetch_blocks(rig.backend, 0, (wr_block[]){PAGE}, 1), 1);
    OK(wr_release_file(rig.backend, 0));
    (void)peek_at(PAGE);
    (void)peek_at(PAGE);
    EQUAL(stats().prefetches_used, 1);
    rig_close();
}

enum {
    RACED_BLOCKS = 2 * POOL,
    WORDS = BLOCK / sizeof(uint64_t),
    CHANGES = 2000
};

static atomic_int writers_left;

/* Every word of a page is the same, and says whose it is. */
static void rewrite_page(wr_backend *backend, wr_block block, uint64_t change)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_new_buffer(backend, 0, block, &buffer));
    uint64_t *words = wr_buffer_page(backend, buffer);
    for (size_t i = 0; i < WORDS; i++) {
        words[i] = change * RACED_BLOCKS + block;
    }
    release(backend, buffer);
}

WR_READS_PEEKED_PAGE static bool seems_whole(const volatile uint64_t *words, wr_block block)
{
    const uint64_t first = words[0];
    bool whole = first % RACED_BLOCKS == block;
    for (size_t i = 1; i < WORDS; i += 17) {
        whole &= words[i] == first;
    }
    return whole;
}

static void write_or_peek(wr_backend *backend, uint64_t role)
{
    uint64_t random = role;
    uint64_t held = 0;
    for (uint64_t change = 0; role < 2 && change < CHANGES; change++) {
        rewrite_page(backend, next_random(&random) % RACED_BLOCKS, change);
    }
    writers_left -= role < 2;
    while (role >= 2 && (writers_left > 0 || held == 0)) {
        const wr_block block = next_random(&random) % RACED_BLOCKS;
        wr_peek peek;
        if (wr_peek_buffer(backend, 0, block, &peek) == WR_OK) {
            const bool whole = seems_whole(peek.page, block);
            const bool holds = wr_peek_holds(backend, &peek);
            CHECK(whole || !holds);
            held += holds;
        }
    }
}

CASE(peeks_that_race_with_changes_and_evictions_hold_only_if_whole)
{
    RIG_OPEN(.blocks = POOL);
    file_close(&rig.files[0]);
    add_file(0);
    writers_left = 2;
    task_run_four(write_or_peek);
    AT_LEAST(stats().evictions, 1);
    rig_close_unsaved();
}
