# `make help` lists the targets, and docs/setup.md the variables.

VERSION := $(shell sed -n 's/.*define WR_VERSION "\(.*\)"/\1/p' src/waitref.h)

.PHONY: all help clean verify verify-deep model proofs conformance apalache explain diagrams \
        replay configs any-size-hints check-pglog test demo lint format
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

all: ## build the libraries, the waitref tool, the examples and the SQLite extension

include mk/build.mk
include mk/install.mk

# A user's values go to Python through the environment, exactly as typed: a `$` in a file's name or
# in a log prefix is not make's to expand.
define pass_as_typed
override $1 := $$(value $1)
export $1
endef
$(foreach name,ONLY BUG LOG LOG_PREFIX APALACHE TLC_JAR PG_CONFIG POSTGRES_SOURCE DEBIAN_MIRROR,$(eval $(call pass_as_typed,$(name))))

NEED := sh tools/bootstrap.sh python

include mk/simulator.mk
include mk/sqlite.mk
include mk/ledger.mk
include mk/btree.mk
include mk/bench.mk

verify: ## run every check below, installing the checkers; ONLY=word selects, APALACHE=off or =path
model: ## check the specification with TLC
apalache: ## check the specification with Apalache, and fail if that cannot be had
proofs: ## prove the C against the specification with Frama-C and CBMC
conformance: ## validate traces against the specification
verify-deep: ## run the long checks that verify leaves out
explain: ## show a known bug's counterexample: BUG=B1
replay: ## force a counterexample on a real PostgreSQL: BUG=B1, and PG_CONFIG=path for your own
configs: ## regenerate model/configs/, the configurations for plain TLC
check-pglog: ## validate a PostgreSQL log: LOG=file, and LOG_PREFIX='%m [%p] ' if it asks
any-size-hints: ## note which helpers each goal of the proof for any size has used, to speed it up
diagrams: ## regenerate the figures and the tables in docs/

proofs replay: EXTRA_NEEDS := compiler
verify conformance: EXTRA_NEEDS := compiler liburing
verify-deep: EXTRA_NEEDS := compiler liburing sqlite
verify verify-deep model apalache proofs conformance explain replay configs check-pglog format:
	@$(NEED) $(EXTRA_NEEDS)
	@python3 -m tools $@

any-size-hints:
	@$(NEED)
	@python3 -m tools.any_size hints

diagrams:
	@$(NEED) compiler
	@python3 -m tools diagrams
	@python3 -m tools coverage-tables

# These build in a second make, which sees the compiler and the liburing just installed.
test: ## run the tests, installing what they need; ONLY=word selects
	@$(NEED) compiler c++ liburing pkg-config git strace sqlite mkfs
	@$(MAKE) -j$$(nproc) all
	@python3 -m tools test

demo: ## time joining IO in flight against waiting for it
	@$(NEED) compiler liburing
	@$(MAKE) -j$$(nproc) all
	@python3 -m bench.demo

lint: ## run the linters, and compile with warnings as errors
	@$(NEED) compiler liburing sqlite
	@$(MAKE) -j$$(nproc) all drivers examples bench-programs WERROR=1 BUILD=$(BUILD)/lint
	@$(MAKE) -j$$(nproc) all WERROR=1 LIBURING=off BUILD=$(BUILD)/lint-without-liburing >/dev/null
	@python3 -m tools lint

format: ## reformat the C and the Python

clean: ## remove build/; the installed checkers stay in .tools/
	rm -rf build

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.* ## \(.*\)/\1\t\2/p' Makefile mk/*.mk | expand -t 14
