/* Block sizes, far offsets, and what O_DIRECT asks of them. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "support/raw_calls.h"
#include "support/script.h"
#include "support/write_rig.h"

/* Found by trying: the library is not asked, since it might be wrong. */
static bool disk_can_read(uint64_t offset, size_t length)
{
    static _Alignas(WR_MAX_BLOCK_SIZE) char bytes[2 * WR_MAX_BLOCK_SIZE];
    return pread(rig.files[0].readable, bytes + length, length, (off_t)offset) >= 0;
}

CASE(a_descriptor_is_accepted_exactly_if_its_blocks_can_be_read)
{
    const uint64_t offsets[] = {0, 1, 100, 256, 512, 4096, ((uint64_t)1 << 40) + 256};
    for (uint32_t size = WR_MIN_BLOCK_SIZE; size <= WR_MAX_BLOCK_SIZE; size *= 8) {
        RIG_OPEN(.blocks = 1, .block_size = size);
        if (!is_really_direct(0) && !disk_can_read(1, size)) {
            harness_skip("no alignment from statx");
        }
        for (size_t i = 0; i < COUNT_OF(offsets); i++) {
            wr_error error = {0};
            wr_status status = wr_check_descriptor(rig.pool, rig.files[0].fd, offsets[i], &error);
            EQUAL(wr_check_descriptor(rig.pool, rig.files[0].fd, offsets[i], NULL), status);
            EQUAL(status, disk_can_read(offsets[i] % 8192, size) ? WR_OK : WR_ERR_ARGUMENT);
            if (status != WR_OK) {
                const char *cause = disk_can_read(0, size) ? "offset" : "block";
                CHECK(strstr(error.reason, "O_DIRECT") && strstr(error.reason, cause));
            }
        }
        rig_close();
    }
}

SYNC_CASE(each_demand_of_a_disk_is_named)
{
    const struct {
        uint32_t sector, memory;
        const char *cause;
    } disks[] = {
        {0, 0, "file system"}, {4096, 512, "block size"}, {512, 2048, "memory"}, {1024, 4, NULL}};
    RIG_OPEN(.blocks = 1, .block_size = 1024);
    for (size_t i = 0; i < COUNT_OF(disks); i++) {
        const wr_statx said = {.stx_mask = WR_STATX_DIOALIGN,
                               .stx_dio_offset_align = disks[i].sector,
                               .stx_dio_mem_align = disks[i].memory};
        const bool refused = setting.direct && disks[i].cause != NULL;
        wr_error error = {0};
        pretended_disk = &said;
        EQUAL(wr_check_descriptor(rig.pool, rig.files[0].fd, 0, &error),
              refused ? WR_ERR_ARGUMENT : WR_OK);
        pretended_disk = NULL;
        CHECK(!refused || strstr(error.reason, disks[i].cause) != NULL);
    }
    rig_close();
}

CASE(a_descriptor_that_is_not_open_is_refused)
{
    RIG_OPEN(.blocks = 1);
    wr_error error = {0};
    EQUAL(wr_check_descriptor(rig.pool, -1, 0, &error), WR_ERR_ARGUMENT);
    CHECK(is_explained(&error) && error.system_error == EBADF);
    rig_close();
}

static uint64_t header_bytes;

static int locate_after_a_header(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    int refusal = rig_locate(context, file, block, extent);
    extent->offset += header_bytes;
    return refusal;
}

CASE(an_unaligned_offset_that_was_not_checked_is_read_or_explained)
{
    header_bytes = 104;
    rig_hooks.locate = locate_after_a_header;
    RIG_OPEN(.blocks = 4);
    wr_read read = start_read(rig.backend, 1, 2);
    if (disk_can_read(header_bytes, BLOCK)) {
        OK(wr_wait_read_buffers(rig.backend, &read));
        uint64_t expected[BLOCK / 8];
        file_contents(rig.files[0].seed, (2 * BLOCK) + header_bytes, expected, BLOCK);
        CHECK(memcmp(wr_buffer_page(rig.backend, read.buffers[1]), expected, BLOCK) == 0);
    } else {
        FAILS(rig.backend, wr_wait_read_buffers(rig.backend, &read), WR_ERR_IO);
        check_last_error(rig.backend, 0, 1, EINVAL);
        CHECK(strstr(wr_last_error(rig.backend)->reason, "O_DIRECT") != NULL);
    }
    unpin_read(rig.backend, &read);
    rig_close();
}

CASE(the_longest_read_and_a_stream_work_at_every_block_size)
{
    for (uint32_t size = WR_MIN_BLOCK_SIZE; size <= WR_MAX_BLOCK_SIZE; size *= 2) {
        const uint32_t count = size <= BLOCK ? WR_MAX_COMBINE : 6;
        RIG_OPEN(.blocks = count, .block_size = size, .combine = count, .max_backends = 1);
        if (disk_can_read(0, size)) {
            file_rewrite(&rig.files[0], ((uint64_t)(count + 3) * size) - 8, 2);
            wr_read read = start_read(rig.backend, 0, count);
            finish_read(rig.backend, &read);
            CHECK(stats().ios == 1 && stats().bytes_read == (uint64_t)count * size);
            test_script script = {.count = count + 3};
            script_begin(&script, rig.backend);
            script_finish(&script);
        }
        rig_close();
    }
}

/* Each lies across a place where a narrower offset or block number would wrap. */
CASE(a_read_may_cross_any_power_of_two)
{
    RIG_OPEN(.blocks = 8);
    test_file *file = &rig.files[0];
    for (int bit = 31; bit <= 41; bit++) {
        const uint64_t offset = ((uint64_t)1 << bit) - BLOCK;
        uint64_t pages[2 * BLOCK / 8];
        file_contents(file->seed, offset, pages, sizeof pages);
        EQUAL(pwrite(file->writable, pages, sizeof pages - 8, (off_t)offset), sizeof pages - 8);
        file->bytes = offset + sizeof pages - 8;
        wr_read read = start_read(rig.backend, offset / BLOCK, 2);
        finish_read(rig.backend, &read);
    }
    rig_close();
}

static int locate_by_high_bits(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    extent->blocks = 1;
    return rig_locate(context, file, (block >> 32) % FILE_BLOCKS, extent);
}

CASE(blocks_that_differ_only_in_their_high_bits_are_told_apart)
{
    rig_hooks.locate = locate_by_high_bits;
    RIG_OPEN(.blocks = 64);
    for (uint64_t round = 0; round < 64; round++) {
        const wr_block block = (uint64_t)1 << (32 + (round % 32));
        wr_buffer buffer = WR_NO_BUFFER;
        OK(wr_read_buffer(rig.backend, 0, block, &buffer));
        check_page(rig.backend, buffer, 0, (block >> 32) % FILE_BLOCKS);
        OK(wr_unpin_buffer(rig.backend, buffer));
    }
    CHECK(stats().reads == 32 && stats().hits == 32);
    rig_close();
}

CASE(an_offset_that_no_file_can_have_is_past_the_end)
{
    const uint64_t offsets[] = {INT64_MAX - (BLOCK - 1), (uint64_t)1 << 63, -(uint64_t)BLOCK};
    rig_hooks.locate = locate_after_a_header;
    RIG_OPEN(.blocks = 4);
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        header_bytes = offsets[i];
        wr_buffer buffer = WR_NO_BUFFER;
        FAILS(rig.backend, wr_read_buffer(rig.backend, 0, 0, &buffer), WR_ERR_END_OF_FILE);
    }
    rig_close();
}
