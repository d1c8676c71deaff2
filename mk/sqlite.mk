# The SQLite extension: one file to load, and one to link. Each holds the library too, and shows
# nothing but the entry point.

.PHONY: sqlite install-sqlite uninstall-sqlite bench-sqlite

# The header is the same for every target, and the extension links no library of SQLite's.
HAVE_SQLITE := $(shell $(CC) $(CPPFLAGS) -include sqlite3ext.h -E -x c /dev/null >/dev/null 2>&1 \
    && echo yes)
VFS_ENTRY := sqlite3_waitrefvfs_init
VFS_SOURCES := $(sort $(wildcard src/sqlite/*.c))
VFS_COMPILE := $(COMPILE) -fPIC -fvisibility=hidden

ifeq ($(HAVE_SQLITE),yes)
all: sqlite
install: install-sqlite
sqlite: $(BUILD)/waitref_vfs.so $(BUILD)/libwaitref_vfs.a
else
sqlite: ## build the SQLite extension, as `make` does where sqlite3ext.h is present
	@echo "missing: sqlite3ext.h (Debian: apt-get install libsqlite3-dev)" >&2; exit 1
endif
uninstall: uninstall-sqlite

$(BUILD)/obj/vfs-loaded/%.o: src/sqlite/%.c $(BUILD)/flags
	$(call step,CC) $(VFS_COMPILE) -c $< -o $@

$(BUILD)/obj/vfs-linked/%.o: src/sqlite/%.c $(BUILD)/flags
	$(call step,CC) $(VFS_COMPILE) -DSQLITE_CORE -c $< -o $@

# Only the files that call SQLite differ between the two.
VFS_CALLERS := $(addprefix src/sqlite/,$(addsuffix .c,api descriptor extension file refusal settings stats))
VFS_LOADED := $(VFS_SOURCES:src/sqlite/%.c=$(BUILD)/obj/vfs-loaded/%.o)
VFS_LINKED := $(VFS_CALLERS:src/sqlite/%.c=$(BUILD)/obj/vfs-linked/%.o) \
    $(patsubst src/sqlite/%.c,$(BUILD)/obj/vfs-loaded/%.o,$(filter-out $(VFS_CALLERS),$(VFS_SOURCES)))

$(BUILD)/waitref_vfs.so: $(VFS_LOADED) $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) -shared -Wl,--exclude-libs,ALL $^ $(LIBS) -o $@

# The linker keeps one copy of each i686 thunk for the whole program, so those must stay global.
$(BUILD)/obj/waitref_vfs.o: $(VFS_LINKED) $(BUILD)/obj/library.o
	$(call step,LD) $(CC) -r -nostdlib $^ -o $@ && $(OBJCOPY) --wildcard \
	    --keep-global-symbol=$(VFS_ENTRY) --keep-global-symbol='__x86.get_pc_thunk.*' $@

$(BUILD)/libwaitref_vfs.a: $(BUILD)/obj/waitref_vfs.o
	$(call step,AR) rm -f $@; $(AR) rcs $@ $<

$(BUILD)/sqlite-embed $(BUILD)/sqlite-steps: $(BUILD)/sqlite-%: $(BUILD)/obj/tests/sqlite/%.o \
    $(BUILD)/libwaitref_vfs.a
	$(call step,LD) $(LINK) $^ -lsqlite3 $(LIBS) -o $@

bench-sqlite: ## time the SQLite extension against stock SQLite and mmap_size; ONLY=word selects
	@$(NEED) compiler liburing sqlite
	@$(MAKE) sqlite
	@python3 -m bench.sqlite $(BUILD)

# The folders come from mk/install.mk, in variables that these inherit.
install-sqlite: sqlite
install-sqlite uninstall-sqlite:
	@sh src/sqlite/install.sh $@ $(BUILD)
