# `make install installcheck` runs t/ against the server that PG_CONFIG describes. That server
# needs io_uring, contrib's pg_buffercache and --enable-tap-tests.

MODULES = aio_stop
TAP_TESTS = 1
PG_CFLAGS = -Wno-declaration-after-statement

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
