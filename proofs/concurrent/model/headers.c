/* Accesses to a buffer's header. Others move first, and each store must be in the guarantee. */
#include "../environment/environment.h"
#include "table.h"

/* They are nothing to the protocol. */
#define HINTS (WR_USAGE_MASK | WR_PREFETCHED | WR_LINGERS)

uint32_t buffer_view(uint8_t buffer, uint64_t state)
{
    const wr_header_word word = wr_unpack_header(state);
    const uint32_t own = me.pins[buffer];

    return (word.flags & BUFFER_FLAGS) | FACT(own > 0, BUFFER_PINNED) |
           FACT(HAS(me.claims, buffer), BUFFER_CLAIMED) |
           FACT(HAS(me.buffer_custody, buffer), BUFFER_CUSTODY) |
           FACT(word.pins >= own, BUFFER_COUNTED) | FACT(word.pins > own, BUFFER_SHARED) |
           FACT(word.pins > 0, BUFFER_ANY_PIN) | FACT(word.pins > 1, BUFFER_MANY_PINS) |
           FACT(word.pins == WR_MAX_PINS, BUFFER_ALL_PINS);
}

static uint64_t see_state(const wr_atomic64 *word, uint8_t buffer)
{
    const uint64_t state = shared.state[buffer];

    me.seen_state[buffer] = state;
    me.seen_ref[buffer] = (FLAGS_OF(state) & WR_FLAG_PUBLISHED) != 0 ? shared.ref[buffer] : 0;
    me.ever_set[buffer] |= (uint8_t)FLAGS_OF(state);
    me.ever_clear[buffer] |= (uint8_t)~FLAGS_OF(state);
    me.seen_sole_pin |=
        FACT(WITH_LOCKS && wr_unpack_header(state).pins == 1, me.sole_locks & ONLY(buffer));
    me.last_word = word;
    me.last_value = state;
    return state;
}

static bool see_tag(uint8_t buffer, uint8_t part)
{
    CHECK(WITH_TAGS || me.pins[buffer] > 0 || HAS(me.buffer_custody, buffer),
          "a tag is read only while it is frozen");
    me.tag_ones[buffer] |= shared.tag[buffer] & part;
    me.tag_zeros[buffer] |= ~shared.tag[buffer] & part;
    return (shared.tag[buffer] & part) != 0;
}

uint64_t position_load(uint8_t buffer)
{
    if (!WITH_LOCAL) {
        others_change_buffer(buffer);
    }
    if (WITH_LOCKS || (WITH_FRAMES && HAS(me.claims, buffer))) {
        return shared.position[buffer];
    }
    CHECK(WITH_TABLE, "the model knows this load of a log position");
    return nondet_byte(); /* an evictor's hint */
}

uint64_t header_load(const wr_atomic64 *word)
{
    const uint8_t buffer = INDEX_OF(word, headers);
    const bool is_tag = IS_FIELD(block) || IS_FIELD(epoch);

    /* In a local pool nothing comes between the load of a word and the store. */
    if (IS_FIELD(state) || (!WITH_LOCAL && (WITH_TAGS || !is_tag))) {
        others_change_buffer(buffer);
    }
    if (IS_FIELD(state)) {
        return see_state(word, buffer);
    }
    if (IS_FIELD(ref)) {
        return shared.ref[buffer];
    }
    if (IS_FIELD(version)) {
        return nondet_word();
    }
    CHECK(is_tag, "the model knows this header load");
    const bool bit = see_tag(buffer, IS_FIELD(block) ? TAG_BLOCK : TAG_EPOCH);

    return WITH_BLOCKS && IS_FIELD(block) ? shared.block[buffer] : bit;
}

static void store_tag(uint8_t buffer, uint8_t part, uint64_t value)
{
    CHECK(buffer_may_retag(buffer_view(buffer, shared.state[buffer])) && !HAS(table.linked, buffer),
          "only its evictor retags a buffer, once it is out of the table");
    CHECK(HAS(me.versions_raised, buffer), "a buffer's version rises before its tag changes");
    CHECK(value <= 1, "a stored tag is one that was asked for");
    shared.tag[buffer] = (uint8_t)((shared.tag[buffer] & ~part) | FACT(value != 0, part));
}

/* What a step does to the holdings. The guarantee vets this along with the word. */
static uint32_t update_holdings(uint8_t buffer, wr_header_word old, wr_header_word new)
{
    const uint32_t raised = new.flags & ~old.flags;
    const uint32_t cleared = old.flags & ~new.flags;
    const bool more = new.pins == (uint64_t)old.pins + 1;
    const bool less = (uint64_t)new.pins + 1 == old.pins;
    const bool own = ((raised | cleared) & WR_FLAG_PUBLISHED) == 0;

    me.pins[buffer] = (uint8_t)(me.pins[buffer] + (own && more) - (own && less));
    me.claims |= FACT((raised & WR_FLAG_IN_PROGRESS) != 0, ONLY(buffer));
    me.claims &= ~FACT(!own || (cleared & WR_FLAG_IN_PROGRESS) != 0, ONLY(buffer));
    me.output_claims |=
        FACT((raised & WR_FLAG_IN_PROGRESS) != 0 && (old.flags & WR_FLAG_DIRTY) != 0, ONLY(buffer));
    me.output_claims &= me.claims;
    me.dirtied |= FACT((raised & WR_FLAG_DIRTY) != 0, ONLY(buffer));
    me.outdated |= FACT((raised & WR_FLAG_OUTDATED) != 0, ONLY(buffer));
    me.discarded |=
        FACT((raised & WR_FLAG_OUTDATED) != 0 && (cleared & WR_FLAG_DIRTY) != 0, ONLY(buffer));
    me.buffer_custody ^= FACT(!own, ONLY(buffer));
    me.buffer_wakes |= WAKE_OWED((cleared & WR_FLAG_WAITERS) != 0, buffer);
    return FACT(new.pins == old.pins, BUFFER_SAME_PINS) | FACT(more, BUFFER_PIN_MORE) |
           FACT(less, BUFFER_PIN_LESS) | FACT(!own || new.pins == old.pins, BUFFER_SAME_OWN) |
           FACT(own && more, BUFFER_OWN_MORE) | FACT(own && less, BUFFER_OWN_LESS);
}

/* The specification has no such flag. environment/interference.c has the matching rely. */
static void check_spoiling(uint8_t buffer, wr_header_word old, wr_header_word new)
{
    const uint32_t raised = new.flags & ~old.flags;
    const uint32_t cleared = old.flags & ~new.flags;

    CHECK((raised & WR_SPOILT) == 0 ||
              (HAS(me.sole_locks, buffer) &&
               (old.flags & (WR_FLAG_VALID | WR_FLAG_IN_PROGRESS)) == WR_FLAG_VALID),
          "a page is spoilt only under its exclusive lock, and under no IO");
    CHECK((old.flags & WR_SPOILT) == 0 ||
              ((cleared & WR_SPOILT) != 0) == ((cleared & WR_FLAG_TAG_VALID) != 0),
          "a page stays spoilt exactly until it is evicted");
    CHECK((raised & WR_FLAG_IN_PROGRESS) == 0 || (old.flags & WR_SPOILT) == 0,
          "a spoilt page is never claimed");
    me.spoilt |= FACT((raised & WR_SPOILT) != 0, ONLY(buffer));
}

static void store_state(uint8_t buffer, uint64_t value)
{
    const wr_header_word old = wr_unpack_header(shared.state[buffer]);
    const wr_header_word new = wr_unpack_header(value);
    const uint32_t raised = new.flags & ~old.flags;
    const uint32_t before = buffer_view(buffer, shared.state[buffer]);
    const uint32_t page_before = page_view(buffer, shared.state[buffer]);
    const uint32_t change = update_holdings(buffer, old, new);

    CHECK((raised & WR_FLAG_IN_PROGRESS) == 0 ||
              (old.flags & (WR_FLAG_VALID | WR_FLAG_DIRTY)) != WR_FLAG_VALID,
          "no read into a valid buffer (B16)");
    CHECK((raised & WR_FLAG_PUBLISHED) == 0 || new.pins > old.pins,
          "an IO has a pin of its own (B22)");
    CHECK(buffer_guarantee(before, buffer_view(buffer, value), change) &&
              ((old.flags ^ new.flags) & ~(BUFFER_FLAGS | HINTS | WR_SPOILT)) == 0,
          "a store to a header is a step of the specification");
    CHECK(page_guarantee(page_before, page_view(buffer, value), 0),
          "a page is dirtied only under its exclusive lock, and claimed for output under either");
    CHECK(me.pins[buffer] > 0 || !HAS(me.locks, buffer), "a content lock keeps its pin");
    CHECK((raised & WR_FLAG_PUBLISHED) == 0 ||
              (HAS(defined_io.buffers, buffer) && shared.ref[buffer] == defined_io.ref),
          "a published buffer has the reference of its IO");
    CHECK((me.host_claims & ~me.claims) == 0, "a host's mark goes before its claim does");
    if (WITH_FRAMES && (raised & WR_FLAG_VALID) != 0) {
        frame_made_valid(buffer);
    }
    check_spoiling(buffer, old, new);
    files_note_step(buffer, old, new);
    if (WITH_TABLE) {
        table_note_step(buffer, old, new);
    }
    shared.state[buffer] = value;
}

void header_store(const wr_atomic64 *word, uint64_t value)
{
    const uint8_t buffer = INDEX_OF(word, headers);

    if (WITH_LOCAL && IS_FIELD(state)) {
        store_state(buffer, value);
        (void)see_state(word, buffer);
        return;
    }
    if (IS_FIELD(version)) {
        CHECK(HAS(me.sole_locks, buffer) ||
                  buffer_may_retag(buffer_view(buffer, shared.state[buffer])),
              "only its evictor, or the holder of its exclusive lock, raises a buffer's version");
        me.versions_raised |= ONLY(buffer);
        return;
    }
    if (WITH_TABLE && (IS_FIELD(block) || IS_FIELD(epoch))) {
        store_tag(buffer, IS_FIELD(block) ? TAG_BLOCK : TAG_EPOCH, value);
        return;
    }
    CHECK(IS_AT(word, ref), "a header's word changes only by compare-and-swap");
    CHECK(buffer_may_set_ref(buffer_view(buffer, shared.state[buffer])),
          "only its claimant sets a buffer's reference");
    CHECK(value == defined_io.ref, "the reference that is set is the defined IO's");
    shared.ref[buffer] = (uint8_t)value;
}

uint64_t header_cas(const wr_atomic64 *word, uint64_t expected, uint64_t value)
{
    const uint8_t buffer = INDEX_OF(word, headers);

    CHECK(IS_FIELD(state), "the model knows this compare-and-swap");
    others_change_buffer(buffer);
    const uint64_t found = shared.state[buffer];

    if (found == expected) {
        store_state(buffer, value);
    }
    (void)see_state(word, buffer);
    return found;
}

uint32_t header_load32(const wr_atomic32 *word)
{
    const uint8_t buffer = INDEX_OF(word, headers);

    if (IS_FIELD(file)) {
        if (WITH_TAGS && !WITH_LOCAL) {
            others_change_buffer(buffer);
        }
        return see_tag(buffer, TAG_FILE);
    }
    if (WITH_TABLE && IS_FIELD(next)) {
        return link_load(buffer);
    }
    CHECK(IS_FIELD(host_claimant), "the model knows this header load");
    return HAS(me.host_claims, buffer) ? MY_SLOT + 1 : any_other_claimant();
}

void header_store32(const wr_atomic32 *word, uint32_t value)
{
    const uint8_t buffer = INDEX_OF(word, headers);

    if (WITH_TABLE && IS_FIELD(file)) {
        store_tag(buffer, TAG_FILE, value);
    } else if (WITH_TABLE && IS_FIELD(next)) {
        link_store(buffer, value);
    } else {
        CHECK(IS_FIELD(host_claimant) && HAS(me.claims, buffer) &&
                  (value == 0 || value == MY_SLOT + 1),
              "only its claimant marks a claim as a host's");
        me.host_claims = (set)((me.host_claims & ~ONLY(buffer)) | FACT(value != 0, ONLY(buffer)));
    }
}

/* Whoever may say how new a page is may also say what is in it. */
static bool may_fill(uint8_t buffer)
{
    return page_may_set_position(page_view(buffer, shared.state[buffer]));
}

/* In place of libc's. The library fills nothing but frames. */
void *memset(void *start, int byte, size_t count)
{
    const size_t first = __CPROVER_POINTER_OFFSET(start);
    const uint8_t buffer = element_of(start, BLOCK_SIZE, sizeof pages);

    CHECK(IS_IN(start, pages) && count <= BLOCK_SIZE && first <= sizeof pages - count,
          "a fill stays inside the frames");
    CHECK(may_fill(buffer) && first + count <= (size_t)(buffer + 1) * BLOCK_SIZE,
          "only its reader, or the holder of its exclusive lock, writes to a frame");
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        if (i < count) {
            pages[first + i] = (char)byte;
        }
    }
    return start;
}

/* In place of libc's. The library copies nothing but a page, to keep it or to put it back. */
void *memcpy(void *to, const void *from, size_t count)
{
    const bool restores = IS_IN(to, pages);
    const void *frame = restores ? to : from;
    const void *kept = restores ? from : to;
    const uint8_t buffer = element_of(frame, BLOCK_SIZE, sizeof pages);
    const uint8_t copy = element_of(kept, BLOCK_SIZE, sizeof copies);

    CHECK(frame == &pages[buffer * BLOCK_SIZE] && kept == &copies[copy * BLOCK_SIZE] &&
              count == BLOCK_SIZE,
          "a copy is of one whole page");
    CHECK(may_fill(buffer), "a page is kept or put back only under its exclusive lock, and no IO");
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        if (restores) {
            pages[buffer * BLOCK_SIZE + i] = copies[copy * BLOCK_SIZE + i];
        } else {
            copies[copy * BLOCK_SIZE + i] = pages[buffer * BLOCK_SIZE + i];
        }
    }
    return to;
}
