/* What the library keeps in a wr_transfer's `internal`. */
#ifndef WR_AIO_TRANSFER_STATE_H
#define WR_AIO_TRANSFER_STATE_H

enum {
    WR_TRANSFER_STATE,
    WR_TRANSFER_ERRNO
};

enum {
    WR_TRANSFER_UNUSED,
    WR_TRANSFER_IN_FLIGHT,
    WR_TRANSFER_RETURNED, /* with the handle's result, which may need finishing */
    WR_TRANSFER_FINAL
};

#endif
