/* Scenarios in which IO is completed by a thread other than its issuer's. */
#include "host.hpp"

namespace
{

/* ---- transfer: host 0 has a read of block 3 into its own memory in flight ---- */

constexpr uint32_t TRANSFERRED_BLOCK = 3;

wr_transfer transfer;

void start_transfer()
{
    transfer = {WR_OP_READ, 0, &checked().transferred, uint64_t{TRANSFERRED_BLOCK} * BLOCK_SIZE,
                BLOCK_SIZE};
    checked().transferred.block = 0;
    REQUIRE(wr_start_transfer(backends[0], &transfer) == WR_OK, "a transfer starts");
    first_ref = transfer.ref;
}

void check_transferred()
{
    REQUIRE(checked().transferred.block == TRANSFERRED_BLOCK, "a transfer's memory is filled");
}

void wait_for_transfer(wr_backend *&backend)
{
    REQUIRE(wr_wait_transfer(backend, &transfer) == WR_OK && transfer.done == BLOCK_SIZE,
            "a transfer's result reaches its owner");
    check_transferred();
}

void wait_on_transfer(wr_backend *&backend)
{
    wait_on(backend, first_ref);
    check_transferred();
}

/* ---- worker, host-method: the issuer's private memory is checked too, and then freed ---- */

/* The first read is waited for, and the second left to the detach. */
void read_two_and_detach(wr_backend *&backend)
{
    if (backend == nullptr) {
        attach(backend);
    }
    start_read(backend, reads[0], 0, 1);
    start_read(backend, reads[1], 2, 1);
    unpin(backend, reads[1].buffers[0]);
    finish_read(backend, reads[0]);
    detach(backend);
}

} // namespace

/* clang-format off */
const scenario method_scenarios[] = {
    /* name, buffers, slots, depth, kernel, prepare, hosts, conclude */
    {"transfer",    1, 2, 1, RING, start_transfer, {wait_for_transfer, wait_on_transfer}, nullptr},
    {"worker",      2, 1, 2, WORKERS, nullptr, {read_two_and_detach}, nullptr},
    {"host-method", 2, 1, 2, HOSTS_OWN, nullptr, {read_two_and_detach}, nullptr},
    {},
};
/* clang-format on */
