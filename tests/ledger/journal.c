/*
 * Linked into the ledger in place of wr_backend_attach. Every write and sync is entered in the file
 * $JOURNAL as it begins and as it ends, from which tests/ledger/power.py works out what a power cut
 * at any moment could leave. Each takes a random while, so that they overtake each other.
 *
 * With $LYING_LOG_HOOK set, the pool is told that all of the log is durable.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "waitref.h"

enum {
    LONGEST_PAUSE_US = 400
};

/* A write's beginning is followed by its data. */
typedef struct {
    uint64_t io; /* the same in its two entries */
    uint64_t ended;
    uint64_t op;
    uint64_t inode;
    uint64_t offset;
    uint64_t length;
    uint64_t printed; /* bytes of standard output so far */
} journal_entry;

static int journal = -1;

__attribute__((constructor)) static void open_journal(void)
{
    const char *path = getenv("JOURNAL");

    journal = open(path != NULL ? path : "", O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (journal < 0) {
        abort();
    }
}

static struct stat status_of(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0) {
        abort();
    }
    return status;
}

static void enter(const wr_io *io, uint64_t name, bool ended)
{
    journal_entry entry = {name,
                           ended,
                           io->op,
                           status_of(io->fd).st_ino,
                           io->offset,
                           io->length,
                           (uint64_t)status_of(STDOUT_FILENO).st_size};
    struct iovec pieces[1 + WR_MAX_COMBINE] = {{&entry, sizeof entry}};
    const uint32_t count = ended ? 0 : io->piece_count;

    for (uint32_t i = 0; i < count; i++) {
        pieces[1 + i] = io->pieces[i];
    }
    if (writev(journal, pieces, (int)count + 1) !=
        (ssize_t)(sizeof entry + (count ? io->length : 0))) {
        abort();
    }
}

/* The real files stand for the kernel's cache, so they are never synced. */
static int64_t perform(void *context, const wr_io *io)
{
    wr_io cached = *io;
    uint64_t name = 0;

    (void)context;
    if (io->op == WR_OP_READ || io->op > WR_OP_SYNC) {
        return wr_perform_io(io);
    }
    if (getrandom(&name, sizeof name, 0) != sizeof name) {
        abort();
    }
    enter(io, name, false);
    if (io->op != WR_OP_WRITE) {
        (void)usleep(name % LONGEST_PAUSE_US * (name >> 60 == 0 ? 10 : 1));
    }
    cached.op = WR_OP_WRITE;
    const int64_t result = io->op == WR_OP_SYNC ? 0 : wr_perform_io(&cached);

    if (io->op != WR_OP_SYNC && result != (int64_t)io->length) {
        abort();
    }
    enter(io, name, true);
    return result;
}

static wr_log_position all_is_durable(void *context)
{
    (void)context;
    return UINT64_MAX;
}

wr_status __real_wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                                   wr_error *error);
wr_status __wrap_wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                                   wr_error *error);

wr_status __wrap_wr_backend_attach(wr_pool *pool, const wr_hooks *hooks, wr_backend **backend,
                                   wr_error *error)
{
    wr_hooks watched = *hooks;

    watched.perform = perform;
    if (getenv("LYING_LOG_HOOK") != NULL) {
        watched.durable_log = all_is_durable;
    }
    return __real_wr_backend_attach(pool, &watched, backend, error);
}
