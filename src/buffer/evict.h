/* Evicting one buffer, and what a search for a victim learns from those that it cannot. */
#ifndef WR_BUFFER_EVICT_H
#define WR_BUFFER_EVICT_H

#include "buffer/header.h"

typedef struct wr_victim_search {
    const wr_call *call;
    wr_error *error;
    wr_status failure; /* the first, or an abandoned wait that has ended the search */
    uint32_t failures;
    wr_file failed_file;     /* of the last of those */
    wr_log_position covered; /* no page beyond it is tried, once the log has failed */
    bool may_block;
    bool left_io;    /* it has passed over an IO that may yet free a frame */
    bool has_waited; /* for one of those, and for as long as it would */
    bool set_back;   /* by a failure or a wait, at any time */
    bool over;
} wr_victim_search;

/* The search's own call, cut short so that one IO cannot hold it up while others would do. */
wr_call wr_limited_call(const wr_victim_search *search, bool patient);

/* After a wait under that call has been abandoned. */
void wr_pass_over_io(wr_backend *backend, bool patient, wr_victim_search *search);

/* Evicts a buffer that no backend has pinned, writing it first if it is dirty and that is allowed.
 */
bool wr_clean_and_evict(wr_backend *backend, wr_buffer buffer, wr_header_word seen,
                        const wr_buffer_ring *ring, bool patient, wr_victim_search *search);

/* For a dirty page that the clock has met. One that is going out is at least looked at. */
bool wr_worth_writing(wr_backend *backend, wr_buffer buffer, wr_header_word word,
                      const wr_victim_search *search);

/* Another backend's write is not worth a wait: that backend may have been stopped. */
bool wr_worth_waiting_for(wr_backend *backend, const wr_header *header, wr_header_word word);

/* For a page that the last resort has met. */
bool wr_worth_a_last_try(const wr_backend *backend, wr_buffer buffer, wr_header_word word,
                         const wr_victim_search *search);

#endif
