# The benchmarks: docs/performance.md gives their method.

BENCH_PROGRAMS := $(patsubst bench/programs/%.c,$(BUILD)/bench/%,$(wildcard bench/programs/*.c))
BENCH_SUPPORT := $(call objects,bench/programs/support/*.c)
$(foreach name,PEER ROUNDS,$(eval $(call pass_as_typed,$(name))))

.PHONY: bench bench-programs bench-cure
bench-programs: $(BENCH_PROGRAMS)

$(BENCH_PROGRAMS): $(BUILD)/bench/%: $(BUILD)/obj/bench/programs/%.o $(BENCH_SUPPORT) \
                                     $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

$(BUILD)/bench/btree_insert $(BUILD)/bench/btree_skewed: $(BTREE_OBJECTS)

# The descent has Berkeley DB's pool for a rival if that is installed, and is rebuilt when it comes.
HAVE_LIBDB = $(shell echo 'int main(void) { return !db_create; }' | \
    $(CC) $(CPPFLAGS) -include db.h -x c - $(LDFLAGS) -ldb -o /dev/null 2>/dev/null && echo yes)
$(BUILD)/bench/libdb: FORCE
	@mkdir -p $(@D)
	@echo "$(HAVE_LIBDB)" >$@.$$$$; $(replace_if_changed)
$(BUILD)/obj/bench/programs/descent.o: $(BUILD)/bench/libdb
$(BUILD)/obj/bench/programs/descent.o: private COMPILE += $(if $(HAVE_LIBDB),-DWITH_BERKELEY_DB)
$(BUILD)/bench/descent: private LIBS += $(if $(HAVE_LIBDB),-ldb)

# Without fio or Berkeley DB their figures say NOT RUN, and the rest still stand.
bench: ## time reads and writes against fio, pread, mmap, Berkeley DB and PEER='command', and then SQLite; ONLY=word, ROUNDS=n
	@$(NEED) compiler liburing
	@command -v fio >/dev/null || sh tools/apt-install.sh fio >&2 || true
	@test -n "$(HAVE_LIBDB)" || sh tools/apt-install.sh libdb-dev >&2 || true
	@$(MAKE) all bench-programs
	@test "$$ONLY" = sqlite || python3 -m bench.suite --build $(BUILD) --only="$$ONLY" \
	    --peer="$$PEER" $${ROUNDS:+--rounds="$$ROUNDS"}
	@case "$$ONLY" in "" | sqlite) $(MAKE) bench-sqlite ONLY= ;; esac

bench-cure: ## time PostgreSQL with and without examples/postgres-hang/cure.patch; ROUNDS=n
	@$(NEED) compiler liburing
	@python3 -m bench.postgres_cure
