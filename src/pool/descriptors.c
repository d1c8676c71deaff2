#include "pool/descriptors.h"

#include <errno.h>

#include "aio/blocking.h"
#include "core/patience.h"
#include "core/retry.h"
#include "pool/files.h"
#include "pool/flushes.h"
#include "pool/lost_pages.h"
#include "pool/segments.h"

#define ADMITTING "using the descriptor for"
#define DEAD_WRITER                                                                                \
    "a pool that has lost a process may still write the file: end its other processes, or "        \
    "destroy it"
#define APPENDS "it has O_APPEND, under which Linux ignores where a write is to go"

static uint64_t table_heads_size(uint32_t max_files)
{
    return ((uint64_t)max_files / 2 + 1) * 2 * sizeof(uint32_t);
}

uint64_t wr_descriptor_table_size(uint32_t max_files)
{
    return table_heads_size(max_files) +
           ((uint64_t)max_files + WR_SPARE_DESCRIPTORS) * sizeof(wr_descriptor);
}

void wr_descriptor_table_init(wr_descriptor_table *table, uint32_t max_files, void *memory)
{
    table->first = (uint32_t *)memory;
    table->entries = (wr_descriptor *)((char *)memory + table_heads_size(max_files));
}

const char *wr_alignment_fault(wr_alignment needed, uint32_t unit, uint64_t offset)
{
    if (needed.offset == 0 || needed.memory == 0) {
        return "it has O_DIRECT, which its file system does not do for this file";
    }
    if (unit % needed.offset != 0) {
        return "it has O_DIRECT, and the block size (a log's write_size) is not a multiple of its "
               "device's sector";
    }
    if (unit % needed.memory != 0 || WR_REGION_ALIGNMENT % needed.memory != 0) {
        return "it has O_DIRECT, and its device needs memory more aligned than the pool's frames";
    }
    return offset % needed.offset != 0
               ? "it has O_DIRECT, and the offset is not a multiple of its device's sector"
               : NULL;
}

/*@
  requires pool == &the_pool && nothing_staged && is_error(error);
  assigns *error;
  ensures outcomes: \result == WR_OK || \result == WR_ERR_SYSTEM ||
      (\result == WR_ERR_TIMEOUT && deadline != WR_NO_DEADLINE);
  ensures reported: \result != WR_OK ==> identity != WR_NO_IDENTITY && reports(error, \result);
  ensures exact: \result == (identity == WR_NO_IDENTITY || ANSWER(wr_os_await_dead_writers) ?
        WR_OK : 0 < deadline <= ANSWER(wr_os_now) ? WR_ERR_TIMEOUT : WR_ERR_SYSTEM);
*/
static wr_status await_takeover(const wr_pool *pool, uint64_t deadline, uint64_t identity,
                                const char *operation, wr_error *error)
{
    if (identity == WR_NO_IDENTITY || wr_os_await_dead_writers(pool->guard, identity, deadline)) {
        return WR_OK;
    }
    return wr_patience(deadline, wr_os_now()) != 0
               ? wr_fail_errno(error, WR_ERR_SYSTEM, operation, DEAD_WRITER, EBUSY)
               : wr_fail(error, WR_ERR_TIMEOUT, operation, DEAD_WRITER);
}

wr_status wr_check_descriptor(const wr_pool *pool, int fd, uint64_t offset, wr_error *error)
{
    const char *operation = "checking a descriptor";
    wr_file_facts facts;
    const int refusal = wr_os_inspect(fd, &facts);

    if (refusal != 0) {
        return wr_fail_errno(error, WR_ERR_ARGUMENT, operation, "it is not open", refusal);
    }
    const char *fault = facts.appends
                            ? APPENDS
                            : wr_alignment_fault(facts.alignment, pool->config.block_size, offset);

    return fault != NULL ? wr_fail(error, WR_ERR_ARGUMENT, operation, fault)
                         : await_takeover(pool, WR_NO_DEADLINE, facts.identity, operation, error);
}

/* One that is not open passes, since a hook may know what it means. Otherwise the IO will fail. */
/*@
  requires ready: THE_BACKEND && READY && is_call(call) && is_error(error);
  requires OUT(facts) && BASE(facts) != BASE(error);
  assigns WAITING, *facts, *error, the_backend.last_awaited;
  GOT_THROUGH(READY);
  ensures remembered:
      the_backend.last_awaited == (\result == WR_OK ? facts->identity : WR_NO_IDENTITY);
  ensures a_timeout_may_be_poison: CALLED(wr_aio_is_poisoned) <==>
      CALLED(await_takeover, \result == WR_ERR_TIMEOUT);
*/
static wr_status inspect_and_await(wr_backend *backend, const wr_call *call, int fd,
                                   wr_file_facts *facts, const char *operation, wr_error *error)
{
    (void)wr_os_inspect(fd, facts);
    if (facts->identity == backend->last_awaited) {
        return WR_OK;
    }
    wr_aio_submit_staged(&backend->aio);
    const wr_status status =
        await_takeover(backend->pool, call->deadline, facts->identity, operation, error);

    backend->last_awaited = status == WR_OK ? facts->identity : WR_NO_IDENTITY;
    if (status != WR_ERR_TIMEOUT) {
        return status;
    }
    /* Nobody will announce the end of those writes. */
    wr_raise_event(backend->aio.pool.events);
    return wr_aio_is_poisoned(&backend->aio) ? wr_fail_abandoned(&backend->aio, error, operation)
                                             : status;
}

/*@
  requires attached:
      THE_BACKEND && attached && OUT(facts) && is_error(error) && BASE(facts) != BASE(error);
  assigns *error, the_backend.last_marked;
  ensures never_appends: facts->appends <==> \result == WR_ERR_ARGUMENT;
  ensures marked: the_backend.last_marked == (\result == WR_OK && the_backend.enlisted !=
        WR_NOT_ENLISTED && facts->writable ? facts->identity : \old(the_backend.last_marked));
  ensures reported: \result <= WR_OK && (\result != WR_OK ==> reports(error, \result));
  ensures guarded_once: (CALLED(wr_os_mark_written) <==> !facts->appends && the_backend.enlisted !=
        WR_NOT_ENLISTED && facts->writable && facts->identity != \old(the_backend.last_marked)) &&
      (\result == WR_ERR_IO <==> CALLED(wr_os_mark_written, \result != 0));
*/
static wr_status prepare_for_writes(wr_backend *backend, const wr_file_facts *facts,
                                    const char *operation, wr_error *error)
{
    if (facts->appends) {
        return wr_fail(error, WR_ERR_ARGUMENT, operation, APPENDS);
    }
    if (backend->enlisted != WR_NOT_ENLISTED && facts->writable &&
        facts->identity != backend->last_marked) {
        const int refusal = wr_os_mark_written(backend->pool->guard, facts->identity);

        if (refusal != 0) {
            return wr_fail_errno(
                error, WR_ERR_IO, operation,
                "the kernel refused the lock that guards against a killed pool's writes", refusal);
        }
        backend->last_marked = facts->identity;
    }
    return WR_OK;
}

wr_status wr_admit_transfer(wr_backend *backend, const wr_call *call, wr_io_op op, int fd,
                            wr_file_facts *facts, wr_error *error)
{
    const char *operation = "starting a transfer";

    if (op == WR_OP_READ && fd == backend->last_read_fd) {
        return WR_OK;
    }
    const wr_status status = inspect_and_await(backend, call, fd, facts, operation, error);

    if (status == WR_OK && op == WR_OP_READ) {
        backend->last_read_fd = fd;
    }
    return status == WR_OK && (op == WR_OP_WRITE || op == WR_OP_DURABLE_WRITE)
               ? prepare_for_writes(backend, facts, operation, error)
               : status;
}

bool wr_take_descriptor(wr_backend *backend, wr_file file, wr_descriptor *taken)
{
    wr_descriptor_table *table = &backend->descriptors;
    const uint32_t link = table->first[file];

    if (link == 0) {
        return false;
    }
    wr_descriptor *entry = &table->entries[link - 1];

    *taken = *entry;
    table->first[file] = entry->next;
    entry->fd = -1;
    entry->next = table->first_free;
    table->first_free = link;
    return true;
}

/*@
  requires sound: THE_BACKEND && attached && descriptors_sound && file < FILES;
  assigns TABLE.first_free, the_first_descriptors[file], ALL(the_descriptors, DESCRIPTORS);
  ensures sound: descriptors_sound;
  ensures only_the_current_is_left: the_first_descriptors[file] != 0 ==>
      FRONT(file)->incarnation == ANSWER(wr_load64);
*/
static void drop_if_forgotten(wr_backend *backend, wr_file file)
{
    const wr_descriptor_table *table = &backend->descriptors;
    wr_descriptor forgotten;

    /*@
      loop invariant walks: descriptors_sound;
      loop assigns forgotten, TABLE.first_free, the_first_descriptors[file],
          ALL(the_descriptors, DESCRIPTORS);
    */
    while (table->first[file] != 0 && table->entries[table->first[file] - 1].incarnation !=
                                          wr_file_incarnation(&backend->files[file])) {
        (void)wr_take_descriptor(backend, file, &forgotten);
    }
}

/*@
  requires sound: THE_BACKEND && attached && descriptors_sound;
  assigns TABLE.first_free, ALL(the_first_descriptors, FILES), ALL(the_descriptors, DESCRIPTORS);
  ensures sound: descriptors_sound;
  ensures exact: \result <==> TABLE.used < DESCRIPTORS || TABLE.first_free != 0;
  ensures after_a_full_search: !\result ==> CALLS(drop_if_forgotten) == FILES;
*/
static bool table_has_room(wr_backend *backend)
{
    const wr_descriptor_table *table = &backend->descriptors;

    if (table->used < backend->max_files + WR_SPARE_DESCRIPTORS) {
        return true;
    }
    /*@
      loop invariant file <= FILES && descriptors_sound;
      loop invariant CALLS(drop_if_forgotten) == file;
      loop assigns file, TABLE.first_free, ALL(the_first_descriptors, FILES),
          ALL(the_descriptors, DESCRIPTORS);
      loop variant FILES - file;
    */
    for (wr_file file = 0; table->first_free == 0 && file < backend->max_files; file++) {
        drop_if_forgotten(backend, file);
    }
    return table->first_free != 0;
}

static wr_descriptor *front_descriptor(const wr_backend *backend, wr_file file)
{
    return &backend->descriptors.entries[backend->descriptors.first[file] - 1];
}

/* False if it is not in the table. A scan stays with one of a file's many segments. */
/*@
  requires sound: THE_BACKEND && attached && descriptors_sound && file < FILES;
  assigns TABLE.first_free, the_first_descriptors[file], ALL(the_descriptors, DESCRIPTORS);
  ensures sound: descriptors_sound;
  ensures in_front: \result ==> the_first_descriptors[file] != 0 && FRONT(file)->fd == fd;
*/
static bool bring_to_front(wr_backend *backend, wr_file file, int fd)
{
    wr_descriptor_table *table = &backend->descriptors;
    uint32_t *first = &table->first[file];
    uint32_t *link = first;

    drop_if_forgotten(backend, file);
    /*@
      loop invariant walks: link == first || \exists integer n;
          0 <= n < DESCRIPTORS && link == &the_descriptors[n].next;
      loop assigns link;
    */
    while (*link != 0 && table->entries[*link - 1].fd != fd) {
        link = &table->entries[*link - 1].next;
    }
    const uint32_t found = *link;

    if (found != 0 && link != first) {
        *link = table->entries[found - 1].next;
        table->entries[found - 1].next = *first;
        *first = found;
    }
    return found != 0;
}

/*@
  requires ready:
      THE_BACKEND && READY && descriptors_sound && file < FILES && is_call(call) && is_error(error);
  assigns WAITING, LISTING_DESCRIPTORS, *error, the_backend.last_awaited;
  GOT_THROUGH(READY && descriptors_sound);
  ensures in_front: \result == WR_OK ==>
      the_first_descriptors[file] != 0 && \let entry = FRONT(file); entry->fd == fd &&
      entry->file == file && entry->incarnation == the_backend.asked_incarnation &&
      entry->segment == \null && !entry->marked && !entry->written && !entry->inherits;
*/
static wr_status add_in_front(wr_backend *backend, const wr_call *call, wr_file file, int fd,
                              wr_error *error)
{
    wr_descriptor_table *table = &backend->descriptors;
    wr_descriptor fresh = {
        wr_no_facts(), backend->asked_incarnation, NULL, fd, file, 0, false, false, false};

    if (!table_has_room(backend)) {
        return wr_fail_errno(error, WR_ERR_LOCATE, ADMITTING,
                             "the backend has too many that it has not released", EMFILE);
    }
    const wr_status status = inspect_and_await(backend, call, fd, &fresh.facts, ADMITTING, error);

    if (status == WR_OK) {
        fresh.next = table->first[file];
        table->first[file] = table->first_free != 0 ? table->first_free : ++table->used;
        table->first_free = front_descriptor(backend, file)->next;
        *front_descriptor(backend, file) = fresh;
    }
    return status;
}

/* After a lost write, the file may give an older page than the pool once wrote there. */
/*@
  requires ready:
      THE_BACKEND && READY && TABLES && is_descriptor(entry) && is_call(call) && is_error(error);
  assigns FLUSHES, WAKING, handle_now, entry->segment, entry->inherits, ALL(the_segments, SEGMENTS),
      the_aio.losses_known, *error;
  GOT_THROUGH(READY && TABLES);
  ensures inherited: \result == WR_OK && entry->facts.writable ==>
      entry->inherits && entry->segment != \null;
  ensures a_new_loss_is_dropped: CALLED(wr_drop_lost_pages_of) <==>
      CALLED(wr_known_loss, \result && *loss != 0) && FIRST_ANSWER(wr_failed_sync) == 0;
  ensures and_then_noted: CALLED(wr_note_failed_sync) <==> CALLED(wr_drop_lost_pages_of, \result);
  ensures unless_a_write_was_lost: \result == WR_OK <==> ANSWER(wr_known_loss) &&
      !CALLED(wr_drop_lost_pages_of, !\result) && !is_loss(ANSWER(wr_failed_sync));
  ensures inherited_once: CALLED(wr_note_segment_inherited) <==>
      \result == WR_OK && entry->facts.writable && !\old(entry->inherits);
*/
static wr_status admit_for_reading(wr_backend *backend, const wr_call *call, wr_descriptor *entry,
                                   wr_block block, wr_error *error)
{
    wr_file_state *state = &backend->files[entry->file];
    const uint64_t losses = wr_losses_so_far(backend->pool);
    int loss;

    if (!wr_known_loss(backend, call, entry->facts.identity,
                       wr_load64(&state->losses_before, WR_RELAXED), &loss)) {
        return wr_fail_abandoned(&backend->aio, error, "reading");
    }
    if (loss != 0 && wr_failed_sync(state) == 0) {
        if (!wr_drop_lost_pages_of(backend, call, entry->facts.identity, entry->fd)) {
            return wr_fail_abandoned(&backend->aio, error, "reading");
        }
        wr_note_failed_sync(backend, entry->file, entry->incarnation, loss);
    }
    if (wr_judge_attempt(true, true, wr_failed_sync(state)) == WR_ATTEMPT_LOSS) {
        return wr_report_failed_sync(state, entry->file, "reading", error);
    }
    if (entry->facts.writable) {
        wr_segment *segment = wr_segment_of(backend, entry->file, entry, block);

        if (!entry->inherits) {
            entry->inherits = true;
            wr_note_segment_inherited(backend, entry->file, segment);
        }
    }
    backend->aio.losses_known = (uint16_t)losses;
    return WR_OK;
}

/* Since it was first read, its flags may have changed, or the file's writer may have died. */
/*@
  requires ready:
      THE_BACKEND && READY && TABLES && is_descriptor(entry) && is_call(call) && is_error(error);
  assigns WAITING, entry->segment, entry->inherits, entry->facts, the_backend.last_awaited,
      the_backend.last_marked, *error;
  GOT_THROUGH(READY && TABLES);
  ensures fit: \result == WR_OK ==>
      !entry->facts.appends && the_backend.last_awaited == entry->facts.identity;
  ensures same_file: entry->segment == (entry->facts.identity == \old(entry->facts.identity) ?
        \old(entry->segment) : (wr_segment *)\null);
  ensures same_inheritance: CALLED(prepare_for_writes) ==>
      (entry->inherits <==> \old(entry->inherits) && entry->segment != \null);
*/
static wr_status prepare_first_write(wr_backend *backend, const wr_call *call, wr_descriptor *entry,
                                     wr_error *error)
{
    wr_file_facts facts;

    backend->last_awaited = WR_NO_IDENTITY;
    const wr_status status = inspect_and_await(backend, call, entry->fd, &facts, ADMITTING, error);

    if (status != WR_OK) {
        return status;
    }
    entry->segment = facts.identity == entry->facts.identity ? entry->segment : NULL;
    entry->inherits &= entry->segment != NULL;
    entry->facts = facts;
    return prepare_for_writes(backend, &facts, ADMITTING, error);
}

/*@
  requires ready:
      THE_BACKEND && READY && TABLES && is_descriptor(entry) && is_call(call) && is_error(error);
  assigns WAITING, entry->segment, entry->inherits, entry->facts, entry->marked, entry->written,
      the_backend.last_awaited, the_backend.last_marked, *error;
  GOT_THROUGH(READY && TABLES);
  ensures marked: (entry->marked <==> \result == WR_OK) &&
      (entry->written <==> \old(entry->written) || (\result == WR_OK && op != WR_OP_DURABLE_WRITE));
*/
static wr_status admit_for_writing(wr_backend *backend, const wr_call *call, wr_descriptor *entry,
                                   wr_io_op op, wr_error *error)
{
    const wr_status status =
        entry->marked ? WR_OK : prepare_first_write(backend, call, entry, error);

    entry->marked = status == WR_OK;
    entry->written |= status == WR_OK && op != WR_OP_DURABLE_WRITE;
    return status;
}

wr_write_place wr_place_write(wr_backend *backend, wr_file file, wr_block block, int fd)
{
    wr_descriptor *entry =
        fd >= 0 && bring_to_front(backend, file, fd) ? front_descriptor(backend, file) : NULL;
    const wr_file its_file = entry != NULL ? entry->file : file;
    const wr_write_place place = {
        wr_segment_number(backend, its_file, wr_segment_of(backend, its_file, entry, block)),
        entry != NULL && entry->facts.syncs ? entry->facts.identity : WR_NO_IDENTITY};

    return place;
}

wr_status wr_admit_descriptor(wr_backend *backend, const wr_call *call, wr_io_op op, wr_file file,
                              wr_block block, int fd, wr_file_facts *facts, wr_error *error)
{
    wr_status status =
        bring_to_front(backend, file, fd) ? WR_OK : add_in_front(backend, call, file, fd, error);

    if (status == WR_OK) {
        wr_descriptor *entry = front_descriptor(backend, file);

        status = op == WR_OP_READ ? admit_for_reading(backend, call, entry, block, error)
                                  : admit_for_writing(backend, call, entry, op, error);
        backend->aio.cached_fd = entry->facts.cached ? fd : WR_NO_FD;
        if (facts != NULL) {
            *facts = entry->facts;
        }
    }
    return status == WR_OK ? WR_OK : wr_blame(error, file, block, status);
}
