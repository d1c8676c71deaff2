# The benchmarks: docs/performance.md gives their method.

BENCH_PROGRAMS := $(patsubst bench/programs/%.c,$(BUILD)/bench/%,$(wildcard bench/programs/*.c))
BENCH_SUPPORT := $(call objects,bench/programs/support/*.c)
$(foreach name,PEER ROUNDS,$(eval $(call pass_as_typed,$(name))))

.PHONY: bench bench-programs
bench-programs: $(BENCH_PROGRAMS)

$(BENCH_PROGRAMS): $(BUILD)/bench/%: $(BUILD)/obj/bench/programs/%.o $(BENCH_SUPPORT) \
                                     $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

$(BUILD)/bench/btree_insert: $(BTREE_OBJECTS)

# Without fio its rows say NOT RUN, and the rest still stand.
bench: ## time reads and writes against fio, pread, mmap and PEER='command'; ONLY=word, ROUNDS=n
	@$(NEED) compiler liburing
	@command -v fio >/dev/null || sh tools/apt-install.sh fio >&2 || true
	@$(MAKE) all bench-programs
	@python3 -m bench.suite --build $(BUILD) --only="$$ONLY" --peer="$$PEER" \
	    $${ROUNDS:+--rounds="$$ROUNDS"}
