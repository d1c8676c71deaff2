/* The rig with files that can be written, and the steps of a host that changes pages. */
#ifndef WAITREF_TESTS_WRITE_RIG_H
#define WAITREF_TESTS_WRITE_RIG_H

#include "task.h"
#include "write_disk.h"

/* As RIG_OPEN, with disk_install's hooks. File 0 holds zeros. */
#define WRITE_RIG_OPEN(...) write_rig_open((wr_pool_config){__VA_ARGS__})
void write_rig_open(wr_pool_config config);
/* As DEVICE_OPEN, likewise. */
#define WRITE_DEVICE_OPEN(...) write_device_open((wr_pool_config){__VA_ARGS__})
void write_device_open(wr_pool_config config);

/* Another file of zeros. */
void add_file(wr_file file);
/* The file's descriptor takes writes, and fails syncs with EINVAL, until it is reopened. */
void break_syncs(wr_file file);
void reopen_file(wr_file file);
/* Whether it has O_DIRECT, and the kernel says that this bypasses its cache. */
bool is_really_direct(wr_file file);

/* Without a log: gives the block a new page that is this byte throughout. */
void put_page(wr_backend *backend, wr_file file, wr_block block, char byte);
/* A block's first byte: through the pool, or in the file behind that descriptor. */
char first_byte(wr_backend *backend, wr_file file, wr_block block);
char stored_byte(int fd, wr_block block);

/* Under the exclusive lock: gives the page a new version, as waitref.h says to, and returns it. */
uint64_t change_locked(wr_backend *backend, wr_buffer buffer, wr_file file, wr_block block);
/* Reads the page, checks it against the shadow copy, changes it, and leaves it pinned. */
wr_buffer change_and_keep(wr_backend *backend, wr_file file, wr_block block);
void change(wr_backend *backend, wr_file file, wr_block block);
/* These make new pages of file 0, without reading. */
void load(wr_backend *backend, wr_block first, uint32_t count);
void release(wr_backend *backend, wr_buffer buffer); /* unlocks and unpins */

/* Checks the page, through the pool, against the shadow copy. */
void check_latest(wr_backend *backend, wr_file file, wr_block block);
bool is_on_disk(wr_file file, wr_block block);
uint32_t count_on_disk(wr_block first, uint32_t count); /* of file 0, among pages ever changed */

/* Checkpoints, and checks that every change would then survive a crash. */
void checkpoint_and_check(wr_backend *backend);
void flush_whole_log(void);

typedef struct {
    wr_write_stream *stream;
    wr_backend *backend;
    void *memory;
} test_writer;

test_writer writer_begin(wr_backend *backend, uint32_t max_ios);
/* Adds a block of file 0, which it pins meanwhile. */
wr_status writer_add(const test_writer *writer, wr_block block);
void writer_end(const test_writer *writer);

/* Starts the writes of these blocks of file 0, and does not wait for them unless they are inline.
 */
void start_writes(wr_backend *backend, wr_block first, uint32_t count);

/* A ring for the backend's later pins, in memory that lasts as long as the case. */
wr_buffer_ring *use_new_ring(wr_backend *backend, uint32_t frames, uint32_t flags);

/* Bodies for tasks; the argument is a block of file 0. */
task_body change_block;
task_body write_block;
task_body checkpoint_task;

#endif
