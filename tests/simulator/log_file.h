/* The file of the library's own log, under SIM_OWN_LOG: what it must hold, and what it does. */
#ifndef SIM_LOG_FILE_H
#define SIM_LOG_FILE_H

#include "world.h"

enum {
    SIM_MOST_LOG_SECTORS = 8 /* in the log's buffer */
};

void sim_log_file_reset(void);

/* Makes up a record that will begin at `start`. */
void sim_fill_record(char *record, wr_log_position start, uint32_t length);
wr_log_position sim_log_appended(void);

/* The kernel takes the first `good` bytes of a write. */
void sim_write_log(const char *memory, wr_log_position position, uint64_t good);
/* The pages of the log's inode that hold those bytes, as a mask. */
uint64_t sim_log_pages(wr_log_position position, uint64_t bytes);

/* Whether a crash now would leave everything before that position. */
bool sim_log_is_on_disk(wr_log_position position);
/* The library says that it is. */
void sim_check_acknowledged(wr_log_position position);

#endif
