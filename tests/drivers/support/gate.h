/* The write rig with two files, whose IO can be held up or failed file by file. */
#ifndef WAITREF_TESTS_GATE_H
#define WAITREF_TESTS_GATE_H

#include "write_rig.h"

/* Forked processes share it. All but `unlocatable` need the perform hook. */
typedef struct {
    shared_word closed[RIG_FILES];            /* a bit for each wr_io_op that must wait */
    shared_word waiting;                      /* IOs that are held up now */
    shared_word full[RIG_FILES][FILE_BLOCKS]; /* a write that touches the block is ENOSPC */
    shared_word unlocatable[RIG_FILES];       /* locate answers EACCES */
} test_gate;

extern test_gate *gate;

/* Runs before each IO of this process that the perform hook sees, unless it is NULL. */
extern void (*gate_on_io)(const wr_io *io);

/* As WRITE_RIG_OPEN, with files 0 and 1. Syncs are recorded, but do not reach the real disk. */
#define GATED_RIG_OPEN(...) gated_rig_open((wr_pool_config){__VA_ARGS__})
void gated_rig_open(wr_pool_config config);

void gate_close(wr_file file, wr_io_op op);
void gate_open(wr_file file);

/* Zeroed words that forked processes share, for as long as the case lasts. */
shared_word *new_shared_words(size_t count);

/* Pins a block of file 0, and makes it valid. */
wr_buffer pin_valid(wr_backend *backend, wr_block block);
wr_buffer pin_locked(wr_backend *backend, wr_block block, uint32_t mode);

/* For a page that is shared and has a writer waiting: returns once new readers are refused. */
void await_reservation(wr_block block);

/* Gives the backend a deadline so many milliseconds from now, and returns it. */
uint64_t allow_milliseconds(wr_backend *backend, uint64_t milliseconds);

/* The kernel's letter for a process: R running, S asleep, T stopped, Z ended and so on. */
char process_state(pid_t process);
/* Returns once it has stopped or ended. */
void process_stop(pid_t process);

#endif
