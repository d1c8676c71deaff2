/* What the kernel's model and the scenarios may ask of Relacy. None of it orders memory. */
#ifndef MEMORY_CHECKER_HPP
#define MEMORY_CHECKER_HPP

#include "shim.hpp"

constexpr size_t REGION_SIZE = 48 * 1024;
constexpr unsigned MOST_THREADS = 7; /* backends, and reads in rings */

/*
 * The memory that is checked. Any plain access to it can be a data race. An atomic word exists
 * once set-up has stored to it.
 */
extern unsigned char region[REGION_SIZE];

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
