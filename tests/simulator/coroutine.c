/* ucontext makes a system call at each switch, so it only enters a stack, once; _longjmp does the
 * rest. */
#undef _FORTIFY_SOURCE /* whose longjmp refuses to change stacks */

#include "coroutine.h"

#include <setjmp.h>
#include <ucontext.h>

enum {
    STACK_BYTES = 256 * 1024
};

typedef struct coroutine {
    jmp_buf base;
    jmp_buf paused;
    void (*body)(void);
    bool entered;
    bool fresh;
} coroutine;

static coroutine coroutines[SIM_NOBODY + 1];
static sim_actor running = SIM_NOBODY;
static jmp_buf guard;

static void stack_base(void)
{
    coroutines[running].entered = true;
    (void)_setjmp(coroutines[running].base);
    coroutines[running].body();
}

static void enter_stack(void)
{
    static _Alignas(64) char stacks[SIM_DEVICE][STACK_BYTES];
    static ucontext_t context;

    (void)getcontext(&context);
    context.uc_stack.ss_sp = stacks[running];
    context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, stack_base, 0);
    (void)setcontext(&context);
}

void sim_coroutine_restart(sim_actor actor, void (*body)(void))
{
    coroutines[actor].body = body;
    coroutines[actor].fresh = true;
}

void sim_coroutine_switch(sim_actor to)
{
    if (to == running) {
        return;
    }
    if (_setjmp(coroutines[running].paused) != 0) {
        return;
    }
    running = to;
    if (!coroutines[to].fresh) {
        _longjmp(coroutines[to].paused, 1);
    }
    coroutines[to].fresh = false;
    if (coroutines[to].entered) {
        _longjmp(coroutines[to].base, 1);
    }
    enter_stack();
}

void sim_coroutine_guard(void (*body)(void))
{
    if (_setjmp(guard) == 0) {
        body();
    }
}

void sim_coroutine_abandon(void)
{
    running = SIM_NOBODY;
    _longjmp(guard, 1);
}
