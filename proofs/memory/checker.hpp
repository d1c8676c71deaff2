/* What the kernel's model and the scenarios may ask of Relacy. None of it orders memory. */
#ifndef MEMORY_CHECKER_HPP
#define MEMORY_CHECKER_HPP

#include "os/atomic.h"

constexpr size_t REGION_SIZE = 112 * 1024;
constexpr unsigned MOST_THREADS = 7; /* backends, their workers, and IOs in flight */

/* The memory that is checked. Any plain access to it can be a data race. */
extern unsigned char region[REGION_SIZE];

/*
 * Makes an atomic word of 0, unless there is one. Every use must come after it. A store in set-up
 * makes one too.
 */
void make_word(void *address);

/*
 * The same, for a word that no other thread acts on, or that nobody changes. A preemption just
 * before an access to it is as good as one just after, so the bounded search tries only the second.
 * make_word undoes that.
 */
void make_inert_word(void *address);

#define CALLER __builtin_return_address(0)

/* Ignores an address outside the region. */
void plain_access(const void *address, size_t size, bool write, const void *pc);

[[noreturn]] void fail_at(const char *message, const source_place &place);

#define REQUIRE(condition, claim) ((condition) ? (void)0 : fail_at("false: " claim, HERE))

/* A number below `count`, which the search chooses. */
unsigned choose(unsigned count);

bool can_spawn();

/* The one exception: the new thread sees all that the caller has done. */
void spawn(void (*body)(void *), void *argument);

/* The last value stored, whether or not this thread could know it. */
uint64_t latest(const wr_atomic64 *word);

/* Others may run here. */
void switch_point();

/* Others must run here. */
void give_way();

void park_on(const void *address);
void unpark_all(const void *address);

/* Defined by host.cpp. Set-up comes before everything, and tear-down after it. */
bool select_scenario(const char *name);
void list_scenarios();
void set_up();
void run_backends();
void tear_down();

#endif
