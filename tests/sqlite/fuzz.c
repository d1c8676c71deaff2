/*
 * Feeds damaged databases to the page parser and the look-ahead, under the sanitizers:
 *     fuzz FIRST_SEED SEEDS DATABASE...
 * It stands in for store.c. Each seed damages some pages, and then reads as a cursor would have
 * read the intact file, or as one that fetches the row of each entry of the index. It does so with
 * jumps, writes and lock calls, while further pages tear.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "sqlite/look_ahead.h"

#define STEPS 400U
#define TABLE_ROOT 2U
#define INDEX_ROOT 3U
#define MAX_DAMAGE 4096U
/* However the pages are linked, one read may cause only so much work. */
#define MOST_WORK_A_READ 20000U

struct order {
    uint32_t *pages;
    uint32_t count;
};

struct image {
    uint8_t *bytes;
    struct geometry geometry;
    uint32_t pages;
    struct order by_tree, by_index; /* in which cursors read it */
    uint32_t *interior;
    uint32_t interiors;
};

static struct image *image;
static struct {
    uint8_t *at;
    uint8_t was;
} damage[MAX_DAMAGE];
static uint32_t damaged, work;
static uint64_t state, seed, asked, hits[2]; /* in each order */

static uint32_t below(uint32_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "seed %" PRIu64 ": %s\n", seed, what);
        exit(1);
    }
}

static uint8_t *page_bytes(uint32_t page)
{
    return image->bytes + (size_t)(page - 1) * image->geometry.page_size;
}

void store_ask(struct store *store, uint32_t page)
{
    (void)store, (void)page;
    asked++;
    require(++work < MOST_WORK_A_READ, "one read asked for pages without end");
}

void store_submit(struct store *store)
{
    (void)store;
}

bool store_load(struct store *store, uint32_t page, uint8_t *bytes)
{
    require(++work < MOST_WORK_A_READ, "one read loaded pages without end");
    bool readable = page >= 1 && page <= image->pages && below(200) != 0;
    memset(bytes, 0xA5, store->geometry.page_size);
    if (readable) {
        uint32_t size = image->geometry.page_size;
        memcpy(bytes, page_bytes(page),
               size < store->geometry.page_size ? size : store->geometry.page_size);
    }
    return readable;
}

void store_collect(struct store *store)
{
    (void)store;
}

bool store_load_now(struct store *store, uint32_t page, uint8_t *bytes)
{
    return store_load(store, page, bytes) && below(8) != 0;
}

bool store_kernel_holds(struct store *store, uint32_t page)
{
    (void)store, (void)page;
    return seed % 8 == 0;
}

void store_advise(struct store *store, uint32_t amount, uint64_t offset)
{
    (void)amount, (void)offset;
    store_ask(store, 0);
}

static void put(uint8_t *page, uint32_t at, uint32_t value, uint32_t length)
{
    for (uint32_t i = 0; i < length && damaged < MAX_DAMAGE; i++) {
        if (at + i < image->geometry.page_size) {
            damage[damaged].at = page + at + i;
            damage[damaged++].was = page[at + i];
            page[at + i] = (uint8_t)(value >> 8 * (length - 1 - i));
        }
    }
}

static uint32_t some_interior(void)
{
    return image->interior[below(image->interiors)];
}

static void damage_a_page(void)
{
    static const uint8_t types[] = {0, 2, 5, 10, 13};
    uint32_t size = image->geometry.page_size;
    uint32_t number = below(2) ? some_interior() : 1 + below(below(20) ? image->pages : 1);
    uint8_t *page = page_bytes(number);
    uint32_t cells = (page[3] * 256U + page[4]) % (size / 4);
    uint32_t pointer = (page_kind(page) == PAGE_INTERIOR ? 12 : 8) + 2 * below(cells + 1);
    uint32_t cell = page[pointer] * 256U + page[pointer + 1];
    const uint32_t links[] = {0, 1, number, some_interior(), UINT32_MAX, 1 + below(image->pages)};
    const struct {
        uint32_t at, value, length;
    } choices[] = {
        {0, types[below(sizeof types)], 1},
        {3, below(2) ? below(3) : below(0x10000), 2},
        {pointer, size - below(12), 2},
        {cell, links[below(6)], 4},
        {8, links[below(6)], 4},
        {0, links[below(6)], 4},
        {cell, ~below(0x10000), 4},
        {below(size), below(0x10000), 2},
    };
    uint32_t choice = below(sizeof choices / sizeof *choices);
    put(page, choices[choice].at, choices[choice].value, choices[choice].length);
}

/* In memory of exactly that size, so that a byte too many is seen. */
static void show(struct look_ahead *ahead, uint32_t page)
{
    uint32_t size = image->geometry.page_size;
    uint32_t amount = below(40) ? size : 1 + below(size);
    uint64_t offset = (uint64_t)(page - 1) * size;
    uint8_t *bytes = memcpy(malloc(amount), page_bytes(page), amount);
    work = 0;
    if (below(100) == 0) {
        look_ahead_wrote(ahead, bytes, amount, offset);
    } else {
        look_ahead_read(ahead, bytes, amount, offset, below(20) ? FROM_POOL : below(3));
    }
    free(bytes);
}

static void run_seed(void)
{
    state = seed * 0x9E3779B97F4A7C15U;
    struct store store = {.geometry = image->geometry,
                          .settings = {.pool_size = 256U << 10 << below(8), .prefetch = below(2)}};
    struct look_ahead ahead = {.store = &store};
    for (uint32_t count = 1U << below(8); count > 0; count--) {
        damage_a_page();
    }
    for (uint32_t count = below(image->interiors + 1); count > 0; count--) {
        show(&ahead, some_interior());
    }
    bool by_index = below(2);
    const struct order *order = by_index ? &image->by_index : &image->by_tree;
    uint32_t places[] = {below(order->count), below(order->count)};
    uint32_t steps[] = {1, order->count - 1};
    if (by_index) {
        show(&ahead, TABLE_ROOT);
    }
    for (uint32_t step = 0, cursor = below(2); step < STEPS; step++) {
        places[cursor] = (places[cursor] + steps[cursor]) % order->count;
        show(&ahead, below(100) ? order->pages[places[cursor]] : 1 + below(image->pages));
        cursor ^= below(40) == 0;
        if (below(30) == 0) {
            damage_a_page();
        }
        if (below(400) == 0) {
            look_ahead_restart(&ahead);
        }
        if (below(2000) == 0) {
            put(page_bytes(1), 16, 512U << below(7), 2);
            put(page_bytes(1), 20, below(2) * below(256), 1);
            show(&ahead, 1);
        }
    }
    hits[by_index] += ahead.hits;
    look_ahead_free(&ahead);
    for (; damaged > 0; damaged--) {
        *damage[damaged - 1].at = damage[damaged - 1].was;
    }
}

static void append(struct order *order, uint32_t page)
{
    if ((order->count & (order->count - 1)) == 0) {
        order->pages = reallocarray(order->pages, 2 * (size_t)order->count + 1, sizeof page);
    }
    order->pages[order->count++] = page;
}

static void fetch_row(uint32_t index_page, uint32_t cell)
{
    struct entry entry = index_entry(page_bytes(index_page), image->geometry, cell);
    while (entry.next != 0) {
        append(&image->by_index, entry.next);
        entry = entry_continued(entry, page_bytes(entry.next), image->geometry);
    }
    uint32_t page = TABLE_ROOT;
    while (page_kind(page_bytes(page)) == PAGE_INTERIOR) {
        page = table_branch(page_bytes(page), image->geometry, 0, entry.rowid).child;
        append(&image->by_index, page);
    }
    struct span span = leaf_span(page_bytes(page), image->geometry);
    require(entry.is_known && span.first <= entry.rowid && entry.rowid <= span.last,
            "an intact entry does not lead to its row");
}

static void fetch_rows(uint32_t page)
{
    uint32_t children[MAX_CHILDREN(MAX_PAGE_SIZE)];
    const uint8_t *bytes = page_bytes(page);
    uint32_t count = page_children(bytes, image->geometry, children, MAX_CHILDREN(MAX_PAGE_SIZE));
    uint32_t cells = cell_count(bytes, image->geometry, 0);
    append(&image->by_index, page);
    for (uint32_t cell = 0; cell <= cells; cell++) {
        if (cell < count) {
            fetch_rows(children[cell]);
        }
        if (cell < cells) {
            fetch_row(page, cell);
        }
    }
}

static void walk(uint32_t page, bool *seen)
{
    uint32_t children[MAX_CHILDREN(MAX_PAGE_SIZE)];
    struct chain chains[MAX_LEAF_CHAINS];
    require(page >= 1 && page <= image->pages && !seen[page], "an intact page was misread");
    seen[page] = true;
    append(&image->by_tree, page);
    const uint8_t *bytes = page_bytes(page);
    uint32_t count = page_children(bytes, image->geometry, children, MAX_CHILDREN(MAX_PAGE_SIZE));
    if (count > 0) {
        image->interior[image->interiors++] = page;
    }
    for (uint32_t i = 0; i < count; i++) {
        walk(children[i], seen);
    }
    count = page_chains(bytes, image->geometry, chains, MAX_LEAF_CHAINS);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t at = chains[i].head; at != 0; at = page_link(page_bytes(at))) {
            require(at <= image->pages && !seen[at], "an intact chain's head was misread");
            seen[at] = true;
            append(&image->by_tree, at);
            chains[i].pages--;
        }
        require(chains[i].pages == 0, "an intact chain's length was misread");
    }
}

/* Its trees were created first, so their roots are the pages that follow the schema's. */
static void read_image(const char *path)
{
    struct stat file_status;
    int fd = open(path, O_RDONLY);
    require(fd >= 0 && fstat(fd, &file_status) == 0, "cannot open a database");
    size_t size = (size_t)file_status.st_size;
    image->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    require(image->bytes != MAP_FAILED, "cannot map a database");
    image->geometry = page_geometry(image->bytes);
    image->pages = (uint32_t)(size / image->geometry.page_size);
    image->interior = calloc(image->pages, sizeof *image->interior);
    bool *seen = calloc(image->pages + 1, sizeof *seen);
    for (uint32_t root = 2; !seen[root] && page_kind(page_bytes(root)) == PAGE_INTERIOR; root++) {
        walk(root, seen);
    }
    free(seen);
    require(table_root(image->bytes, image->geometry, FILE_HEADER_SIZE, 0) == TABLE_ROOT &&
                table_root(image->bytes, image->geometry, FILE_HEADER_SIZE, 1) == 0,
            "an intact schema was misread");
    fetch_rows(INDEX_ROOT);
    require(image->interiors > 0, "a database has no interior page");
}

int main(int count, char **arguments)
{
    static struct image images[16];
    require(count > 3 && count - 3 <= 16, "usage: fuzz FIRST_SEED SEEDS DATABASE...");
    for (int i = 3; i < count; i++) {
        image = &images[i - 3];
        read_image(arguments[i]);
    }
    uint64_t first = strtoull(arguments[1], NULL, 10);
    for (seed = first; seed - first < strtoull(arguments[2], NULL, 10); seed++) {
        image = &images[seed % (uint64_t)(count - 3)];
        run_seed();
    }
    require(hits[0] > 0 && hits[1] > 0, "the look-ahead never got going");
    printf("%" PRIu64 " pages asked for, %" PRIu64 " hits by index\n", asked, hits[1]);
    return 0;
}
