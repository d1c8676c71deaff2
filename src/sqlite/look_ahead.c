#include "sqlite/look_ahead.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "sqlite/index_scans.h"
#include "sqlite/overflow.h"
#include "sqlite/sweep.h"

#define WARM_REACH 4U

struct followers {
    struct tree tree;
    struct scans scans;
    struct overflow overflow;
    struct sweep sweep;
    struct index_scans index_scans;
    uint32_t tree_memory[];
};

static struct followers *make_followers(struct look_ahead *ahead)
{
    struct followers *made = malloc(sizeof *made + tree_memory_size(ahead->store));
    if (made) {
        tree_init(&made->tree, ahead->store, &ahead->sightings, made->tree_memory);
        scans_init(&made->scans, &made->tree);
        overflow_init(&made->overflow, &made->scans);
        made->sweep = (struct sweep){0};
        made->index_scans = (struct index_scans){.tree = &made->tree, .trail = &ahead->trail};
    }
    return made;
}

void look_ahead_free(struct look_ahead *ahead)
{
    if (ahead->followers) {
        scans_free(&ahead->followers->scans);
        index_scans_free(&ahead->followers->index_scans);
        free(ahead->followers);
        ahead->followers = NULL;
    }
}

static void stop_following(struct followers *followers)
{
    scans_end(&followers->scans);
    overflow_end(&followers->overflow);
    index_scans_end(&followers->index_scans);
}

void look_ahead_restart(struct look_ahead *ahead)
{
    trail_restart(&ahead->trail);
    if (ahead->followers) {
        stop_following(ahead->followers);
        ahead->followers->sweep = (struct sweep){0};
    }
}

static void see_header(struct look_ahead *ahead, const uint8_t *header)
{
    struct geometry geometry = page_geometry(header);
    if (geometry.page_size != ahead->store->geometry.page_size) {
        look_ahead_free(ahead);
        memset(&ahead->sightings, 0, offsetof(struct sightings, pages));
    }
    ahead->store->geometry = geometry;
}

/* The page that the bytes start, or 0 if they start none, or the first, which has the header. */
static uint32_t page_at(struct look_ahead *ahead, const uint8_t *bytes, uint32_t amount,
                        uint64_t offset)
{
    uint32_t size = ahead->store->geometry.page_size;
    if (offset == 0 && amount >= FILE_HEADER_SIZE) {
        see_header(ahead, bytes);
    }
    if (offset == 0 || size == 0 || (offset & (size - 1)) != 0 || amount < sizeof(uint32_t)) {
        return 0;
    }
    return (uint32_t)(offset >> __builtin_ctz(size)) + 1;
}

/* SQLite may read just the start of an overflow page, but never of a b-tree page. */
static enum page_kind kind_of(const struct look_ahead *ahead, const uint8_t *bytes, uint32_t amount)
{
    return amount == ahead->store->geometry.page_size ? page_kind(bytes) : PAGE_OTHER;
}

static bool follow_leaf(struct look_ahead *ahead, uint32_t page, const uint8_t *bytes, bool cold)
{
    struct followers *followers = ahead->followers;
    bool is_index = page_is_index(bytes);
    if (scans_advance(&followers->scans, page, cold ? MAX_WINDOW : WARM_REACH)) {
        return true;
    }
    if (!is_index && index_scans_follow(&followers->index_scans, page, bytes, cold)) {
        return true;
    }
    if (cold) {
        scans_detect(&followers->scans, page, is_index, ahead->warm_reads);
    }
    return false;
}

/* Returns whether the page had been asked for. */
static bool follow(struct look_ahead *ahead, uint32_t page, const uint8_t *bytes,
                   enum page_kind kind, bool cold)
{
    struct followers *followers = ahead->followers;
    bool for_index_scan = index_scans_note(&followers->index_scans, page);
    if (kind == PAGE_INTERIOR) {
        if (cold && !for_index_scan) {
            tree_learn(&followers->tree, page, bytes);
        } else {
            tree_forget(&followers->tree, page);
        }
        return false;
    }
    if (store_trusts_kernel(ahead->store) &&
        sweep_continues(&followers->sweep, page, kind == PAGE_LEAF)) {
        stop_following(followers);
        return false;
    }
    if (for_index_scan && (kind == PAGE_OTHER || page_is_index(bytes))) {
        return true;
    }
    if (kind == PAGE_OTHER) {
        return overflow_follow(&followers->overflow, page, page_link(bytes), ahead->last_leaf,
                               cold);
    }
    return follow_leaf(ahead, page, bytes, cold) || for_index_scan;
}

static void note(struct look_ahead *ahead, uint32_t page, const uint8_t *bytes, enum page_kind kind)
{
    if (kind == PAGE_INTERIOR) {
        sightings_note(&ahead->sightings, page, page_is_index(bytes));
    } else if (kind == PAGE_LEAF) {
        ahead->last_leaf = page;
        if (page_is_index(bytes)) {
            trail_note_index_leaf(&ahead->trail, page, ahead->followers ? bytes : NULL,
                                  ahead->store->geometry);
        }
    }
}

void look_ahead_read(struct look_ahead *ahead, const uint8_t *bytes, uint32_t amount,
                     uint64_t offset, enum source source)
{
    uint32_t page = page_at(ahead, bytes, amount, offset);
    if (page == 0) {
        return;
    }
    enum page_kind kind = kind_of(ahead, bytes, amount);
    if (ahead->followers && overflow_expects(&ahead->followers->overflow, page)) {
        kind = PAGE_OTHER;
    }
    note(ahead, page, bytes, kind);
    bool cold = source != FROM_KERNEL_CACHE;
    ahead->warm_reads += !cold;
    if (cold && !ahead->followers) {
        ahead->followers = make_followers(ahead);
    }
    if (!ahead->followers) {
        return;
    }
    bool was_asked = follow(ahead, page, bytes, kind, cold);
    bool was_advised = was_asked && source != FROM_POOL && ahead->store->in_kernel > 0;
    ahead->store->in_kernel -= was_advised;
    ahead->hits += was_advised || (was_asked && source == FROM_POOL);
    ahead->misses += source == FROM_DISK && !was_advised;
    store_submit(ahead->store);
}

void look_ahead_wrote(struct look_ahead *ahead, const uint8_t *bytes, uint32_t amount,
                      uint64_t offset)
{
    uint32_t page = page_at(ahead, bytes, amount, offset);
    if (page != 0 && kind_of(ahead, bytes, amount) == PAGE_INTERIOR) {
        sightings_note(&ahead->sightings, page, page_is_index(bytes));
        if (ahead->followers) {
            tree_forget(&ahead->followers->tree, page);
        }
    }
}
