#include "waits.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

void add_wait(wait_list *list, double seconds)
{
    if (list->count == list->capacity) {
        list->capacity = (2 * list->capacity) + 1024;
        double *larger = realloc(list->seconds, list->capacity * sizeof seconds);
        require(larger != NULL, "realloc");
        list->seconds = larger;
    }
    list->seconds[list->count++] = seconds;
}

static int ascending(const void *left, const void *right)
{
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* By nearest rank, so it is a wait that did occur. */
static double microseconds_at(const wait_list *sorted, size_t thousandths)
{
    return sorted->seconds[(((sorted->count * thousandths) + 999) / 1000) - 1] * 1e6;
}

void print_waits(wait_list *list)
{
    qsort(list->seconds, list->count, sizeof *list->seconds, ascending);
    printf("\"calls\": %zu, \"median_us\": %.3f, \"p999_us\": %.3f, \"worst_us\": %.3f}\n",
           list->count, microseconds_at(list, 500), microseconds_at(list, 999),
           microseconds_at(list, 1000));
    free(list->seconds);
    *list = (wait_list){0};
}
