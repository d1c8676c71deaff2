/* A scenario, and what the hosts in all of them do. */
#ifndef MEMORY_HOST_HPP
#define MEMORY_HOST_HPP

#include "buffer/backend.h"
#include "kernel.hpp"

constexpr unsigned MOST_HOSTS = 3;

/* Each host has a backend, unless the slots run out. It need not finish its IO, or detach. */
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

/* Ends with one that has no name. */
extern const scenario scenarios[];

extern wr_pool *pool;
extern wr_backend *backends[MOST_HOSTS];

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
