/* Files whose every byte can be predicted, and ways to make reading them fail or stall. */
#ifndef WAITREF_TESTS_FILES_H
#define WAITREF_TESTS_FILES_H

#include "harness.h"

typedef struct {
    int fd;       /* the one that the pool is given; its number never changes */
    int readable; /* buffered or O_DIRECT, as the setting says */
    int writable; /* write-only */
    int gate;     /* the pipe's other end, after file_stall */
    uint64_t bytes;
    uint64_t seed; /* of the contents; 0 while there is no file */
} test_file;

void file_create(test_file *file, uint64_t bytes, uint64_t seed);
void file_close(test_file *file);

/* Changes the file behind the pool's back. With the same seed, old bytes stay as they were. */
void file_rewrite(test_file *file, uint64_t bytes, uint64_t seed);

/* Later reads fail with EBADF. */
void file_break(const test_file *file);
/* Later reads stay in flight until they are fed: the descriptor becomes a pipe's. */
void file_stall(test_file *file);
/* Gives a stalled read these bytes of the file. */
void file_feed(const test_file *file, uint64_t offset, size_t length);
/* Fails the reads that are still stalled. */
void file_end_stall(test_file *file);
/* Undoes file_break or file_stall, for later reads. */
void file_mend(const test_file *file);

/* The contents at an offset that, like the length, is a multiple of 8. */
void file_contents(uint64_t seed, uint64_t offset, void *bytes, size_t length);

#endif
