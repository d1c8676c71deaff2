/* The sizes that SQLite's file format fixes. */
#ifndef WAITREF_SQLITE_FORMAT_H
#define WAITREF_SQLITE_FORMAT_H

#define FILE_HEADER_SIZE 100U
#define MIN_PAGE_SIZE 512U
#define MAX_PAGE_SIZE 65536U
#define MIN_USABLE_SIZE 480U

#endif
