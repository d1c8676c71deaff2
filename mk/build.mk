# The libraries, the tool, the examples and the tests' C drivers.

BUILD := build
CFLAGS ?= -O2 -g
LIBURING ?= auto
SONAME := libwaitref.so.$(firstword $(subst ., ,$(VERSION)))

# A cross compiler knows where the tools for its target are.
tool_of_compiler = $(or $(shell $(CC) -print-prog-name=$1 2>/dev/null),$1)
ifeq ($(origin AR),default)
AR = $(call tool_of_compiler,ar)
endif
OBJCOPY ?= $(call tool_of_compiler,objcopy)

ifeq ($(filter auto off,$(LIBURING)),)
$(error LIBURING is auto or off, not "$(LIBURING)")
endif
ifeq ($(LIBURING),auto)
HAVE_LIBURING := $(shell echo 'int main(void) { return !io_uring_opcode_supported; }' | \
    $(CC) -D_GNU_SOURCE $(CPPFLAGS) -include liburing.h -x c - $(LDFLAGS) -luring -o /dev/null \
    2>/dev/null && echo yes)
endif

# Without -Wno-psabi, gcc for i686 notes at each 64-bit _Atomic field that gcc 10 aligned it less.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla \
            -Wno-psabi $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                               -fno-omit-frame-pointer)
# On a 32-bit system, files may be larger than 2 GiB and dated after 2038, whatever CFLAGS say.
WIDE_TYPES := $(foreach name,_FILE_OFFSET_BITS _TIME_BITS,-U$(name) -D$(name)=64)
COMPILE := $(CC) -std=c11 -Isrc -D_GNU_SOURCE $(if $(HAVE_LIBURING),-DWR_HAVE_LIBURING) -pthread \
           $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) $(WIDE_TYPES) -MMD -MP
LINK := $(CC) -pthread $(SANITIZERS) $(CFLAGS) $(LDFLAGS)
LIBS := $(if $(HAVE_LIBURING),-luring) $(LDLIBS)

LIBRARY_SOURCES := $(foreach layer,core os aio pool buffer stream log,$(sort $(wildcard src/$(layer)/*.c))) \
                   $(sort $(wildcard src/*.c))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard $1)))
CLI_OBJECTS := $(call objects,src/cli/*.c)
SUPPORT_OBJECTS := $(call objects,tests/drivers/support/*.c)
DRIVERS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/drivers/*.c))
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

.PHONY: drivers examples FORCE
all: $(BUILD)/libwaitref.a $(BUILD)/libwaitref.so $(BUILD)/waitref
drivers: $(DRIVERS)
examples: $(EXAMPLES)

# Ends a recipe that wrote $@.$$, and keeps the old file's time if nothing has changed.
replace_if_changed = if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; $1 fi

# Everything is rebuilt when a flag changes, or liburing comes or goes.
$(BUILD)/flags: export FLAGS := $(COMPILE) $(LINK) $(LIBS)
$(BUILD)/flags: FORCE
	@command -v $(firstword $(CC)) >/dev/null || \
	    { echo "missing: a C compiler (Debian: apt-get install gcc libc6-dev)" >&2; exit 1; }
	@mkdir -p $(@D)
	@printf '%s\n' "$$FLAGS" >$@.$$$$; $(call replace_if_changed,$(if $(HAVE_LIBURING),, \
	    echo "Building without liburing: the io_uring method is left out (Debian: liburing-dev).";))

# The library is one translation unit, so that the proved functions of src/core/ are inlined where
# they are called, and the archive is still ordinary code that any compiler can link.
$(BUILD)/library.c: FORCE
	@mkdir -p $(@D)
	@printf '\043include "%s"\n' $(LIBRARY_SOURCES:src/%=%) >$@.$$$$; $(replace_if_changed)

# V=1 shows whole commands.
step = $(if $(V),,@echo "  $1 $@";) mkdir -p $(@D);

$(BUILD)/obj/library.o: $(BUILD)/library.c $(BUILD)/flags
	$(call step,CC) $(COMPILE) -fPIC -fvisibility=hidden -fno-semantic-interposition -c $< -o $@

# The tests use the kernel's headers, for which musl-gcc does not look.
KERNEL_HEADERS = $(shell $(CC) $(CPPFLAGS) -include linux/futex.h -E -x c /dev/null >/dev/null 2>&1 || \
    echo -idirafter /usr/include -idirafter /usr/include/$$($(CC) -print-multiarch))
# Found once, and only if a test is built.
TEST_INCLUDES = $(eval TEST_INCLUDES := -Itests/drivers $(KERNEL_HEADERS))$(TEST_INCLUDES)

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	$(call step,CC) $(COMPILE) $(if $(filter tests/%,$<),$(TEST_INCLUDES)) -c $< -o $@

$(BUILD)/libwaitref.a: $(BUILD)/obj/library.o
	$(call step,AR) rm -f $@; $(AR) rcs $@ $<

$(BUILD)/libwaitref.so.$(VERSION): $(BUILD)/obj/library.o
	$(call step,LD) $(LINK) -shared -Wl,-soname,$(SONAME) $< $(LIBS) -o $@

$(BUILD)/libwaitref.so: $(BUILD)/libwaitref.so.$(VERSION)
	@ln -sf $(<F) $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

$(BUILD)/waitref: $(CLI_OBJECTS) $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $^ $(LIBS) -o $@

$(DRIVERS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(SUPPORT_OBJECTS) $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $^ $(LIBS) -o $@

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/libwaitref.a
	$(call step,LD) $(LINK) $^ $(LIBS) -o $@

-include $(wildcard $(addprefix $(BUILD)/obj/,*.d */*.d */*/*.d */*/*/*.d))
