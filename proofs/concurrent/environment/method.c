/* Whether IO goes through rings. No harness calls a method: Frama-C WP proves what does. */
#include "environment.h"

wr_io_method any_method;
wr_io_method own_method;

void any_methods(void)
{
    backend.aio.pool.method = &any_method;
    backend.aio.own_method = &own_method;
    any_method.has_ring = nondet_bool();
    own_method.has_ring = any_method.has_ring && nondet_bool();
}
