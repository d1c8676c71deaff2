/* A backend's table of descriptors, and what the kernel says of each. */
#ifndef WR_PROOFS_DESCRIPTORS_H
#define WR_PROOFS_DESCRIPTORS_H

#include "environment.h"
#include "pool/descriptors.h"

enum {
    DESCRIPTORS = FILES + WR_SPARE_DESCRIPTORS
};

extern wr_descriptor descriptor_entries[DESCRIPTORS];
extern uint32_t first_descriptors[FILES];

/* The identities, of which there are 8, for which these have been done. */
extern set writers_awaited;
extern set marked_written;

void any_descriptor_table(void);

/* Each entry is unused, free, or in its file's list, and its flags say only what has been done. */
bool descriptor_table_is_sound(void);

#endif
