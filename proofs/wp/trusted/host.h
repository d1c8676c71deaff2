/* The host's hooks. None runs while IO is staged, but for the one that is given that IO. */
/* clang-format off */

/*@ requires nothing_staged: nothing_staged;
    requires \valid(extent);
    assigns *extent;
    ensures \result == 0 && extent->blocks > 0 ==>
        lie_at(file, block, extent->blocks, extent->fd, extent->offset); */
int host_locate(void *context, wr_file file, wr_block block, wr_extent *extent);

/*@ requires nothing_staged: nothing_staged;
    requires not_empty: 0 < length <= BLOCK_SIZE;
    requires before_anybody_sees_it: page == FRAME_OF(watched) ==> page_held.custody &&
        !FLAG(VALID) && page_now.tag.file == file && page_now.tag.block == block;
    assigns ALL(the_pages, PAGE_BYTES); */
int host_verify(void *context, wr_file file, wr_block block, void *page, uint32_t length);

/*@ requires nothing_staged: nothing_staged;
    requires under_a_claim: page == FRAME_OF(watched) ==>
        page_held.claimed && stands_for(file, block);
    assigns ALL(the_pages, PAGE_BYTES); */
void host_before_write(void *context, wr_file file, wr_block block, void *page);

/*@ requires nothing_staged: nothing_staged;
    assigns \nothing; */
wr_log_position host_durable_log(void *context);

/* It may finish an IO at once, and then counts as another thread. */
/*@ requires \valid_read(ios + (0 .. count - 1));
    assigns \nothing; */
uint32_t host_submit(void *context, wr_io *const *ios, uint32_t count);

/*@ requires is_io: \valid_read(io) && is_io(io);
    requires nothing_staged: nothing_staged;
    assigns ALL(the_pages, PAGE_BYTES); */
int64_t host_perform(void *context, const wr_io *io);

/* It may flush a log of the library's, through this backend. */
/*@ requires between_steps: backend == &the_backend && WORKING && the_aio.staged_count == 0;
    assigns READING, known_durable;
    ensures WORKING && undisturbed{Pre, Here} && known_durable >= \old(known_durable); */
int host_flush_log(void *context, wr_backend *backend, wr_log_position position);
