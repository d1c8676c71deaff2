/*
 * What a descriptor must pass before IO goes through it, and each backend's table of those that
 * have. In this file `error` may be NULL.
 */
#ifndef WR_POOL_DESCRIPTORS_H
#define WR_POOL_DESCRIPTORS_H

#include "pool/backend.h"

/* Room in a table beyond one for each file. */
#ifndef WR_SPARE_DESCRIPTORS
#define WR_SPARE_DESCRIPTORS 65536U
#endif

/* The zeroed memory that a zeroed table needs. It is a multiple of 8. */
uint64_t wr_descriptor_table_size(uint32_t max_files);
void wr_descriptor_table_init(wr_descriptor_table *table, uint32_t max_files, void *memory);

/*
 * For the locate hook's answer about `block`. The first time it may block, for a killed pool's
 * writes. `facts` may be NULL.
 */
/*@
  requires ready:
      THE_BACKEND && READY && TABLES && file < FILES && is_call(call) && is_error(error);
  requires facts == \null || (OUT(facts) && BASE(facts) != BASE(error));
  assigns WAITING, ADMITTED, *facts, *error;
  GOT_THROUGH(READY && TABLES);
  ensures admitted: \result == WR_OK ==>
      the_first_descriptors[file] != 0 && FRONT(file)->fd == fd && (op != WR_OP_READ ==>
        FRONT(file)->marked && (op != WR_OP_DURABLE_WRITE ==> FRONT(file)->written));
  ensures cached: \result == WR_OK ==> the_aio.cached_fd == (FRONT(file)->facts.cached ? fd : -1);
  ensures blamed: \result != WR_OK ==> blames(error, file, block);
*/
wr_status wr_admit_descriptor(wr_backend *backend, const wr_call *call, wr_io_op op, wr_file file,
                              wr_block block, int fd, wr_file_facts *facts, wr_error *error);

/* The same for a transfer, whose descriptor may be another file's each time. */
wr_status wr_admit_transfer(wr_backend *backend, const wr_call *call, wr_io_op op, int fd,
                            wr_file_facts *facts, wr_error *error);

typedef struct wr_write_place {
    uint32_t segment; /* for wr_note_segment_written */
    uint64_t syncing; /* its identity if every write through it is a flush, or WR_NO_IDENTITY */
} wr_write_place;

/* For a write of that block through a descriptor that has been admitted, or -1 if none is known. */
/*@
  requires sound: THE_BACKEND && attached && TABLES && file < FILES;
  assigns PLACING;
  ensures sound: TABLES && \result.segment <= SEGMENTS;
  ensures unknown: fd < 0 ==> \result.segment == 0 && \result.syncing == WR_NO_IDENTITY;
  ensures its_segment: \result.segment != 0 ==>
      FRONT(file)->segment == &the_segments[\result.segment - 1];
  ensures syncing: \result.syncing != WR_NO_IDENTITY ==> FRONT(file)->fd == fd &&
      FRONT(file)->facts.syncs && FRONT(file)->facts.identity == \result.syncing;
  ensures if_it_syncs: \result.syncing == (fd >= 0 && ANSWER(bring_to_front) &&
        FRONT(file)->facts.syncs ? FRONT(file)->facts.identity : WR_NO_IDENTITY);
*/
wr_write_place wr_place_write(wr_backend *backend, wr_file file, wr_block block, int fd);

/* Takes one of the file's out of the table. False if there is none. */
/*@
  requires sound: THE_BACKEND && attached && descriptors_sound && file < FILES && OUT(taken);
  assigns *taken, TABLE.first_free, the_first_descriptors[file], ALL(the_descriptors, DESCRIPTORS);
  ensures sound: descriptors_sound && (\result <==> \old(the_first_descriptors[file]) != 0);
  ensures the_front_one: \result ==>
      taken->fd == \old(FRONT(file)->fd) && the_first_descriptors[file] == \old(FRONT(file)->next);
  ensures freed: \result ==> TABLE.first_free == \old(the_first_descriptors[file]) &&
      \let entry = \old(FRONT(file)); entry->fd == -1 && entry->next == \old(TABLE.first_free);
*/
bool wr_take_descriptor(wr_backend *backend, wr_file file, wr_descriptor *taken);

/* Why direct IO on `unit` bytes at a time from `offset` cannot work, or NULL. */
/*@
  assigns \nothing;
  ensures exact: \result == \null <==> needed.offset != 0 && needed.memory != 0 &&
      unit % needed.offset == 0 && unit % needed.memory == 0 &&
      WR_REGION_ALIGNMENT % needed.memory == 0 && offset % needed.offset == 0;
*/
const char *wr_alignment_fault(wr_alignment needed, uint32_t unit, uint64_t offset);

#endif
