#include "write_disk.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CHECKSUM_WORD,
    VERSION_WORD,
    FIRST_BODY_WORD,
    PAGE_WORDS = BLOCK / 8,
    SECTOR_WORDS = 64
};

test_disk *disk;

static uint64_t signature(wr_file file, wr_block block, uint64_t version)
{
    return version == 0 ? 0 : ((version << 16) + (block << 4) + file) * 0x9E3779B97F4A7C15U;
}

/* A word in each sector is enough to show a torn page, and keeps the sanitizers quick. */
void page_fill(void *page, wr_file file, wr_block block, uint64_t version)
{
    uint64_t *words = page;
    words[VERSION_WORD] = version;
    for (size_t i = FIRST_BODY_WORD; i < PAGE_WORDS; i += SECTOR_WORDS) {
        words[i] = signature(file, block, version) * i;
    }
}

uint64_t page_version(const void *page, wr_file file, wr_block block)
{
    const uint64_t *words = page;
    uint64_t version = words[VERSION_WORD];
    for (size_t i = FIRST_BODY_WORD; i < PAGE_WORDS; i += SECTOR_WORDS) {
        EQUAL(words[i], signature(file, block, version) * i);
    }
    return version;
}

static uint64_t checked_version(const void *page, wr_file file, wr_block block)
{
    uint64_t version = page_version(page, file, block);
    EQUAL(((const uint64_t *)page)[CHECKSUM_WORD], signature(file, block, version));
    AT_MOST(version, GET(disk->log_durable));
    return version;
}

uint64_t version_on_disk(wr_file file, wr_block block)
{
    _Alignas(BLOCK) uint64_t page[PAGE_WORDS] = {0};
    ssize_t length = pread(rig.files[file].readable, page, BLOCK, (off_t)(block * BLOCK));
    CHECK(length == 0 || length == BLOCK);
    return checked_version(page, file, block);
}

void limit_file_size(uint64_t bytes)
{
    struct rlimit limit;
    EQUAL(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    EQUAL(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static void raise_to(shared_word *word, uint64_t value)
{
    uint64_t seen = GET(*word);
    while (seen < value && !atomic_compare_exchange_weak_explicit(
                               word, &seen, value, memory_order_relaxed, memory_order_relaxed)) {
    }
}

static uint64_t roll(void)
{
    uint64_t state = BUMP(disk->dice);
    return next_random(&state);
}

static bool in_trouble(void)
{
    uint64_t odds = GET(disk->trouble);
    return odds != 0 && roll() % odds == 0;
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    int error = (int)GET(disk->locate_error);
    return error != 0 ? error : rig_locate(context, file, block, extent);
}

static wr_log_position durable_log(void *context)
{
    (void)context;
    return GET(disk->log_durable);
}

/* No further than it is asked to, so that asking for too little shows. */
static int flush_log(void *context, wr_backend *backend, wr_log_position position)
{
    (void)context;
    CHECK(backend != NULL);
    AT_MOST(position, GET(disk->log_end));
    int error = in_trouble() ? EIO : (int)GET(disk->log_error);
    if (error == 0) {
        raise_to(&disk->log_durable, position);
    }
    return error;
}

static void before_write(void *context, wr_file file, wr_block block, void *page)
{
    (void)context;
    ((uint64_t *)page)[CHECKSUM_WORD] = signature(file, block, page_version(page, file, block));
    checked_version(page, file, block);
    (void)BUMP(disk->before_writes);
}

static wr_file file_of(int fd)
{
    for (wr_file file = 0; file < RIG_FILES; file++) {
        if (rig.files[file].seed != 0 && rig.files[file].fd == fd) {
            return file;
        }
    }
    return WR_NO_FILE;
}

static int64_t write_at_most(const wr_io *io, uint64_t most)
{
    struct iovec pieces[WR_MAX_COMBINE];
    wr_io cut = {.op = io->op, .fd = io->fd, .offset = io->offset, .pieces = pieces};
    for (; cut.piece_count < io->piece_count && cut.length < most; cut.piece_count++) {
        struct iovec *piece = &pieces[cut.piece_count];
        *piece = io->pieces[cut.piece_count];
        piece->iov_len = piece->iov_len < most - cut.length ? piece->iov_len : most - cut.length;
        cut.length += piece->iov_len;
    }
    return wr_perform_io(&cut);
}

/* Lists the whole pages of a write. A piece may hold several, or the rest of a torn one. */
static size_t versions_of(const wr_io *io, wr_file file, uint64_t *versions)
{
    size_t count = 0;
    uint64_t offset = io->offset - (io->offset % BLOCK);
    for (uint32_t i = 0; i < io->piece_count; i++) {
        const char *end = (const char *)io->pieces[i].iov_base + io->pieces[i].iov_len;
        const char *page = (const char *)io->pieces[i].iov_base - (i == 0 ? io->offset % BLOCK : 0);
        for (; page < end; page += BLOCK, offset += BLOCK) {
            versions[count++] = checked_version(page, file, offset / BLOCK);
        }
    }
    return count;
}

static int64_t write_pages(const wr_io *io, wr_file file)
{
    uint64_t place = ((uint64_t)file << 48) + io->offset;
    if (atomic_exchange_explicit(&disk->last_write, place, memory_order_relaxed) > place) {
        (void)BUMP(disk->backward_writes);
    }
    uint64_t before[WR_MAX_COMBINE] = {0};
    uint64_t after[WR_MAX_COMBINE];
    size_t count = versions_of(io, file, before);
    if (GET(disk->holding) != 0) {
        (void)BUMP(disk->held);
        NAP_UNTIL(GET(disk->holding) == 0);
    }
    uint64_t most = in_trouble() ? roll() % (count + 1) * BLOCK : GET(disk->most_bytes);
    int64_t result = most == 0 ? -EIO : write_at_most(io, most);
    versions_of(io, file, after);
    CHECK(memcmp(before, after, count * sizeof before[0]) == 0);
    for (size_t i = 0; result > 0 && i < ((io->offset % BLOCK) + (uint64_t)result) / BLOCK; i++) {
        shared_word *written = &disk->written[file][(io->offset / BLOCK) + i];
        CHECK(before[i] == 0 || before[i] >= GET(*written));
        SET(*written, before[i]);
    }
    return result;
}

/* A sync covers the writes that had ended when it began. */
static int64_t sync_pages(const wr_io *io, wr_file file)
{
    uint64_t covered[FILE_BLOCKS];
    for (size_t i = 0; i < FILE_BLOCKS; i++) {
        covered[i] = GET(disk->written[file][i]);
    }
    int64_t result = GET(disk->pretend_to_sync) != 0 ? 0 : wr_perform_io(io);
    for (size_t i = 0; result == 0 && i < FILE_BLOCKS; i++) {
        raise_to(&disk->synced[file][i], covered[i]);
    }
    return result;
}

static int64_t perform(void *context, const wr_io *io)
{
    (void)context;
    (void)BUMP(disk->calls[io->op]);
    wr_file file = file_of(io->fd);
    if (file == WR_NO_FILE && io->op == WR_OP_WRITE) {
        return write_at_most(io, GET(disk->most_bytes));
    }
    if (file != WR_NO_FILE && io->op == WR_OP_WRITE) {
        return write_pages(io, file);
    }
    return file != WR_NO_FILE && io->op == WR_OP_SYNC ? sync_pages(io, file) : wr_perform_io(io);
}

void disk_install(void)
{
    CHECK(disk == NULL || munmap(disk, sizeof *disk) == 0);
    disk = mmap(NULL, sizeof *disk, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(disk != MAP_FAILED);
    SET(disk->most_bytes, UINT64_MAX);
    rig_hooks.locate = locate;
    rig_hooks.before_write = before_write;
    rig_hooks.durable_log = durable_log;
    rig_hooks.flush_log = flush_log;
    rig_hooks.perform = perform;
}
