# The example engine of examples/ledger/.

.PHONY: bench-ledger

LEDGER_OBJECTS := $(call objects,examples/ledger/*.c)

all: $(BUILD)/ledger
examples: $(BUILD)/ledger $(BUILD)/ledger-journalled

$(BUILD)/ledger: $(LEDGER_OBJECTS) $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $^ $(LIBS) -o $@

# The same objects, with a record of every write and sync for the tests' power cuts.
$(BUILD)/ledger-journalled: $(LEDGER_OBJECTS) $(call objects,tests/ledger/journal.c) \
                            $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) -Wl,--wrap=wr_backend_attach $^ $(LIBS) -o $@

bench-ledger: ## time the example engine's commits and its recovery
	@$(NEED) compiler liburing
	@$(MAKE) all
	@python3 -m bench.ledger --ledger $(BUILD)/ledger
