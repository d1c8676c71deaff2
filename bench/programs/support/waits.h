/* The times that single calls took, and their percentiles. */
#ifndef WAITREF_BENCH_WAITS_H
#define WAITREF_BENCH_WAITS_H

#include <stddef.h>

/* Starts as all zeros. */
typedef struct {
    double *seconds;
    size_t count, capacity;
} wait_list;

void add_wait(wait_list *list, double seconds);

/* Ends the program's JSON object with the count, median, 99.9th percentile and worst of some. */
void print_waits(wait_list *list);

#endif
