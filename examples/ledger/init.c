/* `ledger init`: make the files, and give every account its opening balance. */
#include <errno.h>
#include <sys/stat.h>

#include "ledger.h"

static void create_page(wr_backend *backend, wr_block block)
{
    wr_buffer buffer = WR_NO_BUFFER;

    must(backend, wr_new_buffer(backend, PAGES_FILE, block, &buffer));
    page *fresh = wr_buffer_page(backend, buffer); /* all zeros */
    const uint64_t first_account = block * ACCOUNTS_PER_PAGE;

    fresh->magic = PAGE_MAGIC;
    fresh->version = FORMAT_VERSION;
    for (uint64_t i = 0; i < ACCOUNTS_PER_PAGE && first_account + i < options.accounts; i++) {
        fresh->balances[i] = OPENING_BALANCE;
    }
    fresh->checksum = checksum(block, fresh, BLOCK);
    must(backend, wr_unlock_buffer(backend, buffer));
    must(backend, wr_unpin_buffer(backend, buffer));
}

void init_ledger(void)
{
    if (mkdir(options.folder, 0777) != 0 && errno != EEXIST) {
        fail_errno("making the folder");
    }
    wr_backend *backend = open_ledger(true, 1);

    must(backend, wr_extend_file(backend, PAGES_FILE, 0, engine.pages));
    for (wr_block block = 0; block < engine.pages; block++) {
        create_page(backend, block);
    }
    begin_run(backend, 0);
    /* The label comes last, so that a half-made ledger is never taken for a whole one. */
    store_label(backend);
    close_ledger(backend);
}
