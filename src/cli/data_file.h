/* A file that a command reads or writes. */
#ifndef WAITREF_CLI_DATA_FILE_H
#define WAITREF_CLI_DATA_FILE_H

#include <sys/stat.h>

#include "options.h"
#include "team.h"

/* A command's files, by wr_file. */
enum {
    INPUT_FILE,
    OUTPUT_FILE
};

typedef struct {
    const char *path;
    const char *verb; /* "read" or "write to", for messages */
    struct stat identity;
    uint64_t bytes;
    uint64_t blocks; /* a partial last block included */
    uint32_t block_size;
    int fd;
    bool direct;
    bool sized; /* otherwise it has no blocks for the pool, as a pipe or a file of /proc has none */
} data_file;

static inline uint64_t data_file_blocks_in(const data_file *file, uint64_t bytes)
{
    return (bytes + file->block_size - 1) / file->block_size;
}

/* Each call that returns false has complained. */

/* Opens it for reading, and prepares it if it is sized. */
bool data_file_open(data_file *file, const char *path, const common_options *common);
void data_file_close(data_file *file);

/* Turns O_DIRECT on or off, as file->direct says, and measures the file. */
bool data_file_prepare(data_file *file);

/* These two only complain. */
bool data_file_refuse_direct(const data_file *file);
bool data_file_refuse_shrunk(const data_file *file, wr_block block);

/* Whether the pool can use the file, if that is sized. */
bool data_file_suits(const data_file *file, const wr_pool *pool);

/* Hooks under which wr_file n is files[n]. */
wr_hooks data_file_hooks(data_file *files);

/* Stops the team, and reports the backend's last error by the path of the file that it names. */
void data_file_fail(const data_file *files, const team_pass *pass);

/* Fails the team unless the input's page holds all that it did when the file was measured. */
bool data_file_page_is_whole(const data_file *input, const team_pass *pass, wr_buffer buffer,
                             wr_block block);

#endif
