/* The accesses behind seams/atomic_shim.h. */
#include "log/access.h"
#include "log_file.h"
#include "monitor.h"
#include "scheduler.h"

uint64_t sim_access(sim_operation operation, const void *word, uint32_t width, uint64_t expected,
                    uint64_t value, const char *file, uint32_t line)
{
    sim_take_turn((sim_step){operation, line, file, word, width});
    const uint64_t found = sim_word_at(word, width);

    if (operation != SIM_LOAD && operation != SIM_STORE) {
        sim_monitor_sharing("a read-modify-write");
    }
    if (operation == SIM_LOAD || (operation == SIM_CAS && found != expected)) {
        sim_record_value(found);
        return found;
    }
    if (operation == SIM_FETCH_ADD) {
        value += found;
    }
    if (width == sizeof(uint64_t)) {
        *(uint64_t *)word = value;
    } else {
        *(uint32_t *)word = (uint32_t)value;
    }
    sim_record_value(value);
    sim_monitor_store(word, found);
    if (sim.log != NULL && word == &sim.log->durable) {
        sim_check_acknowledged(value);
        SIM_REQUIRE(
            sim.pool->log_durable.unsafe_value >= value, SIM_WRONG_ANSWER,
            "a host can see a flush done, and be refused the write of a page that it covers");
    }
    return found;
}
