#include "contents.h"

#include <inttypes.h>
#include <string.h>

#include "versions.h"

enum {
    MOST_VERSIONS = 64,
    PAGE_WORDS = SIM_BLOCK_SIZE / sizeof(uint64_t)
};

static struct {
    uint32_t version;
    uint64_t sizes[MOST_VERSIONS];
} files[SIM_MAX_FILES];

void sim_contents_reset(sim_random *random)
{
    for (wr_file file = 0; file < sim.shape.files; file++) {
        files[file].version = 0;
        files[file].sizes[0] = (uint64_t)sim.shape.file_blocks * SIM_BLOCK_SIZE;
        if (sim_has(SIM_FILE_END) && !sim_one_in(random, 4)) {
            files[file].sizes[0] -= sim_between(random, 1, SIM_BLOCK_SIZE - 1);
        }
    }
}

void sim_change_file(wr_file file)
{
    const uint32_t old = files[file].version;

    if (old + 1 < MOST_VERSIONS) {
        const bool grows = sim_has(SIM_FILE_END) && sim_one_in(&sim.faults, 2);

        files[file].sizes[old + 1] =
            files[file].sizes[old] + (grows ? sim_below(&sim.faults, SIM_BLOCK_SIZE) : 0);
        files[file].version++;
    }
}

uint32_t sim_file_version(wr_file file)
{
    return files[file].version;
}

uint64_t sim_file_size(wr_file file, uint32_t version)
{
    return files[file].sizes[version];
}

static uint32_t block_length(wr_file file, wr_block block, uint32_t version)
{
    const uint64_t size = sim_file_size(file, version);
    const uint64_t left = size > block * SIM_BLOCK_SIZE ? size - block * SIM_BLOCK_SIZE : 0;

    return left < SIM_BLOCK_SIZE ? (uint32_t)left : SIM_BLOCK_SIZE;
}

void sim_make_page(uint64_t *words, wr_file file, wr_block block, uint32_t version)
{
    const uint64_t key =
        version == SIM_HOLE ? 0 : sim_mix(block << 40 | (uint64_t)version << 8 | (file + 1));

    for (uint32_t i = 0; i < PAGE_WORDS; i++) {
        words[i] = key * (2 * i + 1);
    }
}

void sim_copy_contents(void *to, wr_file file, uint64_t position, uint32_t bytes, uint64_t asked)
{
    uint64_t words[PAGE_WORDS];
    const wr_block block = position / SIM_BLOCK_SIZE;

    sim_make_page(words, file, block,
                  sim_has(SIM_WRITES) ? sim_version_read(file, block, asked) : files[file].version);
    memcpy(to, (const char *)words + position % SIM_BLOCK_SIZE, bytes);
}

uint32_t sim_fill_page(void *page, wr_file file, wr_block block)
{
    const uint32_t length = block_length(file, block, files[file].version);

    sim_copy_contents(page, file, block * SIM_BLOCK_SIZE, length, 0);
    return length;
}

/* A read goes forward, so versions can only rise along a page. Returns the bytes explained. */
static uint32_t matching_bytes(const char *page, uint32_t length, wr_file file, wr_block block,
                               uint32_t oldest)
{
    uint64_t words[PAGE_WORDS];
    const char *expected = (const char *)words;
    uint32_t matched = 0;

    for (uint32_t version = oldest; version <= files[file].version && matched < length; version++) {
        sim_make_page(words, file, block, version);
        if (memcmp(page + matched, expected + matched, length - matched) == 0) {
            return length;
        }
        while (page[matched] == expected[matched]) {
            matched++;
        }
    }
    return matched;
}

void sim_check_contents(const void *page, uint32_t length, wr_file file, wr_block block,
                        uint32_t oldest)
{
    static const char zeros[SIM_BLOCK_SIZE];
    bool length_existed = false;

    for (uint32_t version = oldest; version <= files[file].version; version++) {
        length_existed |= length == block_length(file, block, version);
    }
    SIM_REQUIRE(length > 0 && length_existed, SIM_WRONG_PAGE,
                "block %" PRIu64 " of file %u is delivered with length %u", block, file, length);
    const uint32_t matched = matching_bytes(page, length, file, block, oldest);

    SIM_REQUIRE(matched == length, SIM_WRONG_PAGE,
                "block %" PRIu64
                " of file %u is delivered with byte %u in no version from %u to %u",
                block, file, matched, oldest, files[file].version);
    SIM_REQUIRE(memcmp((const char *)page + length, zeros, SIM_BLOCK_SIZE - length) == 0,
                SIM_WRONG_PAGE, "partial block %" PRIu64 " of file %u is not filled with zeros",
                block, file);
}
