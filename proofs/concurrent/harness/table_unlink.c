/* Taking a victim out of its old chain, wherever in it that is. */
#include "../environment/contracts.h"
#include "../model/table.h"
#include "buffer/page_table.h"

int main(void)
{
    enter(NEVER_BLOCKS);
    const wr_buffer victim = enter_with_linked_victim();

    if (!wr_table_unlink(&backend, own_call(), victim)) {
        CHECK(spin_abandoned && table.linked == ONLY(victim),
              "a victim stays in its chain only if the wait is abandoned");
        table.linked = 0;
        PROBE("the bucket stays locked");
    }
    CHECK(is_victim(victim), "an unlinked buffer is still a victim");
    if (count_of(table.chain) == BUFFERS && table.next[victim] == 0) {
        PROBE("the last of a full chain is unlinked");
    }
    leave(NEVER_BLOCKS);
}
