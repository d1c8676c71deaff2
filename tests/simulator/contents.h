/* What the files hold. Each change is a new version, in which every byte may differ. */
#ifndef SIM_CONTENTS_H
#define SIM_CONTENTS_H

#include "world.h"

/* The version of a page of zeros. */
#define SIM_HOLE UINT32_MAX

void sim_contents_reset(sim_random *random);
void sim_make_page(uint64_t *words, wr_file file, wr_block block, uint32_t version);

uint32_t sim_file_version(wr_file file);
/* A file never shrinks. */
uint64_t sim_file_size(wr_file file, uint32_t version);

/* Copies from what the kernel has, for a read asked for at that step. It lies within one block. */
void sim_copy_contents(void *to, wr_file file, uint64_t position, uint32_t bytes, uint64_t asked);

/* A read that raced with a change may mix versions, but none from before `oldest`. */
void sim_check_contents(const void *page, uint32_t length, wr_file file, wr_block block,
                        uint32_t oldest);

#endif
