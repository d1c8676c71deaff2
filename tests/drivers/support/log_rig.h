/* A log of the library's in file 1 of the rig, and pages of file 0 that follow it. */
#ifndef WAITREF_TESTS_LOG_RIG_H
#define WAITREF_TESTS_LOG_RIG_H

#include "write_rig.h"

enum {
    LOG_FILE = 1
};

extern wr_log *the_log;

/* In shared memory. The file defaults to LOG_FILE. */
wr_status try_create_log(wr_log_config config, wr_log **log, wr_error *error);
/* Makes LOG_FILE and the_log, and lets file 0 be written. */
void create_log(wr_log_config config);
/* Gives rig_hooks the two hooks that follow the_log. */
void use_log_hooks(void);
wr_log_stats log_stats(void);

/* Each byte of such a record follows from its position, and is not 0. */
uint8_t log_byte_at(wr_log_position position);
uint32_t fill_record(void *length, void *record, wr_log_position start);
wr_status try_append(wr_backend *backend, uint32_t length, wr_log_position *end);
wr_log_position append(wr_backend *backend, uint32_t length);

/* Under DEVICE_OPEN: has the device hold a write. */
void start_flush(wr_backend *backend, wr_log_position position);

#endif
