/*
 * Receipts: what a function's own lines, and its helpers', have called. They let a contract state
 * an effect that no ghost follows, such as a count, a wake-up or a system call.
 *
 *   CALLS(f)          how often it has called f; CALLED(f) says that it has
 *   CALLS(f, P)       how many of those calls ended with P true. P is read as a postcondition of f
 *   TOTAL(f, E)       the sum of E over those calls
 *   ANSWER(f)         what the last of them returned, and FIRST_ANSWER(f) the first
 *   GIVEN(f, name)    the last one's argument
 *   OWN(name)         in P or E: this function's own argument
 *
 * tools/wp/receipts.py gives them their meaning. A caller is not shown a clause that has one.
 */
/* clang-format off */

/* ---- An atomic word outside the protocol ---- */

#define STORE_COUNT \
    (CALLS(wr_store64, word == watched_word) + CALLS(wr_store_listing, word == watched_word))
#define STORED \
    (TOTAL(wr_store64, word == watched_word ? value : 0) + \
     TOTAL(wr_store_listing, word == watched_word ? value : 0))
#define STORES_IF(condition, place, what) ((place) == watched_word ==> \
    ((condition) ? STORE_COUNT == 1 && STORED == (what) : STORE_COUNT == 0 && STORED == 0))
#define STORES(place, what) ((place) == watched_word ==> STORE_COUNT == 1 && STORED == (what))

#define ADDED \
    (TOTAL(wr_aio_add, word == watched_word ? amount : 0) + \
     TOTAL(wr_fetch_add64, word == watched_word ? amount : 0))
#define ADDS(place, what) ((place) == watched_word ==> ADDED == (what))

#define RAISED_TO TOTAL(wr_raise_to, word == watched_word ? value : 0)
#define RAISES(place, what) ((place) == watched_word ==> RAISED_TO == (what))
#define WIDENS(span, from, to) \
    (RAISES(&(span).below_top, WR_NO_BLOCK - (from)) && RAISES(&(span).end, (uint64_t)((to) + 1)))

/* ---- The statistics ---- */

#define TALLY \
    (TOTAL(wr_count_many, counter == watched_number ? amount : 0) + \
     TOTAL(wr_count_as_completer, counter == watched_number ? amount : 0))
#define COUNTS(kind, what) (watched_number == WR_COUNT_##kind ==> TALLY == (what))
#define COUNTS_IF(condition, kind) \
    (watched_number == WR_COUNT_##kind ==> ((condition) ? TALLY == 1 : TALLY == 0))

/* ---- Headers, and waits ---- */

#define LAST_WORD ANSWER(wr_header_load)
#define FOUND(flag) HAS(LAST_WORD, WR_FLAG_##flag)
/* Where a walk along a chain of the page table has got to. */
#define WALKED_TO (CALLED(wr_chain_next) ? ANSWER(wr_chain_next) : ANSWER(wr_chain_first))
/* Each wait for a buffer is also a wait for its IO. */
#define NEVER_JOINS (CALLS(wr_wait_io, join) == 0)

/* ---- The locate hook's answer for the block that is watched_number after the first ---- */

#define SAID_TO_FOLLOW CALLED(lies_after, distance == watched_number && \result)
#define SAID_NOT_TO_FOLLOW CALLED(lies_after, distance == watched_number && !\result)
