/* The entry in a folder that `path` leads to, through any symbolic links. `fd` is its file. */
#ifndef WAITREF_CLI_FILE_NAME_H
#define WAITREF_CLI_FILE_NAME_H

/* Makes it survive a crash. Returns 0 or an errno. */
int file_name_sync(const char *path, int fd);

/* Removes it, unless it has come to name another file. */
void file_name_remove(const char *path, int fd);

#endif
