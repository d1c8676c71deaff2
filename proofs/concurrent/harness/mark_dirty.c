/* The host dirties a page, with or without the right to. */
#include "../environment/contracts.h"

static void check_marked(uint8_t buffer, uint8_t position)
{
    const wr_file file = FILE_OF(buffer);

    CHECK((FLAGS_OF(me.seen_state[buffer]) & WR_FLAG_DIRTY) != 0, "a page that is marked is dirty");
    others_change_buffer(buffer);
    CHECK(shared.position[buffer] >= position, "a page's log position covers each of its changes");
    CHECK(((shared.tag[buffer] & TAG_EPOCH) != 0) == shared.epoch[file],
          "no page of an earlier epoch is dirtied");
    CHECK(!HAS(shared.logs_files, file), "no page of a log's file is dirtied");
    CHECK(position == 0 || (dirty_notes[buffer].first_position != 0 &&
                            dirty_notes[buffer].first_position <= position),
          "a page's first position is at most that of each of its changes");
    if (me.dirtied != 0) {
        CHECK(dirty_notes[buffer].first_position == position,
              "a page that was clean needs no older log");
        CHECK(shared.files_changed > file, "a checkpoint can tell which files to sync");
        CHECK(HAS(shared.changed_files, file), "a file whose page is dirtied can take no log");
        PROBE("a clean page is dirtied");
    } else {
        PROBE("a dirty page is marked again");
    }
}

int main(void)
{
    const wr_buffer buffer = nondet_uint32();
    const uint8_t position = nondet_byte();

    enter(NEVER_BLOCKS);
    const bool allowed = buffer < BUFFERS && HAS(me.sole_locks, buffer);
    const uint8_t before = allowed ? shared.position[buffer] : 0;
    const wr_status status = wr_mark_dirty(&backend, buffer, position);

    CHECK(allowed || status == WR_ERR_STATE, "dirtying is refused without the exclusive lock");
    /* It marks the page even so. */
    const bool missed = me.dirtied != 0 && position != 0 && position == backend.last_appended &&
                        shared.checkpoints != backend.checkpoints_before;

    CHECK(!missed || status == WR_ERR_STATE, "a change that a checkpoint has missed is reported");
    if (allowed && (status == WR_OK || missed)) {
        check_marked((uint8_t)buffer, position);
    } else if (allowed) {
        CHECK(me.dirtied == 0 && shared.position[buffer] == before, "a refusal changes nothing");
        CHECK((FLAGS_OF(me.seen_state[buffer]) & (WR_FLAG_OUTDATED | WR_FLAG_IN_PROGRESS)) != 0 ||
                  ((shared.tag[buffer] & TAG_EPOCH) != 0) != shared.epoch[FILE_OF(buffer)] ||
                  HAS(shared.logs_files, FILE_OF(buffer)),
              "only a page that is outdated, under IO or a log's is refused");
        PROBE("the page is outdated");
    }
    leave(NEVER_BLOCKS);
}
