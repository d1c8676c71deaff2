/* Clauses that several contracts share. They use the names of their functions' parameters. */
/* clang-format off */

/* ---- Errors ---- */

#define FAILS_ALOUD \
    (\result <= WR_OK && (\result != WR_OK ==> reports(&the_backend.error, \result)))
/* A call that may have had to wait, and says in *error why it failed. */
#define GOT_THROUGH(invariant) \
    ensures in_order: \
        invariant && undisturbed{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count); \
    ensures reported: \result <= WR_OK && (\result != WR_OK ==> reports(error, \result))

/* ---- Locks ---- */

/* It has taken that leaf lock if `taken`, and no other. */
#define LOCKS_LEAF(leaf, taken) \
    ((leaf) == watched_leaf && (taken) && !local ? leaf_held : leaf_held == \at(leaf_held, Pre))
#define UNLOCKS_LEAF(leaf) ((leaf) == watched_leaf ? !leaf_held : leaf_held == \at(leaf_held, Pre))
#define LOCKED_AS(how) \
    (((how) & WR_TAKE_ALONE) != 0 ? HOLDS_BUT(Pre, owns, (_Bool)1) : \
          HOLDS_BUT(Pre, shares, (_Bool)1))
#define UNLOCKED (page_held == WITH(WITH(\at(page_held, Pre), shares, (_Bool)0), owns, (_Bool)0))
/* The terms on which a lock is taken, whether by its word or by its page. */
#define TAKES_LOCK(is_watched) \
    requires locks_do_not_nest: (is_watched) ==> unlocked; \
    requires only_sharers_pass: (how & WR_TAKE_PASSING) != 0 ==> (how & WR_TAKE_ALONE) == 0; \
    assigns WAITING; \
    ensures ready: \
        READY && frozen{Pre, Here} && the_aio.staged_count <= \old(the_aio.staged_count); \
    ensures locked: (is_watched) && \result == WR_STEP_DONE ? LOCKED_AS(how) : HOLDS_AS(Pre); \
    ensures outcomes: \result \in {WR_STEP_DONE, WR_STEP_REFUSED, WR_STEP_ABANDONED}; \
    ensures with_reason: (is_watched) && \result != WR_STEP_DONE ==> ((how & WR_TAKE_WAIT) != 0 ? \
          \result == WR_STEP_ABANDONED && may_give_up(call) : \result == WR_STEP_REFUSED)
#define LOCKS_PAGE \
    requires ready: THE_BACKEND && READY && is_call(call) && buffer < BLOCKS; \
    requires no_wait_with_a_claim: (how & WR_TAKE_WAIT) != 0 ==> !page_held.claimed
#define WITH_MODE(bit) ((mode & WR_LOCK_##bit) != 0)
#define STILL_IF_EXCLUSIVE \
    (buffer == watched && WITH_MODE(EXCLUSIVE) && \old(is_pinned && FLAG(VALID)) ==> \
          !FLAG(IN_PROGRESS))
#define LOCKS_FOR_HOST \
    assigns WAITING, HOLDS, the_backend.lock_count, the_backend.error; \
    ensures at_rest: AT_REST && (\result < WR_OK ==> reports(&the_backend.error, \result)); \
    ensures locked: ONLY_ON(buffer, \result != WR_OK ? HOLDS_AS(Pre) : \
          \old(unlocked) && (WITH_MODE(EXCLUSIVE) ? HOLDS_BUT(Pre, owns, (_Bool)1) : \
            HOLDS_BUT(Pre, shares, (_Bool)1))); \
    ensures under_no_io: \result == WR_OK ==> STILL_IF_EXCLUSIVE; \
    ensures listed: \
        the_backend.lock_count == \old(the_backend.lock_count) + (\result == WR_OK ? 1 : 0); \
    ensures last: \result == WR_OK ==> \let held = &the_locks[the_backend.lock_count - 1]; \
        held->buffer == buffer && (held->exclusive <==> WITH_MODE(EXCLUSIVE)) && \
        held->change == WR_CHANGE_NONE && held->record_end == 0 && held->copy == 0 && !held->split

/* ---- Claims ---- */

#define WITH_FLAG(flag) ((flags & WR_IO_##flag) != 0)
#define SAW_WORK (WITH_FLAG(OUTPUT) ? SAW(DIRTY) : !SAW(VALID))
#define SAW_AN_IO (SAW(IN_PROGRESS) && SAW(PUBLISHED))
/* The StartBufferIO table, as a host sees it. `joins` says that it takes a reference. */
#define STARTS_BUFFER_IO(joins, reference) \
    assigns ACQUIRING, LOCATED, marks, the_backend.host_claims, the_backend.error, *result, \
        reference, HOLDS, ALL(the_dirty_notes, BLOCKS); \
    ensures at_rest: AT_REST; \
    ensures claim: ONLY_ON(buffer, \result != WR_OK || *result != WR_READY_FOR_IO ? \
          HOLDS_AS(Pre) : !\old(page_held.claimed) && \
          page_held == WITH(WITH(\old(page_held), claimed, (_Bool)1), marked, (_Bool)1)); \
    ensures counted: \
        marks == \old(marks) + (\result == WR_OK && *result == WR_READY_FOR_IO ? 1 : 0); \
    ensures ready: buffer == watched && \result == WR_OK && *result == WR_READY_FOR_IO ==> \
        !SAW(IN_PROGRESS) && SAW_WORK && (WITH_FLAG(OUTPUT) ==> !unlocked); \
    ensures already_done: buffer == watched && \result == WR_OK && *result == WR_ALREADY_DONE ==> \
        !SAW(IN_PROGRESS) && !SAW_WORK; \
    ensures in_progress: buffer == watched && \result == WR_OK && *result == WR_IN_PROGRESS ==> \
        SAW(IN_PROGRESS) && (WITH_FLAG(WAIT) ==> (joins) && SAW(PUBLISHED)); \
    ensures its_reference: buffer == watched && (joins) ==> (\result == WR_OK && SAW_AN_IO ? \
          (reference) == page_seen.ref && (reference) != WR_NO_REF : (reference) == WR_NO_REF); \
    ensures answered: \result == WR_OK ? *result <= WR_IN_PROGRESS : \
        \result == the_backend.error.status < WR_OK
#define PUBLISHED_AS(reference) (FLAG(PUBLISHED) && page_now.ref == (reference) && \
    page_target == page_now.tag.block - pages.first && \
    page_held == WITH(WITH(\at(page_held, Pre), claimed, (_Bool)0), custody, (_Bool)1))
#define ENDS_INPUT_CLAIM \
    requires sound: THE_BACKEND && SOUND && buffer < BLOCKS && length <= BLOCK_SIZE; \
    requires its_to_end: buffer == watched ==> \
        ((page_held.claimed && !page_held.marked) || page_held.custody) && !FLAG(VALID); \
    ensures sound: SOUND; \
    ensures ended: \
        ONLY_ON(buffer, CLAIM_ENDED && (length != 0 ? FLAG(VALID) && !FLAG(DIRTY) : FLAG(ERROR))); \
    ensures verdict: buffer == watched ? (page_verdict <==> length != 0) : \
        page_verdict == \old(page_verdict); \
    ensures length: length != 0 ? the_headers[buffer].missing == BLOCK_SIZE - length : \
        the_headers[buffer].failures == (uint16_t)(\old(the_headers[buffer].failures) + 1)

/* ---- Pins ---- */

#define BUFFER_OR_NONE(buffer) ((buffer) < BLOCKS || (buffer) == WR_NO_BUFFER)
#define IS_PRESENT(word) (HAS(word, WR_FLAG_VALID) || HAS(word, WR_FLAG_IN_PROGRESS))
#define PINS_COUNTED(more) (the_backend.pins == (uint64_t)(\at(the_backend.pins, Pre) + (more)))
/* The host's pin may go: no claim or lock depends on it. */
#define SPARE_PIN \
    (page_held.hosts_pins > (page_held.marked || page_held.shares || page_held.owns ? 1 : 0))
/* It has gained or lost listed pins, and nothing else. */
#define LISTED_SINCE(label, hosts, streams) (page_held == WITH(WITH(WITH(\at(page_held, label), \
    pins, (uint32_t)(\at(page_held.pins, label) + (hosts) + (streams))), \
    hosts_pins, (uint32_t)(\at(page_held.hosts_pins, label) + (hosts))), \
    streams_pins, (uint32_t)(\at(page_held.streams_pins, label) + (streams))))
#define LISTED_FOR(whose, change) \
    LISTED_SINCE(Pre, (whose) == WR_PIN_OF_HOST ? (change) : 0, (whose) == WR_PIN_OF_HOST ? 0 : \
          (change))
/* It has gained a pin, on the page with that tag. */
#define PINNED_AS(found, wanted) \
    ((found)->buffer < BLOCKS && ONLY_ON((found)->buffer, PINS_SINCE(Pre, 1) && is_pinned && \
            page_now.tag == (wanted) && (HAS(*(found), WR_FLAG_VALID) ==> FLAG(VALID))))
#define INSTALLED (HOLDS_AS(Pre) && stands_for(search->tag.file, search->tag.block) && \
    page_now.tag == search->tag && !HAS(*pinned, WR_FLAG_VALID))
#define PINS_A_BLOCK \
    requires at_rest: THE_BACKEND && AT_REST && OUT(buffer); \
    assigns PINNING, *buffer; \
    ensures at_rest: AT_REST && PINS_COUNTED(\result == WR_OK ? 1 : 0); \
    ensures pinned_or_nothing: (\result == WR_OK ? *buffer < BLOCKS : *buffer == WR_NO_BUFFER) && \
        (\result == WR_OK && *buffer == watched ? \
          LISTED_SINCE(Pre, 1, 0) && stands_for(file, block) : HOLDS_AS(Pre)); \
    ensures reported: \result < WR_OK ==> reports(&the_backend.error, \result)
#define UNPINS \
    requires at_rest: THE_BACKEND && AT_REST; \
    assigns STEPPING, PIN_LIST, the_backend.error; \
    ensures at_rest: AT_REST && FAILS_ALOUD && PINS_COUNTED(\result == WR_OK ? -1 : 0); \
    ensures unpinned: \
        ONLY_ON(buffer, \result == WR_OK ? LISTED_SINCE(Pre, -1, 0) : HOLDS_AS(Pre)); \
    ensures if_it_can_be_spared: buffer == watched ==> \
        (\result == WR_OK <==> buffer < BLOCKS && \old(SPARE_PIN))

/* ---- Peeks ---- */

#define IS_READABLE(word) \
    (HAS(word, WR_FLAG_VALID) && !HAS(word, WR_FLAG_OUTDATED) && !HAS(word, WR_SPOILT))
#define PEEKS \
    requires sound: THE_BACKEND && SOUND && OUT(peek); \
    assigns STEPPING, *peek, the_backend.error; \
    ensures holds_nothing: SOUND && undisturbed{Pre, Here}; \
    ensures reported: \result < WR_OK ==> reports(&the_backend.error, \result); \
    ensures a_frame_or_none: \result != WR_OK ? peek->page == \null : \
        peek->internal[PEEKED_BUFFER] < BLOCKS && \
        peek->page == (void *)FRAME_OF(peek->internal[PEEKED_BUFFER])
/* PeekTag: the tag, read after the state, is that block's in its file's epoch. */
#define TAG_IS_WANTED \
    CALLED(wr_header_tag, CALLED(look_for_peek) && \result.block == OWN(block) && \
          \result.file == OWN(file) && \result.epoch == ANSWER(wr_load64))
#define BEGINS_PEEK(buffer) \
    (GIVEN(look_for_peek, header) == &the_headers[buffer] && !ANSWER(look_for_peek).locked && \
          IS_READABLE(ANSWER(look_for_peek).word) && TAG_IS_WANTED && \
          GIVEN(wr_header_tag, header) == &the_headers[buffer] && \
          peek->internal[PEEKED_BUFFER] == (buffer) && \
          peek->internal[PEEKED_VERSION] == ANSWER(look_for_peek).version)

/* ---- Reads ---- */

#define IN_READ \
    (read->first <= page_now.tag.block && page_now.tag.block < read->first + read->count && \
     read->buffers[page_now.tag.block - read->first] == watched)
#define WHOLE_READ \
    (read->count <= WR_MAX_COMBINE && \
          is_run(&read->buffers[0], read->count, read->file, read->first))
#define READ_FROM(index) \
    (read->count <= WR_MAX_COMBINE && (index < read->count ==> read->file < FILES && \
            read->first + read->count - 1 <= WR_NO_BLOCK) && \forall integer i; \
          index <= i < read->count ==> read->buffers[i] < BLOCKS && \
          (read->buffers[i] == watched ==> stands_for(read->file, read->first + i)))
#define DELIVERED_SINCE(index) \
    (read->done > (index) ==> read->done <= read->count <= WR_MAX_COMBINE && \
     \forall integer i; (index) <= i < read->done && read->buffers[i] == watched ==> \
         stands_for(read->file, read->first + i) && FLAG(VALID))
#define STARTING_A_READ READING, read->started, read->ref.value, ALL(read->internal, WR_MAX_COMBINE)
/* A read of n blocks pins those n blocks, once each; one that fails pins nothing. */
#define PINS_A_RANGE \
    requires at_rest: THE_BACKEND && AT_REST && OUT(read); \
    assigns PINNING, *read; \
    ensures at_rest: AT_REST && frozen{Pre, Here}; \
    ensures those_blocks: read->file == file && read->first == first && read->done == 0 && \
        read->count == (\result == WR_OK ? count : 0) && WHOLE_READ; \
    ensures once_each: LISTED_SINCE(Pre, IN_READ ? 1 : 0, 0) && PINS_COUNTED(read->count); \
    ensures a_range: \result == WR_OK ==> 1 <= count && first + count <= WR_NO_BLOCK; \
    ensures reported: \result < WR_OK ==> reports(&the_backend.error, \result)
/* One attempt at a run's first page, which may cut the run down to that page. */
#define ATTEMPTS_FIRST \
    requires working: THE_BACKEND && WORKING && OUT(run) && is_read(*run) && \
        !page_held.claimed && !page_held.marked; \
    requires BASE(run) != BASE(run->buffers); \
    assigns READING, run->count, ALL(run->origins, run->count); \
    ensures working: WORKING && undisturbed{Pre, Here}; \
    ensures only_cut: run->count == 1 || run->count == \old(run->count)
#define FINISHES_FIRST \
    requires working: \
        THE_BACKEND && WORKING && is_read(run) && !page_held.claimed && !page_held.marked; \
    assigns READING, ALL(run.origins, run.count); \
    ensures working: WORKING && undisturbed{Pre, Here}; \
    ensures valid: \result == WR_OK && run.buffers[0] == watched ==> FLAG(VALID); \
    ensures reported: \
        \result <= WR_OK && (\result != WR_OK ==> reports(&the_backend.error, \result))

/* ---- Replacement ---- */

/* A victim has been emptied, and has this backend's pin alone. */
#define EMPTIED (page_held.pins == 1 && page_held.hosts_pins == 0 && !FLAG(TAG_VALID))
#define EVICTED(buffer) \
    (((buffer) < BLOCKS || (buffer) == WR_NO_BUFFER) && \
          ONLY_ON(buffer, PINS_SINCE(Pre, 1) && EMPTIED))
#define IS_STUCK(word) \
    (!HAS(word, WR_FLAG_IN_PROGRESS) && (HAS(word, WR_FLAG_ERROR) || HAS(word, WR_SPOILT)))
#define HELD_BY_IO_ALONE(word) ((word).pins == 1 && HAS(word, WR_FLAG_PUBLISHED))
/* No backend has pinned it, though a write may have. */
#define MAY_BE_HAD(word) ((word).pins == 0 || (HELD_BY_IO_ALONE(word) && HAS(word, WR_FLAG_DIRTY)))
#define IF_SO(buffer) (\result ? (buffer) : WR_NO_BUFFER)
#define SEARCHED \
    search->failure, search->failures, search->failed_file, search->covered, search->may_block, \
        search->left_io, search->has_waited, search->set_back, search->over, search->error
/* A part of the search for a victim, which gives `victim` or WR_NO_BUFFER. */
#define SEARCHES(victim) \
    requires calm: THE_BACKEND && CALM && is_search(search) && !search->over; \
    ensures calm: CALM && is_search(search); \
    ensures victim_or_nothing: (victim) == WR_NO_BUFFER ? undisturbed{Pre, Here} : \
        EVICTED(victim) && !search->over
#define MAY_GO_BEYOND_RING(file) \
    (search->failure == WR_OK || (search->may_block && search->failed_file != (file)))
#define BLOCKS_UNLESS(hint) \
    ((hint) ? !search->may_block && search->call == &WR_HASTY_CALL : \
          search->may_block != 0)
/* Between two tries of a search. */
#define SEARCHING (CALM && is_search(search) && undisturbed{Pre, Here})

/* ---- Writes ---- */

#define FREE (!page_held.shares && !page_held.owns && !page_held.reserves && !page_held.claimed)
#define OWN_PAGE(page) \
    (OUT(page) && is_page(*(page), FREE) && is_error(error) && BASE(page) != BASE(error))
#define SORTS \
    requires \valid(pages + (0 .. count - 1)); \
    assigns ALL(pages, count); \
    ensures adds_no_page: \old(is_list(pages, count, FREE)) ==> is_list(pages, count, FREE)
/* A part of writing pages, which leaves no pin, claim or lock behind. */
#define WRITES_PAGES \
    requires working: THE_BACKEND && WORKING && is_call(call); \
    ensures working: STILL_WRITING
#define STILL_WRITING \
    (WORKING && undisturbed{Pre, Here} && known_durable >= \at(known_durable, Pre) && \
          the_aio.batch == \at(the_aio.batch, Pre))
#define STARTS_WRITES \
    requires a_list: \
        OWN_ARRAY(pages, count) && is_list(pages, count, FREE) && BASE(pages) != BASE(call); \
    requires no_claim_of_the_librarys: page_held.claimed <==> page_held.marked; \
    requires covered: durable <= known_durable; \
    WRITES_PAGES; \
    assigns WRITING_PAGES, ALL(pages, count)
/* The watched buffer is in a plan of writes, with a claim and a pin more than at the label. */
#define PLANNED (page_held.claimed && !page_held.marked)
#define PLANNED_SINCE(label) (page_held == WITH(WITH(\at(page_held, label), \
    pins, (uint32_t)(\at(page_held.pins, label) + 1)), claimed, (_Bool)1))
#define CONTINUES_LAST_RUN \
    (plan->run_count > 0 && \let last = plan->runs[plan->run_count - 1]; \
          last.start + last.count == index && last.count < last.extent.blocks && \
          follows(&pages[index - 1], 1))
#define PLANNING \
    ACQUIRING, LOCATED, known_durable, page_run, page_index, plan->run_count, \
        ALL(plan->runs, WR_WINDOW_BLOCKS)
#define STILL_PLANNING \
    (WORKING && the_aio.staged_count == 0 && known_durable >= \at(known_durable, Pre) && \
          the_aio.idle_count == \at(the_aio.idle_count, Pre) && frozen{Pre, Here})

/* ---- Outdating ---- */

#define OUTDATES \
    requires ready: \
        THE_BACKEND && READY && is_job(job) && !page_held.claimed && !page_held.chained; \
    assigns WAITING, SPINNING, the_backend.error, job->kept_dirty; \
    ensures no_pin_is_left: OUTDATING; \
    ensures reported: FAILS_ALOUD
#define OUTDATING \
    (READY && undisturbed{Pre, Here} && the_aio.staged_count <= \at(the_aio.staged_count, Pre))
