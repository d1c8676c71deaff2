/* The region's parts are separate arrays: src/core/layout.c is proved to keep them apart. */
/* clang-format off */

/*@ requires a_part: pool == &the_pool;
    assigns \nothing;
    ensures offset == the_pool.layout.flush_records ==> \result == (void *)&the_flush_records[0];
    ensures offset == the_pool.layout.handles ==> \result == (void *)&the_handles[0];
    ensures offset == the_pool.layout.files ==> \result == (void *)&the_files[0];
    ensures offset == the_pool.layout.segments ==> \result == (void *)&the_segments[0];
    ensures offset == the_pool.layout.dirty_groups ==> \result == (void *)&the_dirty_groups[0];
    ensures offset == the_pool.layout.dirty_areas ==> \result == (void *)&the_dirty_areas[0]; */
static inline void *wr_pool_at(const wr_pool *pool, uint64_t offset);

/*@ requires a_log: log == &the_log;
    assigns \nothing;
    ensures \result == &the_log_ring[0] && \valid(\result + (0 .. the_log.config.buffer_size - 1));
        */
static inline char *wr_log_ring(wr_log *log);
