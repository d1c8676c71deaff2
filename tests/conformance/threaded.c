/*
 * Records real threads using a real file through real io_uring and real futexes. It is built on
 * serial_shim.h, and linked with --wrap for wr_os_sleep and wr_os_wake_all.
 *
 *   threaded FILE ROUNDS read|write
 *
 * FILE is written first. Exit status 77: the kernel refuses io_uring, or O_DIRECT for "write".
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "buffer/header.h"
#include "recorder.h"

enum {
    THREADS = 3,
    BUFFERS = 8,
    DEPTH = 2,
    BLOCK_SIZE = 4096,
    FILE_BLOCKS = 10,
    LAST_BLOCK_BYTES = 100,
    STREAM_LENGTH = 8,
    TURNS_PER_SWITCH = 6,
    SKIPPED = 77
};

typedef struct user {
    wr_backend *backend;
    uint32_t number;
    uint32_t rounds;
    uint32_t left; /* of its stream */
    wr_block block;
} user;

/* The token is handed on in the order asked for: a mutex alone would go back to its last holder. */
static pthread_mutex_t token_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t token_moved = PTHREAD_COND_INITIALIZER;
static uint64_t tickets_drawn, ticket_served;
static unsigned short dice[3];
static _Thread_local uint32_t thread_number = RECORDER_MAX_THREADS;
static int data_file;
static bool writing;
static uint32_t log_end, log_durable;

static uint32_t below(uint32_t limit)
{
    return (uint32_t)nrand48(dice) % limit;
}

static void take_token(void)
{
    pthread_mutex_lock(&token_lock);
    for (const uint64_t ticket = tickets_drawn++; ticket != ticket_served;) {
        pthread_cond_wait(&token_moved, &token_lock);
    }
    pthread_mutex_unlock(&token_lock);
}

static void give_token(void)
{
    pthread_mutex_lock(&token_lock);
    ticket_served++;
    pthread_cond_broadcast(&token_moved);
    pthread_mutex_unlock(&token_lock);
}

uint32_t recorder_current_thread(void)
{
    return thread_number;
}

void serial_turn(const void *word)
{
    if (thread_number < RECORDER_MAX_THREADS && below(TURNS_PER_SWITCH) == 0) {
        give_token();
        take_token();
    }
    recorder_access(word);
}

/* Coming back is a step of its own: what follows must not be dated at another thread's access. */
static void resume(void)
{
    take_token();
    recorder_access(NULL);
}

void __real_wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns);
void __real_wr_os_wake_all(wr_atomic64 *word);

void __wrap_wr_os_sleep(wr_atomic64 *word, uint64_t seen, uint64_t longest_ns)
{
    give_token();
    __real_wr_os_sleep(word, seen, longest_ns);
    resume();
}

void __wrap_wr_os_wake_all(wr_atomic64 *word)
{
    serial_turn(NULL);
    __real_wr_os_wake_all(word);
}

static bool wait_without_token(wr_ring *ring, uint64_t longest_ns)
{
    give_token();
    const bool ready = wr_io_uring_method()->wait(ring, longest_ns);

    resume();
    return ready;
}

static void require(bool holds, const char *what)
{
    if (!holds) {
        (void)fprintf(stderr, "threaded: %s\n", what);
        exit(1);
    }
}

static int locate(void *context, wr_file file, wr_block block, wr_extent *extent)
{
    (void)context;
    (void)file;
    extent->fd = data_file;
    extent->offset = block * BLOCK_SIZE;
    return 0;
}

/* Mostly forwards, with repeats and jumps, and now and then past the end of the file. */
static wr_next next_block(void *context, wr_file *file, wr_block *block, void *data)
{
    user *self = context;

    (void)file;
    (void)data;
    self->block = (self->block + (below(4) == 0 ? below(FILE_BLOCKS) : 1)) % (FILE_BLOCKS + 1);
    *block = self->block;
    return self->left-- > 0 ? WR_NEXT_BLOCK : WR_NEXT_END;
}

static void stream_some(user *self)
{
    const wr_stream_config config = {.size = sizeof config,
                                     .flags = below(3),
                                     .next_block = next_block,
                                     .context = self,
                                     .max_look_ahead = BUFFERS};
    const size_t size = wr_stream_size(&config, NULL);
    void *memory = malloc(size);
    wr_stream *stream = NULL;
    wr_buffer buffer = WR_NO_BUFFER;

    self->left = STREAM_LENGTH;
    require(wr_stream_begin(self->backend, &config, memory, size, &stream) == WR_OK, "no stream");
    while (below(STREAM_LENGTH) != 0 && wr_stream_next(stream, &buffer, NULL) == WR_OK) {
        (void)wr_unpin_buffer(self->backend, buffer);
    }
    wr_stream_end(stream);
    free(memory);
}

/* Half of the time it leaves the read in flight, for another thread to complete. */
static void read_range(user *self)
{
    const wr_block first = below(FILE_BLOCKS - 2);
    wr_read read;

    if (wr_start_read_buffers(self->backend, &read, 0, first, 1 + below(3)) != WR_OK) {
        return;
    }
    if (below(2) == 0) {
        require(wr_wait_read_buffers(self->backend, &read) == WR_OK, "a read failed");
        require(*(char *)wr_buffer_page(self->backend, read.buffers[0]) == (char)first,
                "a page is wrong");
    }
    for (uint32_t i = 0; i < read.count; i++) {
        (void)wr_unpin_buffer(self->backend, read.buffers[i]);
    }
}

static uint32_t durable_position(void)
{
    return log_durable;
}

static wr_log_position durable_log(void *context)
{
    (void)context;
    return log_durable;
}

static int flush_log(void *context, wr_backend *backend, wr_log_position position)
{
    (void)context;
    (void)backend;
    serial_turn(NULL);
    log_durable = position > log_durable ? (uint32_t)position : log_durable;
    return 0;
}

/* It changes a run of pages, and leaves them to eviction, to the cleaner or to a checkpoint. */
static void change_range(user *self)
{
    const wr_block first = below(FILE_BLOCKS - 2);
    const wr_block end = first + 1 + below(2);
    wr_buffer buffer = WR_NO_BUFFER;

    for (wr_block block = first;
         block < end && wr_read_buffer(self->backend, 0, block, &buffer) == WR_OK; block++) {
        require(wr_lock_buffer(self->backend, buffer, WR_LOCK_EXCLUSIVE) == WR_OK &&
                    wr_mark_dirty(self->backend, buffer, ++log_end) == WR_OK &&
                    wr_unlock_buffer(self->backend, buffer) == WR_OK,
                "a change failed");
        require(below(4) != 0 || wr_write_buffer(self->backend, buffer) == WR_OK, "a write failed");
        WR_TRACE(Return, NULL, 0, 0);
        (void)wr_unpin_buffer(self->backend, buffer);
    }
}

static void write_pages(user *self)
{
    require((below(2) == 0 ? wr_checkpoint(self->backend, NULL)
                           : wr_clean_ahead(self->backend, BUFFERS, NULL)) == WR_OK,
            "writing failed");
    WR_TRACE(Return, NULL, 0, 0);
}

static void *run_user(void *context)
{
    user *self = context;

    thread_number = self->number;
    resume();
    for (uint32_t round = 0; round < self->rounds; round++) {
        static void (*const moves[])(user *) = {stream_some,  read_range,   read_range,
                                                change_range, change_range, write_pages};

        moves[below(writing ? 6 : 3)](self);
    }
    require(!writing || wr_checkpoint(self->backend, NULL) == WR_OK, "the last checkpoint failed");
    require(wr_backend_detach(self->backend) == WR_OK, "a pin is left");
    give_token();
    return NULL;
}

/* O_DIRECT, where the file system has it, keeps the reads in flight for long enough to be met. */
static bool write_data_file(const char *path)
{
    data_file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int block = 0; block < FILE_BLOCKS; block++) {
        const char page[BLOCK_SIZE] = {(char)block};
        const ssize_t length = block + 1 < FILE_BLOCKS ? BLOCK_SIZE : LAST_BLOCK_BYTES;

        require(write(data_file, page, (size_t)length) == length, "the file cannot be written");
    }
    (void)fsync(data_file);
    return fcntl(data_file, F_SETFL, O_DIRECT) == 0;
}

int main(int argc, char **argv)
{
    const wr_pool_config config = {.size = sizeof config,
                                   .blocks = BUFFERS,
                                   .block_size = BLOCK_SIZE,
                                   .max_backends = THREADS,
                                   .max_files = 1,
                                   .depth = DEPTH,
                                   .combine = 3,
                                   .method = WR_METHOD_IO_URING};
    const wr_hooks hooks = {
        .size = sizeof hooks, .locate = locate, .durable_log = durable_log, .flush_log = flush_log};
    const size_t size = wr_pool_size(&config, NULL);
    void *region = aligned_alloc(WR_REGION_ALIGNMENT, size);
    wr_io_method method = *wr_io_uring_method();
    user users[THREADS];
    pthread_t threads[THREADS];
    wr_pool *pool = NULL;

    require(argc == 4, "usage: threaded FILE ROUNDS read|write");
    writing = strcmp(argv[3], "write") == 0;
    /* Protocol has no sync on release: O_DIRECT needs none. */
    if ((!write_data_file(argv[1]) && writing) ||
        wr_pool_create(&config, region, size, &pool, NULL) != WR_OK) {
        return SKIPPED;
    }
    method.wait = wait_without_token;
    for (uint32_t i = 0; i < THREADS; i++) {
        users[i] = (user){.number = i, .rounds = (uint32_t)strtoul(argv[2], NULL, 10)};
        require(wr_backend_attach(pool, &hooks, &users[i].backend, NULL) == WR_OK, "no backend");
        users[i].backend->aio.pool.method = &method;
    }
    recorder_begin(pool, writing ? durable_position : NULL);
    for (uint32_t i = 0; i < THREADS; i++) {
        require(pthread_create(&threads[i], NULL, run_user, &users[i]) == 0, "no thread");
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("end passed\n");
    require(wr_pool_destroy(pool, NULL) == WR_OK, "a backend is left");
    free(region);
    return 0;
}
