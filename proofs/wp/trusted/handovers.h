/*
 * WR_GIVE and WR_TAKE. What a taker may assume is what every giver has had to prove, and no proof
 * shows that the two are paired: that is the protocol's, and TLC checks it there.
 */
/* clang-format off */

/* Staging an IO gives its targets to whoever completes it. */
/*@ requires has_subject: has_subject(handle);
    assigns page_held;
    ensures HOLDS_BUT(Pre, custody, (_Bool)0); */
void wr_give_targets(uint32_t handle);

/*@ requires completes_it: handle == watched_handle ==>
        handle_held.custody && STATE == WR_HANDLE_COMPLETED_IO;
    requires one_at_a_time: !page_held.custody && page_legal(page_now, page_held);
    assigns page_now, page_held, page_target, ALL(the_handles, HANDLES), ALL(the_targets, TARGETS);
    ensures page_looked(\old(page_now), page_now, \old(page_held)) &&
        page_legal(page_now, page_held);
    ensures HOLDS_BUT(Pre, custody, page_held.custody) && has_subject(handle); */
void wr_take_targets(uint32_t handle);

/* The method has taken the first `taken` of the staged requests. */
/*@ requires taken <= the_aio.staged_count;
    assigns handle_held;
    ensures own_handle && STATE == WR_HANDLE_STAGED &&
        request_place < the_aio.busy_count - the_aio.staged_count + taken ?
        handle_held == WITH(\old(handle_held), custody, (_Bool)0) :
        handle_held == \old(handle_held); */
void wr_give_staged(uint32_t taken);

/* A ring, the workers' queue or the host has yielded an IO that it was given, and only once. */
/*@ requires one_at_a_time: !handle_held.custody && handle_legal(handle_now, handle_held);
    assigns handle_now, handle_held;
    ensures handle_looked(\old(handle_now), handle_now, \old(handle_held)) &&
        handle_legal(handle_now, handle_held);
    ensures handle_held == WITH(\old(handle_held), custody, (_Bool)(handle == watched_handle));
    ensures handle == watched_handle ==>
        STATE == WR_HANDLE_SUBMITTED || (STATE == WR_HANDLE_STAGED && !own_handle); */
void wr_take_io(uint32_t handle);

/* What a leaf lock guards is as its last holder left it: see wr_store_leaf. */
/*@ requires locked: holds_leaf(&pool->flushes.lock) && pool == &the_pool;
    assigns the_pool.flushes, ALL(the_flush_records, HANDLES);
    ensures flushes_sound; */
void wr_take_flushes(wr_pool *pool);

/*@ requires locked: holds_leaf(&log->lock) && log == &the_log;
    assigns UNDER_LOG_LOCK;
    ensures log_sound; */
void wr_take_log(wr_log *log);

/* A member of a locked chain keeps its tag: it leaves, under that lock, before it gets another. */
/*@ requires locked: holds_leaf(bucket);
    assigns page_held;
    ensures HOLDS_BUT(Pre, chained, (_Bool)(buffer == watched)); */
void wr_take_member(const wr_atomic32 *bucket, wr_buffer buffer);

/*@ assigns page_held;
    ensures HOLDS_BUT(Pre, chained, (_Bool)0); */
void wr_give_member(wr_buffer buffer);
