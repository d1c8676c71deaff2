# The example B+tree of examples/btree/, and its test.

BTREE_OBJECTS := $(filter-out %/main.o,$(call objects,examples/btree/*.c))
BTREE_WATCHED := wr_upgrade_lock wr_downgrade_lock wr_lock_for_cleanup wr_mark_dirty \
                 wr_prefetch_blocks wr_peek_holds

all: $(BUILD)/btree
examples: $(BUILD)/btree $(BUILD)/btree-test

$(BUILD)/btree: $(call objects,examples/btree/*.c) $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $^ $(LIBS) -o $@

# The same objects, with tests/btree/watch.c between them and the library.
$(BUILD)/btree-test: $(BTREE_OBJECTS) $(call objects,tests/btree/*.c) \
                     $(filter %/harness.o %/sanitized_forks.o,$(SUPPORT_OBJECTS)) \
                     $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $(BTREE_WATCHED:%=-Wl,--wrap=%) $^ $(LIBS) -o $@
