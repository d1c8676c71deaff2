/* Transfers: on a file that every backend has open, and on those that checkpoints sync. */
#include <errno.h>
#include <string.h>

#include "host.h"

static sim_inode inode_of_transfer(const sim_host *host)
{
    return sim_description_of(host->actor, host->transfer.fd)->inode;
}

/* The bytes lie beyond the file's blocks. They are unaligned, so O_DIRECT could not write them. */
static int choose_descriptor(sim_host *host, wr_io_op op)
{
    const bool may_borrow = op == WR_OP_SYNC || (op == WR_OP_DURABLE_WRITE && !sim_has(SIM_DIRECT));

    if (!may_borrow || !sim_has(SIM_WRITES) || sim.options.small || sim_one_in(&host->random, 2)) {
        return SIM_SCRATCH_FD;
    }
    const sim_wish wish = sim_any_wish(host);

    sim_borrow_descriptor(host->actor, wish.file, wish.block);
    return SIM_BORROWED_FD;
}

static void start_transfer(sim_host *host)
{
    const wr_io_op op = (wr_io_op)sim_below(&host->random, WR_OP_SYNC + 1);
    wr_transfer *transfer = &host->transfer;
    wr_status status = WR_OK;

    *transfer = (wr_transfer){.op = op, .fd = choose_descriptor(host, op), .memory = host->memory};
    sim_scratch *scratch = sim_scratch_of(host->actor, transfer->fd);

    transfer->offset = sim_scratch_offset(host->actor, transfer->fd);
    transfer->length = sim_between(&host->random, 1, SIM_SCRATCH_BYTES);
    for (uint32_t i = 0; i < transfer->length; i++) {
        host->memory[i] = (char)(i / 3);
        scratch->bytes[i] = (char)~(i / 3);
    }
    scratch->last_errno = 0;
    for (uint32_t page = 0; page < SIM_INODE_PAGES; page++) {
        host->before_sync[page] = sim_page_in_cache(SIM_SCRATCH_INODE, page);
    }
    SIM_CALL(host, SIM_SLEEPS_FOR_HANDLE, status =, wr_start_transfer, host->backend, transfer);
    if (!sim_gave_up(host, status)) {
        sim_expect(status, WR_OK, "wr_start_transfer");
        sim_post_ref(transfer->ref);
        host->transferring = true;
    }
}

/* Whether or not the library allows it, the wait must still hear of the first one's failure. */
static void start_again(sim_host *host)
{
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_NEVER_SLEEPS, (void), wr_reap, host->backend);
    SIM_CALL(host, SIM_SLEEPS_FOR_HANDLE, status =, wr_start_transfer, host->backend,
             &host->transfer);
    if (status != WR_ERR_STATE && !sim_gave_up(host, status)) {
        sim_expect(status, WR_OK, "wr_start_transfer, again,");
    }
}

/* The pool's own blocks are left to its checkpoints. */
static void check_on_disk(const sim_host *host)
{
    const wr_transfer *transfer = &host->transfer;
    const sim_inode inode = inode_of_transfer(host);
    const uint32_t own = sim_scratch_page(host->actor, transfer->fd);

    if (transfer->op == WR_OP_DURABLE_WRITE) {
        SIM_REQUIRE(sim_page_on_disk(inode, own) ==
                        sim_scratch_of(host->actor, transfer->fd)->writes,
                    SIM_NOT_DURABLE, "a durable write is called good, and is not on the disk");
    } else if (transfer->op == WR_OP_SYNC && inode == SIM_SCRATCH_INODE) {
        for (uint32_t page = 0; page < SIM_INODE_PAGES; page++) {
            SIM_REQUIRE(sim_page_on_disk(inode, page) >= host->before_sync[page], SIM_NOT_DURABLE,
                        "a sync is called good, and an earlier write is not on the disk");
        }
    }
}

static void finish_transfer(sim_host *host)
{
    wr_transfer *transfer = &host->transfer;
    const sim_scratch *scratch = sim_scratch_of(host->actor, transfer->fd);
    const bool flushes = transfer->op > WR_OP_WRITE;
    wr_status status = WR_OK;

    SIM_CALL(host, SIM_MAY_SLEEP, status =, wr_wait_transfer, host->backend, transfer);
    if (sim_gave_up(host, status)) {
        return;
    }
    host->transferring = false;
    if (status != WR_OK) {
        sim_expect(status, transfer->op == WR_OP_SYNC ? WR_ERR_SYNC : WR_ERR_IO, "a transfer");
        SIM_REQUIRE(wr_last_error(host->backend)->system_error == scratch->last_errno ||
                        (flushes && sim_flush_has_failed(inode_of_transfer(host))),
                    SIM_WRONG_ERROR, "a transfer fails without cause");
        return;
    }
    SIM_REQUIRE(!flushes || scratch->last_errno == 0 || scratch->last_errno == EAGAIN,
                SIM_UNREPORTED_SYNC, "a sync or a durable write has failed, and is called good");
    SIM_REQUIRE(transfer->op == WR_OP_SYNC ||
                    (transfer->done == transfer->length &&
                     memcmp(host->memory, scratch->bytes, transfer->length) == 0),
                SIM_WRONG_ANSWER, "a transfer has not moved its bytes");
    check_on_disk(host);
}

void sim_move_transfer(sim_host *host)
{
    /* Poison may have left its memory to the kernel. */
    if (sim.poisoned) {
        return;
    }
    if (!host->transferring) {
        start_transfer(host);
    } else if (host->transfer.op == WR_OP_SYNC && sim_one_in(&host->random, 3)) {
        start_again(host);
    } else {
        finish_transfer(host);
    }
}
