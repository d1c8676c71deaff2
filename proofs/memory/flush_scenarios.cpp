/* Scenarios of the registry of flushes. The kernel reports a lost write to the first sync alone. */
#include <errno.h>

#include "host.hpp"

namespace
{

wr_transfer syncs[MOST_HOSTS];

void start_sync(wr_backend *&backend, int fd)
{
    wr_transfer &sync = syncs[host_of(backend)];

    sync = {WR_OP_SYNC, fd};
    REQUIRE(wr_start_transfer(backend, &sync) == WR_OK, "a sync starts");
}

void require_failure(wr_backend *&backend)
{
    REQUIRE(wr_wait_transfer(backend, &syncs[host_of(backend)]) == WR_ERR_SYNC &&
                backend->error.system_error == EIO,
            "no sync of a file that has lost a write succeeds");
}

/* ---- flush-loss, flush-ring: either host's sync may be the one that is told ---- */

void sync_lost_file(wr_backend *&backend)
{
    start_sync(backend, 0);
    require_failure(backend);
}

/* ---- flush-reuse: host 0's one handle has met the loss, and nobody has looked ---- */

void meet_loss()
{
    start_sync(backends[0], 0);
}

/* Its next flush is of a sound file, and overwrites the handle's error. */
void sync_other_file(wr_backend *&backend)
{
    wr_transfer sync = {WR_OP_SYNC, 1};

    REQUIRE(wr_start_transfer(backend, &sync) == WR_OK && wr_wait_transfer(backend, &sync) == WR_OK,
            "another file's loss fails no sync");
}

} // namespace

/* clang-format off */
const scenario flush_scenarios[] = {
    /* name, buffers, slots, depth, kernel, prepare, hosts, conclude */
    {"flush-loss",  1, 2, 1, INLINE_LOSES, nullptr, {sync_lost_file, sync_lost_file}, nullptr},
    {"flush-ring",  1, 2, 1, RING_LOSES, nullptr, {sync_lost_file, sync_lost_file}, nullptr},
    {"flush-reuse", 1, 2, 1, INLINE_LOSES, meet_loss, {sync_other_file, sync_lost_file}, nullptr},
    {},
};
/* clang-format on */
