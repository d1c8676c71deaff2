/* What the library keeps in a wr_transfer's `internal` and `reserved`. */
#ifndef WR_AIO_TRANSFER_STATE_H
#define WR_AIO_TRANSFER_STATE_H

enum {
    WR_TRANSFER_STATE,
    WR_TRANSFER_ERRNO
};

/* Of a flush: see pool/flushes.h. */
enum {
    WR_TRANSFER_IDENTITY,
    WR_TRANSFER_SINCE
};

enum {
    WR_TRANSFER_UNUSED,
    WR_TRANSFER_IN_FLIGHT,
    WR_TRANSFER_RETURNED, /* with the handle's result, which may need finishing */
    WR_TRANSFER_RETRIED,  /* inline, and a flush has yet to be settled */
    WR_TRANSFER_FINAL
};

#endif
