#include "intercept.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IF_LISTED SECCOMP_RET_USER_NOTIF
#define OTHERWISE SECCOMP_RET_ALLOW
static const uint32_t LISTED[] = {SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register,
                                  SYS_pread64,        SYS_preadv,         SYS_preadv2,
                                  SYS_fadvise64,      SYS_eventfd2,       SYS_epoll_create1,
                                  SYS_epoll_ctl,      SYS_statx,          SYS_clone3};
#else
#define IF_LISTED SECCOMP_RET_ALLOW
#define OTHERWISE SECCOMP_RET_USER_NOTIF
/* A write is to an eventfd, or is a failed check's message. */
static const uint32_t LISTED[] = {
    SYS_close,          SYS_munmap,          SYS_exit,        SYS_exit_group, SYS_write,
    SYS_rt_sigprocmask, SYS_rt_sigaction,    SYS_sched_yield, SYS_getpid,     SYS_gettid,
    SYS_clock_gettime,  SYS_set_robust_list, SYS_rseq};
#endif

static atomic_int listener;
static atomic_bool judging;

void intercept_on(void)
{
    judging = true;
}

void intercept_off(void)
{
    judging = false;
}

/* A filter cannot be removed, but it ends with the last thread that has it. */
static void *run_filtered(void *body)
{
    struct sock_filter steps[COUNT_OF(LISTED) + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    size_t count = 1;
    for (size_t i = 0; i < COUNT_OF(LISTED); i++) {
        steps[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, LISTED[i],
                                                      COUNT_OF(LISTED) - i, 0);
    }
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, OTHERWISE);
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, IF_LISTED);
    struct sock_fprog program = {count, steps};
    EQUAL(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    long seccomp_listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
    if (seccomp_listener < 0 && errno == ENOSYS) {
        harness_skip("no seccomp");
    }
    AT_LEAST(seccomp_listener, 0);
    listener = (int)seccomp_listener;
    (*(void (**)(void))body)();
    intercept_off();
    return NULL;
}

static void answer_one_call(intercept_judge *judge)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
        CHECK(errno == ENOENT || errno == EINTR); /* the caller was interrupted, and calls again */
        return;
    }
    int refusal = judging ? judge(call.data.nr, (const uint64_t *)call.data.args) : 0;
    struct seccomp_notif_resp answer = {
        .id = call.id, .error = -refusal, .flags = refusal ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    CHECK(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0 || errno == ENOENT);
}

void intercept_run(void (*body)(void), intercept_judge *judge)
{
    pthread_t thread;
    listener = -1;
    EQUAL(pthread_create(&thread, NULL, run_filtered, (void *)&body), 0);
    NAP_UNTIL(listener >= 0);
    struct pollfd watched = {.fd = listener, .events = POLLIN};
    while ((watched.revents & POLLHUP) == 0) {
        if (poll(&watched, 1, -1) == 1 && (watched.revents & POLLIN) != 0) {
            answer_one_call(judge);
        }
    }
    EQUAL(pthread_join(thread, NULL), 0);
    EQUAL(close(listener), 0);
}
