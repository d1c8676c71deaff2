/* A file or block device whose blocks go through the pool. */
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
} data_file;

/* Each call that returns false has complained. */

/* Opens it for reading. */
bool data_file_open(data_file *file, const char *path, const common_options *common);
void data_file_close(data_file *file);

/* Turns O_DIRECT on or off, as file->direct says, and measures the file. */
bool data_file_prepare(data_file *file);

/* Whether the pool's blocks suit the file's device. */
bool data_file_suits(const data_file *file, const wr_pool *pool);

/* Hooks under which wr_file n is files[n]. */
wr_hooks data_file_hooks(data_file *files);

/* Stops the team, and reports the backend's last error by the path of the file that it names. */
void data_file_fail(const data_file *files, const team_pass *pass);

/* Whether writing to one would change the other, whatever their names. */
bool same_storage(const struct stat *one, const struct stat *other);

#endif
