/* One backend's part of a copy: a read stream into a bulk-write ring. */
#ifndef WAITREF_CLI_COPIER_H
#define WAITREF_CLI_COPIER_H

#include "destination.h"

typedef struct {
    const data_file *files;
    const destination *to;
    uint32_t ring_frames; /* in each of a backend's two rings */
    size_t ring_size;
    size_t stream_size;
    size_t memory_size; /* for one backend */
    char *memory;
} copier_plan;

/* Gets all the backends' memory, which the caller frees. Complains and returns false if it cannot.
 */
bool copier_plan_make(copier_plan *plan, const data_file *files, const destination *to,
                      const wr_pool *pool);

/* Leaves blocks first..end-1 of the output dirty or written, or fails the team. */
void copier_run(const copier_plan *plan, team_pass *pass, wr_block first, wr_block end);

#endif
