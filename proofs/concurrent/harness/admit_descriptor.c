/* Admitting a descriptor, with any table, and any file forgotten meanwhile. */
#include "../environment/contracts.h"
#include "../environment/descriptors.h"

static void check_admitted(wr_io_op op, wr_file file, int fd)
{
    const wr_descriptor entry = descriptor_entries[first_descriptors[file] - 1];

    CHECK(entry.fd == fd, "a descriptor that is admitted heads its file's list");
    if (op == WR_OP_READ) {
        CHECK(!entry.facts.writable || entry.inherits, "a descriptor's use is on record");
        CHECK(backend.aio.losses_known == (uint16_t)shared.losses,
              "a read knows the losses that its file was checked against");
        PROBE("a descriptor is admitted for reading");
    } else {
        CHECK(entry.marked && entry.written, "a descriptor's use is on record");
        PROBE("a descriptor is admitted for writing");
    }
}

int main(void)
{
    const wr_io_op op = nondet_bool() ? WR_OP_READ : WR_OP_WRITE;
    const wr_file file = any_up_to(FILES - 1);
    const int fd = nondet_byte();
    const bool looks_up = nondet_bool();

    enter(looks_up ? ENTERS_FLUSH : ADMITS);
    any_descriptor_table();
    shared.losses = nondet_word();
    if (looks_up) {
        (void)wr_place_write(&backend, file, nondet_byte(), fd);
        CHECK(descriptor_table_is_sound(), "the table of descriptors stays sound");
        leave(ENTERS_FLUSH);
        return 0;
    }
    const wr_status status = wr_admit_descriptor(&backend, own_call(), op, file, nondet_byte(), fd,
                                                 NULL, nondet_bool() ? &backend.error : NULL);

    CHECK(descriptor_table_is_sound(), "the table of descriptors stays sound");
    if (status == WR_OK) {
        check_admitted(op, file, fd);
    } else {
        CHECK(is_admission_error(status) || (patience_has_ended() && reports_abandonment(status)),
              "a descriptor is refused with an error of its own, or when patience ends");
    }
    leave(ADMITS);
}
