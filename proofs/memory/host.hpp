/* A scenario, and what the hosts in all of them do. */
#ifndef MEMORY_HOST_HPP
#define MEMORY_HOST_HPP

#include "buffer/header.h"
#include "kernel.hpp"

constexpr unsigned MOST_HOSTS = 3;
constexpr wr_file LOG_FILE = 1;
constexpr uint32_t FILE_BLOCKS =
    DISK_BLOCKS / 2; /* file 0 has the first half, and the logs the rest */

/*
 * Each host starts with a backend, unless the slots run out or it would have workers. It need not
 * finish its IO, or detach.
 */
struct scenario {
    const char *name;
    uint32_t buffers;
    uint32_t slots;
    uint32_t depth;
    kernel_settings kernel;
    void (*prepare)();
    void (*hosts[MOST_HOSTS])(wr_backend *&backend);
    void (*conclude)();
};

/* Each ends with one that has no name. */
extern const scenario read_scenarios[];
extern const scenario write_scenarios[];
extern const scenario method_scenarios[];
extern const scenario log_scenarios[];
extern const scenario flush_scenarios[];
extern const scenario peek_scenarios[];

extern wr_pool *pool;
extern wr_backend *backends[MOST_HOSTS];

/* Written by a host for itself or for `conclude`, or by `prepare` for all. */
extern wr_read reads[MOST_HOSTS];
extern wr_buffer pinned[MOST_HOSTS];
extern wr_wait_ref first_ref;

size_t host_of(wr_backend *&backend);

/* Leaves it null if there is no slot. */
void attach(wr_backend *&backend);
void detach(wr_backend *&backend);

wr_buffer pin(wr_backend *backend, wr_block block);
void unpin(wr_backend *backend, wr_buffer buffer);
void start_read(wr_backend *backend, wr_read &read, wr_block first, uint32_t count);
void wait_on(wr_backend *backend, wr_wait_ref ref);

page &page_in(const wr_backend *backend, wr_buffer buffer);

/* Requires a pinned buffer to be valid and to hold that block. */
void check_page(const wr_backend *backend, wr_buffer buffer, wr_block block);

/* Reads, checks and unpins. The pool may be full. */
void use_block(wr_backend *backend, wr_block block);

/* Waits, checks and unpins. */
void finish_read(wr_backend *backend, wr_read &read);

#endif
