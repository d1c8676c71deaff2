/* A function run in another thread, with a backend of its own. */
#ifndef WAITREF_TESTS_TASK_H
#define WAITREF_TESTS_TASK_H

#include <pthread.h>

#include "rig.h"

typedef void task_body(wr_backend *backend, uint64_t argument);

typedef struct {
    pthread_t thread;
    task_body *body;
    wr_backend *backend;
    uint64_t argument;
    atomic_bool started;
    atomic_bool finished;
} test_task;

void task_start(test_task *task, task_body *body, uint64_t argument);
/* Starts it, and checks that it has not finished a while later. A slow machine cannot fail this. */
void task_start_blocked(test_task *task, task_body *body, uint64_t argument);
void task_join(test_task *task);
/* Runs four at once, with the arguments 0 to 3, until all have ended. */
void task_run_four(task_body *body);

/* A body: read_and_check on that block of file 0. */
task_body read_block;

/* Runs the body in a forked process, which attaches anew, and checks that it succeeds. */
pid_t process_start(task_body *body, uint64_t argument);
void process_join(pid_t process);

#endif
