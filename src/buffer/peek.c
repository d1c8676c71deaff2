/* Reading a page without a pin or a lock. The loads are in the order of spec/Peeking.tla. */
#include "buffer/page_table.h"
#include "buffer/rereads.h"
#include "pool/files.h"
#include "pool/guards.h"

/* The fields of a wr_peek. */
enum {
    PEEKED_BUFFER,
    PEEKED_VERSION
};

typedef struct peek_sight {
    uint64_t version;
    wr_header_word word;
    bool locked;
} peek_sight;

/* PeekVersion, PeekLock and PeekState. */
/*@
  requires sound: SOUND && is_header(header);
  assigns LOOKING;
  ensures sound: SOUND && looked{Pre, Here};
  ensures seen: header == WATCHED_HEADER ==> \result.word == page_now.word;
  ensures version_first: \result.version == ANSWER(wr_load_version) &&
      CALLED(wr_load_version, word == &OWN(header)->version && !CALLED(wr_load_lock));
  ensures then_the_lock: (\result.locked <==> lock_in(ANSWER(wr_load_lock)).exclusive) &&
      CALLED(wr_load_lock, word == &OWN(header)->content_lock && !CALLED(wr_header_load));
*/
static inline peek_sight look_for_peek(const wr_header *header)
{
    const wr_atomic64 *lock = &header->content_lock;
    peek_sight sight;

    /* Acquire: whoever raised it is then seen to hold the lock, or to have evicted the page. */
    sight.version = wr_load64_as(version, &header->version, WR_ACQUIRE);
    /* Acquire: all that its last holder changed. */
    sight.locked = wr_unpack_lock(wr_load64_as(lock, lock, WR_ACQUIRE)).exclusive;
    sight.word = wr_header_load(header);
    return sight;
}

static inline void begin_peek(const wr_backend *backend, wr_buffer buffer, uint64_t version,
                              wr_peek *peek)
{
    peek->page = wr_page_of(backend, buffer);
    peek->internal[PEEKED_BUFFER] = buffer;
    peek->internal[PEEKED_VERSION] = version;
}

/* As a pin would. If the word has changed, the next peek tries again. */
/*@
  requires sound: THE_BACKEND && SOUND && buffer < BLOCKS && HAS(seen, WR_FLAG_VALID);
  requires current: buffer == watched && local ==> seen == page_now.word;
  assigns STEPPING;
  ensures holds_nothing: SOUND && undisturbed{Pre, Here};
  ensures as_a_use: \let used = the_backend.ring != \null ? seen.flags | WR_USAGE_1 :
      ANSWER(wr_usage_raise); GIVEN(wr_header_commit, next).flags == (used & 0xFFFFF7FF);
  ensures of_a_prefetch: COUNTS_IF(ANSWER(wr_header_commit) && HAS(seen, WR_PREFETCHED),
        PREFETCHES_USED);
*/
static void count_peek_as_use(wr_backend *backend, wr_buffer buffer, wr_header_word seen)
{
    const uint32_t used =
        backend->ring != NULL ? seen.flags | WR_USAGE_1 : wr_usage_raise(seen.flags);
    const wr_header_word next = {seen.pins, used & ~WR_PREFETCHED};

    if (wr_header_commit(&backend->aio, &backend->headers[buffer], seen, next) &&
        (seen.flags & WR_PREFETCHED) != 0) {
        wr_count(backend->aio.counters, WR_COUNT_PREFETCHES_USED);
    }
}

/*@
  PEEKS;
  ensures checked: \result == WR_OK ==> BEGINS_PEEK(ANSWER(wr_table_glance));
  ensures unless_absent: CALLED(look_for_peek) && IS_READABLE(ANSWER(look_for_peek).word) &&
      TAG_IS_WANTED ==> \result == (ANSWER(look_for_peek).locked ? WR_BUSY : WR_OK);
  ensures keeps_it_hot: CALLED(count_peek_as_use) <==> \result == WR_OK;
*/
WR_HIT_PATH WR_OFF_PATH static wr_status peek_by_table(wr_backend *backend, wr_file file,
                                                       wr_block block, wr_peek *peek)
{
    const wr_status status = wr_check_file(backend, &backend->error, "peeking at a block of", file);

    peek->page = NULL;
    peek->internal[PEEKED_BUFFER] = WR_NO_BUFFER;
    if (status != WR_OK) {
        return status;
    }
    if (wr_aio_is_poisoned(&backend->aio)) {
        return wr_fail_abandoned(&backend->aio, &backend->error, "peeking");
    }
    const wr_tag tag = {block, wr_file_epoch(backend, file), file};
    const wr_buffer buffer = wr_table_glance(backend, wr_bucket_of(backend, tag), tag);

    if (buffer == WR_NO_BUFFER) {
        return WR_ABSENT;
    }
    const wr_header *header = &backend->headers[buffer];
    const peek_sight sight = look_for_peek(header);

    if (!wr_is_readable(sight.word.flags) || !wr_header_has_tag(header, tag)) {
        return WR_ABSENT;
    }
    if (sight.locked) {
        return WR_BUSY;
    }
    count_peek_as_use(backend, buffer, sight.word);
    if ((sight.word.flags & WR_USAGE_2) == 0 && (sight.word.flags & WR_PREFETCHED) == 0 &&
        backend->ring == NULL) {
        wr_note_cold_hit(backend, tag);
    }
    begin_peek(backend, buffer, sight.version, peek);
    return WR_OK;
}

/*@
  PEEKS;
  ensures checked: CALLED(peek_by_table) ? \result == ANSWER(peek_by_table) :
      \result == WR_OK && BEGINS_PEEK(ANSWER(wr_home_of)) && !ANSWER(wr_aio_is_poisoned);
  ensures keeps_it_hot: !CALLED(peek_by_table) ==> HAS(ANSWER(look_for_peek).word, WR_USAGE_3);
*/
WR_HIT_PATH wr_status wr_peek_buffer(wr_backend *backend, wr_file file, wr_block block,
                                     wr_peek *peek)
{
    if (file >= backend->max_files || wr_aio_is_poisoned(&backend->aio)) {
        return peek_by_table(backend, file, block, peek);
    }
    const wr_tag tag = {block, wr_file_epoch(backend, file), file};
    const wr_buffer home = wr_home_of(backend, file, block);
    const wr_header *header = &backend->headers[home];
    const peek_sight sight = look_for_peek(header);

    if (sight.locked || !wr_is_hot_and_readable(sight.word.flags) ||
        !wr_header_has_tag(header, tag)) {
        return peek_by_table(backend, file, block, peek);
    }
    begin_peek(backend, home, sight.version, peek);
    return WR_OK;
}

/* RecheckEpoch, RecheckState and RecheckVersion. */
/*@
  requires sound: THE_BACKEND && SOUND && \valid_read(peek) && APART(peek);
  assigns LOOKING;
  ensures only_looked: SOUND && looked{Pre, Here};
  ensures exact: \let buffer = peek->internal[PEEKED_BUFFER]; \result <==>
      buffer < BLOCKS && peek->page == (void *)FRAME_OF(buffer) &&
      ANSWER(wr_load_epoch) == ANSWER(wr_load64) && IS_READABLE(LAST_WORD) &&
      ANSWER(wr_load_version) == peek->internal[PEEKED_VERSION];
  ensures epoch_first: \result ==> CALLED(wr_load64,
        word == &the_epochs[ANSWER(wr_load_file)] && CALLED(wr_load_epoch) &&
        !CALLED(wr_header_load));
  ensures fenced: \result ==> CALLED(wr_fence, order == WR_ACQUIRE && CALLED(wr_header_load));
  ensures version_last: \result ==> CALLED(wr_load_version,
        word == &the_headers[OWN(peek)->internal[PEEKED_BUFFER]].version && CALLED(wr_fence));
*/
WR_HIT_PATH bool wr_peek_holds(const wr_backend *backend, const wr_peek *peek)
{
    const uint64_t buffer = peek->internal[PEEKED_BUFFER];

    /* It failed, or is of another pool. */
    if (buffer >= backend->blocks || peek->page != wr_page_of(backend, (wr_buffer)buffer)) {
        return false;
    }
    const wr_header *header = &backend->headers[buffer];
    const uint64_t epoch = wr_load64_as(epoch, &header->epoch, WR_RELAXED);
    const wr_file file = wr_load32_as(file, &header->file, WR_RELAXED);

    if (epoch != wr_file_epoch(backend, file) || !wr_is_readable(wr_header_load(header).flags)) {
        return false;
    }
    /* Acquire: if any byte or tag that was read is of a change, the version is that change's. */
    wr_fence(WR_ACQUIRE);
    return wr_load64_as(version, &header->version, WR_RELAXED) == peek->internal[PEEKED_VERSION];
}
