/* A file or block device whose blocks go through the pool. */
#ifndef WAITREF_CLI_DATA_FILE_H
#define WAITREF_CLI_DATA_FILE_H

#include <sys/stat.h>

#include "options.h"

typedef struct {
    const char *path;
    struct stat identity;
    uint64_t blocks; /* a partial last block included */
    uint32_t block_size;
    int fd;
    bool direct;
} data_file;

/* Opens it for reading, or complains and returns false. */
bool data_file_open(data_file *file, const char *path, const common_options *common);
void data_file_close(data_file *file);

/* Hooks under which wr_file n is files[n]. */
wr_hooks data_file_hooks(data_file *files);

/* Reports an error of the library's by the file's path. Returns false. */
bool data_file_complain(const data_file *file, const wr_error *error);

/* Whether writing to one would change the other, whatever their names. */
bool same_storage(const struct stat *one, const struct stat *other);

#endif
