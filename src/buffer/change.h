/* What replay needs of changing pages, beyond the public calls. */
#ifndef WR_BUFFER_CHANGE_H
#define WR_BUFFER_CHANGE_H

#include "buffer/header.h"

/*
 * As wr_new_buffer, but the old page comes back at the unlock unless the host has marked the new.
 */
wr_status wr_offer_new_buffer(wr_backend *backend, wr_file file, wr_block block, wr_buffer *buffer);

#endif
