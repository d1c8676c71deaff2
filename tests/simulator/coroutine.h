/* A stack for each thread. SIM_NOBODY stands for the stack that called sim_run. */
#ifndef SIM_COROUTINE_H
#define SIM_COROUTINE_H

#include "simulator.h"

/* The next switch to `actor` calls `body` afresh. It must not return. */
void sim_coroutine_restart(sim_actor actor, void (*body)(void));

void sim_coroutine_switch(sim_actor to);

/* Calls `body` on this stack. Returns when it does, or at sim_coroutine_abandon on any stack. */
void sim_coroutine_guard(void (*body)(void));
_Noreturn void sim_coroutine_abandon(void);

#endif
