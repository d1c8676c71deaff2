/* src/os/, and the C library. */
/* clang-format off */

/*@
  // The word has had that value, under which whoever changes it next wakes those who sleep on it.
  predicate announced(wr_atomic64 *word, integer seen) =
      (word == &WATCHED_HEADER->state ==> HAS(header_in(seen), WR_FLAG_WAITERS) &&
          (header_in(seen) == page_now.word || header_in(seen) == page_seen.word)) &&
      (word == watched_lock ==>
          lock_in(seen) == page_now.lock && (page_now.lock.waiters || page_now.lock.draining)) &&
      (word == &WATCHED_HANDLE->word ==>
          handle_word_in(seen) == handle_now.word && handle_now.word.waiters) &&
      (word == &WATCHED_RING->lock ==> seen == handle_now.ring == 3);

  predicate may_block =
      nothing_staged && nothing_owed && !leaf_held && !queue_held && !handle_held.custody &&
      !page_held.custody;
*/

/*@ assigns \nothing; */
uint64_t wr_os_now(void);

/*@ requires nothing_depends_on_it: may_block && !handle_held.ring;
    requires will_be_woken: announced(word, seen);
    assigns \nothing; */
void wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns);

/*@ assigns wake_owed;
    ensures \old(wake_owed) == word ? wake_owed == \null : wake_owed == \old(wake_owed); */
void wr_os_wake_all(wr_atomic64 *word);

/*@ assigns \nothing; */
void wr_os_back_off(uint32_t attempts);

/*@ requires has_a_source: source != WR_NO_EVENTS;
    assigns event_owed;
    ensures !event_owed; */
void wr_os_raise_event(int source);

/*@ assigns \nothing; */
void wr_os_clear_watch(int watch);

/*@ assigns \nothing; */
bool wr_os_process_has_ended(uint64_t name);

/*@ assigns \nothing; */
wr_process wr_os_this_process(void);

/*@ requires of_the_crew: \valid(thread) && ((wr_worker *)argument)->crew == &the_workers;
    assigns *thread; */
int wr_os_start_thread(wr_thread *thread, void *(*run)(void *), void *argument);

/*@ requires lets_it_end: !queue_held && the_workers.stopping;
    assigns \nothing; */
void wr_os_join_thread(wr_thread thread);

/*@ requires is_io: \valid_read(io) && is_io(io);
    requires may_block: nothing_staged;
    assigns ALL(the_pages, PAGE_BYTES);
    ensures -WR_LARGEST_ERRNO <= \result <= \min(io->length, WR_MOST_BYTES); */
int64_t wr_os_perform(const wr_io *io);

/*@ assigns \nothing; */
bool wr_os_file_ends_by(int fd, uint64_t offset);

/*@ requires \valid(facts);
    assigns *facts; */
int wr_os_inspect(int fd, wr_file_facts *facts);

/*@ assigns \nothing; */
void wr_os_drop_cache(int fd);

/*@ assigns \nothing; */
int wr_os_mark_written(wr_guard guard, uint64_t identity);

/*@ requires may_block: nothing_staged;
    assigns \nothing; */
bool wr_os_await_dead_writers(wr_guard guard, uint64_t identity, uint64_t deadline);

/*@ requires \valid((char *)memory + (0 .. size - 1));
    assigns ((char *)memory)[0 .. size - 1];
    ensures IS_FILLED((char *)memory, (char *)memory + size, byte); */
void *memset(void *memory, int byte, size_t size);

/* WP keeps memory by type, so this is for the one type that proved code moves. */
/*@ requires whole_items: size % sizeof(wr_page_item) == 0;
    requires \valid(to + (0 .. size / sizeof(wr_page_item) - 1));
    requires \valid_read(from + (0 .. size / sizeof(wr_page_item) - 1));
    assigns to[0 .. size / sizeof(wr_page_item) - 1];
    ensures \forall integer i; 0 <= i < size / sizeof(wr_page_item) ==> to[i] == \old(from[i]); */
void memmove(wr_page_item *to, const wr_page_item *from, size_t size);
