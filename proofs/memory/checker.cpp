/*
 * The only file that sees Relacy.
 *
 *   checker                                      lists the scenarios
 *   checker SCENARIO random|bound N [FILE LINE ORDER]
 *
 * N counts seeds or preemptions. The order written at FILE:LINE is replaced by ORDER. The exit
 * status is 0 for a pass and FOUND for a counterexample.
 */
#include "checker.hpp"

#include <relacy/relacy.hpp>

/* Relacy's heap is not under test, and would add choices to the search. */
#undef new
#undef delete

alignas(4096) unsigned char region[REGION_SIZE];

namespace
{

constexpr int WRONG_USAGE = 2;
constexpr int FOUND = 3;
constexpr unsigned MOST_WORDS = 320;
constexpr unsigned MOST_STEPS = 20000;
constexpr size_t CELL_SIZE = 4;

using word_t = rl::atomic<uint64_t>;

/* Four bytes of the region. */
struct cell {
    word_t *word;
    bool inert;
    rl::var_data *accesses;
    const void *last_reader;
    const void *last_writer;
};

struct thread_start {
    void (*body)(void *);
    void *argument;
};

struct thread_state {
    const void *parked_on;
    source_place last_place;
};

struct execution_state {
    bool concurrent;
    unsigned switch_odds;
    unsigned spawned;
    unsigned finished;
    unsigned words;
    unsigned touched;
    thread_start starts[MOST_THREADS];
    thread_state threads[MOST_THREADS];
};

cell cells[REGION_SIZE / CELL_SIZE];
cell *touched_cells[REGION_SIZE / CELL_SIZE];
alignas(word_t) unsigned char word_storage[MOST_WORDS][sizeof(word_t)];
execution_state execution;
order weakened = {strength::relaxed, {"", "", 0}};

rl::debug_info info_of(const source_place &place)
{
    return {place.function, place.file, place.line};
}

thread_state &this_thread()
{
    return execution.threads[rl::thread_index()];
}

rl::memory_order in_force(const order &how)
{
    constexpr rl::memory_order orders[] = {rl::mo_relaxed, rl::mo_acquire, rl::mo_release,
                                           rl::mo_acq_rel};
    const bool chosen = how.written != strength::relaxed && how.place.line == weakened.place.line &&
                        strcmp(how.place.file, weakened.place.file) == 0;

    return orders[static_cast<int>(chosen ? weakened.written : how.written)];
}

size_t offset_of(const void *address)
{
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(region);
}

cell &cell_at(size_t offset)
{
    cell &found = cells[offset / CELL_SIZE];

    if (found.accesses == nullptr) {
        found.accesses = rl::ctx().var_ctor();
        touched_cells[execution.touched++] = &found;
    }
    return found;
}

/* tools/memory turns each pc into a file and a line. */
[[noreturn]] void report_race(const cell &raced, bool write, const void *pc)
{
    static char message[200];

    (void)snprintf(message, sizeof message,
                   "data race: %s at pc=%p; last written at pc=%p, last read at pc=%p",
                   write ? "write" : "read", pc, raced.last_writer, raced.last_reader);
    fail_at(message, {"", "", 0});
}

cell &word_cell(const void *address, const source_place &place, bool may_make)
{
    if (offset_of(address) >= REGION_SIZE) {
        fail_at("an atomic access outside the region", place);
    }
    cell &found = cell_at(offset_of(address));

    if (found.word == nullptr) {
        if (!may_make || execution.words == MOST_WORDS) {
            fail_at("an atomic word that set-up did not make", place);
        }
        found.word = new (word_storage[execution.words++]) word_t;
        const rl::preemption_disabler no_switch(rl::ctx());

        found.word->store(0, rl::mo_relaxed, info_of(place));
    }
    return found;
}

/* It counts as a read too, so that it races with a plain store to the same word. */
template <typename operation>
uint64_t atomic_access(const void *address, const order &how, const void *pc, operation operate)
{
    const cell &found = word_cell(address, how.place, !execution.concurrent);

    if (!found.inert) {
        this_thread().last_place = how.place;
    }
    if (execution.concurrent && (!found.inert || rl::ctx().is_random_sched())) {
        switch_point();
    }
    plain_access(address, CELL_SIZE, false, pc);
    const rl::preemption_disabler no_second_switch(rl::ctx());

    return operate(*found.word, in_force(how), info_of(how.place));
}

uint64_t load(const void *address, const order &how, const void *pc)
{
    return atomic_access(address, how, pc,
                         [](word_t &word, auto mo, auto info) { return word.load(mo, info); });
}

void store(void *address, uint64_t value, const order &how, const void *pc)
{
    (void)atomic_access(address, how, pc, [=](word_t &word, auto mo, auto info) {
        word.store(value, mo, info);
        return value;
    });
}

uint64_t cas(void *address, uint64_t expected, uint64_t value, const order &success,
             const order &failure, const void *pc)
{
    return atomic_access(address, success, pc, [&](word_t &word, auto mo, auto info) {
        (void)word.compare_exchange_strong(expected, value, mo, info, in_force(failure), info);
        return expected;
    });
}

void nothing(void * /*argument*/)
{
}

/* Relacy ends by running the unused threads in every order, unless they start one at a time. */
void finish_thread()
{
    this_thread().last_place = {};
    if (execution.finished++ == execution.spawned && can_spawn()) {
        spawn(nothing, nullptr);
    }
}

void *run_thread(void *argument)
{
    const thread_start &start = *static_cast<thread_start *>(argument);

    start.body(start.argument);
    finish_thread();
    return nullptr;
}

void forget_cells()
{
    for (unsigned i = 0; i < execution.touched; i++) {
        *touched_cells[i] = {};
    }
    execution = {};
}

struct scenario_test : rl::test_suite<scenario_test, 1> {
    static constexpr rl::thread_id_t dynamic_thread_count = MOST_THREADS - 1;

    static void before()
    {
        forget_cells();
        execution.switch_odds = 1;
        set_up();
        execution.switch_odds = rl::ctx().is_random_sched() ? 1U << choose(6) : 1;
        execution.concurrent = true;
    }

    static void thread(unsigned /*index*/)
    {
        run_backends();
        finish_thread();
    }

    static void after()
    {
        execution.concurrent = false;
        tear_down();
        for (unsigned i = 0; i < execution.touched; i++) {
            rl::ctx().var_dtor(touched_cells[i]->accesses);
            if (touched_cells[i]->word != nullptr) {
                touched_cells[i]->word->~word_t();
            }
        }
    }
};

bool select_weakening(const char *file, const char *line, const char *name)
{
    constexpr const char *names[] = {"relaxed", "acquire", "release"};

    weakened.place = {"", file, static_cast<unsigned>(strtoul(line, nullptr, 10))};
    for (int i = 0; i < 3; i++) {
        if (strcmp(name, names[i]) == 0) {
            weakened.written = static_cast<strength>(i);
            return true;
        }
    }
    return false;
}

/* Relacy's simulate, without compiling the scheduler that is not used. */
template <typename scheduler> int search(rl::test_params &params)
{
    rl::ostringstream failed_choices;
    rl::ostringstream unused;

    if (rl::run_test<scenario_test, scheduler>(params, failed_choices, false) ==
        rl::test_result_success) {
        std::cout << "executions: " << params.stop_iteration << '\n';
        return 0;
    }
    params.initial_state = failed_choices.str();
    params.collect_history = true;
    (void)rl::run_test<scenario_test, scheduler>(params, unused, true);
    for (unsigned i = 0; i < MOST_THREADS; i++) {
        const thread_state &thread = execution.threads[i];

        if (thread.last_place.line != 0) {
            std::cout << "unfinished: thread " << i
                      << (thread.parked_on != nullptr ? " sleeps after " : " is at ")
                      << thread.last_place.file << ':' << thread.last_place.line << '\n';
        }
    }
    return FOUND;
}

} // namespace

void plain_access(const void *address, size_t size, bool write, const void *pc)
{
    const size_t start = offset_of(address);

    if (start >= REGION_SIZE || !execution.concurrent) {
        return;
    }
    rl::thread_info_base &thread = *rl::ctx().threadx_;

    for (size_t at = start - start % CELL_SIZE; at < start + size; at += CELL_SIZE) {
        cell &touched = cell_at(at);

        if (!(write ? touched.accesses->store(thread) : touched.accesses->load(thread))) {
            report_race(touched, write, pc);
        }
        (write ? touched.last_writer : touched.last_reader) = pc;
    }
}

uint64_t wr_load64(const wr_atomic64 *word, const order &how)
{
    return load(word, how, CALLER);
}

uint32_t wr_load32(const wr_atomic32 *word, const order &how)
{
    return static_cast<uint32_t>(load(word, how, CALLER));
}

void wr_store64(wr_atomic64 *word, uint64_t value, const order &how)
{
    store(word, value, how, CALLER);
}

void wr_store32(wr_atomic32 *word, uint32_t value, const order &how)
{
    store(word, value, how, CALLER);
}

uint64_t wr_cas64(wr_atomic64 *word, uint64_t expected, uint64_t value, const order &success,
                  const order &failure)
{
    return cas(word, expected, value, success, failure, CALLER);
}

uint32_t wr_cas32(wr_atomic32 *word, uint32_t expected, uint32_t value, const order &success,
                  const order &failure)
{
    return static_cast<uint32_t>(cas(word, expected, value, success, failure, CALLER));
}

uint64_t wr_exchange64(wr_atomic64 *word, uint64_t value, const order &how)
{
    return atomic_access(word, how, CALLER, [=](word_t &found, auto mo, auto info) {
        return found.exchange(value, mo, info);
    });
}

uint64_t wr_fetch_add64(wr_atomic64 *word, uint64_t amount, const order &how)
{
    return atomic_access(word, how, CALLER, [=](word_t &found, auto mo, auto info) {
        return found.fetch_add(amount, mo, info);
    });
}

void wr_fence(const order &how)
{
    const rl::preemption_disabler no_switch(rl::ctx());

    if (in_force(how) != rl::mo_relaxed) {
        rl::atomic_thread_fence(in_force(how), info_of(how.place));
    }
}

void fail_at(const char *message, const source_place &place)
{
    static char text[400];

    (void)snprintf(text, sizeof text, place.line != 0 ? "%s, at %s:%u" : "%s", message, place.file,
                   place.line);
    rl::ctx().fail_test(text, rl::test_result_user_assert_failed, info_of(place));
    abort();
}

unsigned choose(unsigned count)
{
    return rl::rand(count);
}

bool can_spawn()
{
    return execution.spawned + 1 < MOST_THREADS;
}

void spawn(void (*body)(void *), void *argument)
{
    thread_start &start = execution.starts[execution.spawned++];

    start = {body, argument};
    (void)rl::ctx().create_thread(run_thread, &start);
}

void make_word(void *address)
{
    word_cell(address, HERE, true).inert = false;
}

void make_inert_word(void *address)
{
    word_cell(address, HERE, true).inert = true;
}

uint64_t latest(const wr_atomic64 *word)
{
    return word_cell(word, HERE, false).word->debug_value();
}

/*
 * Relacy's random search may switch at every step, so that one thread hardly ever stalls while
 * another does a whole eviction. Each seed therefore draws its own odds of a switch.
 */
void switch_point()
{
    if (execution.switch_odds == 1 || choose(execution.switch_odds) == 0) {
        rl::ctx().sched();
    }
}

void give_way()
{
    rl::ctx().yield(1, info_of(this_thread().last_place));
}

void park_on(const void *address)
{
    this_thread().parked_on = address;
    (void)rl::ctx().park_current_thread(false, false, false, info_of(this_thread().last_place));
}

void unpark_all(const void *address)
{
    for (unsigned i = 0; i < MOST_THREADS; i++) {
        if (execution.threads[i].parked_on == address) {
            execution.threads[i].parked_on = nullptr;
            rl::ctx().unpark_thread(static_cast<rl::thread_id_t>(i), false,
                                    info_of(this_thread().last_place));
        }
    }
}

int main(int count, char **words) // NOLINT(bugprone-exception-escape): an abort is the report
{
    if (count == 1) {
        list_scenarios();
        return 0;
    }
    if ((count != 4 && count != 7) || !select_scenario(words[1]) ||
        (count == 7 && !select_weakening(words[4], words[5], words[6]))) {
        std::cerr << "usage: checker SCENARIO random|bound N [FILE LINE ORDER]\n";
        return WRONG_USAGE;
    }
    std::ostream nowhere(nullptr);
    rl::test_params params;

    params.progress_stream = &nowhere;
    params.execution_depth_limit = MOST_STEPS;
    params.iteration_count = params.context_bound = strtoul(words[3], nullptr, 10);
    if (strcmp(words[2], "bound") == 0) {
        params.search_type = rl::sched_bound;
        return search<rl::context_bound_scheduler<MOST_THREADS>>(params);
    }
    return search<rl::random_scheduler<MOST_THREADS>>(params);
}
