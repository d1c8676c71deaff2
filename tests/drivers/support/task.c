#include "task.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void *run_task(void *argument)
{
    test_task *task = argument;
    /* Relaxed, or ThreadSanitizer would credit the library with this ordering. */
    atomic_store_explicit(&task->started, true, memory_order_relaxed);
    task->body(task->backend, task->argument);
    atomic_store_explicit(&task->finished, true, memory_order_relaxed);
    OK(wr_backend_detach(task->backend));
    return NULL;
}

void task_start(test_task *task, task_body *body, uint64_t argument)
{
    *task = (test_task){.body = body, .backend = rig_attach(), .argument = argument};
    EQUAL(pthread_create(&task->thread, NULL, run_task, task), 0);
}

void task_start_blocked(test_task *task, task_body *body, uint64_t argument)
{
    task_start(task, body, argument);
    while (!atomic_load_explicit(&task->started, memory_order_relaxed)) {
        nap();
    }
    for (int i = 0; i < 15; i++) {
        nap();
    }
    CHECK(!atomic_load_explicit(&task->finished, memory_order_relaxed));
}

void task_join(test_task *task)
{
    EQUAL(pthread_join(task->thread, NULL), 0);
}

void task_run_four(task_body *body)
{
    test_task tasks[4];
    for (uint64_t i = 0; i < COUNT_OF(tasks); i++) {
        task_start(&tasks[i], body, i);
    }
    for (uint64_t i = 0; i < COUNT_OF(tasks); i++) {
        task_join(&tasks[i]);
    }
}

void read_block(wr_backend *backend, uint64_t argument)
{
    read_and_check(backend, 0, argument);
}

pid_t process_start(task_body *body, uint64_t argument)
{
    pid_t process = fork();
    AT_LEAST(process, 0);
    if (process == 0) {
        EQUAL(prctl(PR_SET_PDEATHSIG, SIGKILL), 0); /* so that one that hangs ends with its case */
        wr_backend *backend = rig_attach();
        body(backend, argument);
        OK(wr_backend_detach(backend));
        _exit(0);
    }
    return process;
}

void process_join(pid_t process)
{
    int status = -1;
    EQUAL(waitpid(process, &status, 0), process);
    EQUAL(status, 0);
}
