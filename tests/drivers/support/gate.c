#include "gate.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

test_gate *gate;
void (*gate_on_io)(const wr_io *io);
static wr_hooks disk_hooks;

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    return file < RIG_FILES && GET(gate->unlocatable[file]) != 0
               ? EACCES
               : disk_hooks.locate(context, file, block, extent);
}

static bool touches_full_block(const wr_io *io, wr_file file)
{
    for (wr_block block = io->offset / BLOCK; block * BLOCK < io->offset + io->length; block++) {
        if (block < FILE_BLOCKS && GET(gate->full[file][block]) != 0) {
            return true;
        }
    }
    return false;
}

static int64_t perform(void *context, const wr_io *io)
{
    wr_file file = 0;
    while (file < RIG_FILES && (rig.files[file].seed == 0 || rig.files[file].fd != io->fd)) {
        file++;
    }
    CHECK(file < RIG_FILES); /* or the pool has used a descriptor that the host has closed */
    if (gate_on_io != NULL) {
        gate_on_io(io);
    }
    if ((GET(gate->closed[file]) & (1U << io->op)) != 0) {
        atomic_fetch_add(&gate->waiting, 1);
        NAP_UNTIL((atomic_load(&gate->closed[file]) & (1U << io->op)) == 0);
        atomic_fetch_sub(&gate->waiting, 1);
    }
    return io->op == WR_OP_WRITE && touches_full_block(io, file) ? -ENOSPC
                                                                 : disk_hooks.perform(context, io);
}

shared_word *new_shared_words(size_t count)
{
    void *words = mmap(NULL, count * sizeof(shared_word), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(words != MAP_FAILED);
    return words;
}

void gated_rig_open(wr_pool_config config)
{
    gate = (test_gate *)new_shared_words(sizeof *gate / sizeof(shared_word));
    gate_on_io = NULL;
    disk_install();
    SET(disk->pretend_to_sync, 1);
    disk_hooks = rig_hooks;
    rig_hooks.locate = locate;
    rig_hooks.perform = perform;
    rig_open(config);
    add_file(0);
    add_file(1);
}

void gate_close(wr_file file, wr_io_op op)
{
    atomic_fetch_or(&gate->closed[file], 1U << op);
}

void gate_open(wr_file file)
{
    atomic_store(&gate->closed[file], 0);
}

wr_buffer pin_valid(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;
    OK(wr_read_buffer(backend, 0, block, &buffer));
    return buffer;
}

wr_buffer pin_locked(wr_backend *backend, wr_block block, uint32_t mode)
{
    const wr_buffer buffer = pin_valid(backend, block);
    OK(wr_lock_buffer(backend, buffer, mode));
    return buffer;
}

void await_reservation(wr_block block)
{
    wr_backend *reader = rig_attach();
    const wr_buffer buffer = pin_valid(reader, block);
    wr_status status = WR_OK;
    while ((status = wr_lock_buffer(reader, buffer, WR_LOCK_SHARED | WR_LOCK_TRY)) == WR_OK) {
        OK(wr_unlock_buffer(reader, buffer));
        nap();
    }
    EQUAL(status, WR_BUSY);
    OK(wr_unpin_buffer(reader, buffer));
    OK(wr_backend_detach(reader));
}

uint64_t allow_milliseconds(wr_backend *backend, uint64_t milliseconds)
{
    const uint64_t deadline = monotonic_time() + (milliseconds * 1000000);
    wr_set_deadline(backend, deadline);
    return deadline;
}

char process_state(pid_t process)
{
    char text[128] = {0};
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    const int fd = open(path, O_RDONLY);
    CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    const char *name_end = strrchr(text, ')');
    CHECK(name_end != NULL);
    return name_end[2];
}

void process_stop(pid_t process)
{
    /* Again each time, in case another thread has let it go on. */
    while (strchr("TZ", process_state(process)) == NULL) {
        EQUAL(kill(process, SIGSTOP), 0);
        (void)usleep(50);
    }
}
