# Installing, and what is released. Folders reach the shell as variables, so any name will do.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

.PHONY: install uninstall dist abi

install uninstall: export WR_DESTDIR = $(DESTDIR)
install uninstall: export WR_PREFIX = $(PREFIX)
install uninstall: export WR_BINDIR = $(BINDIR)
install uninstall: export WR_LIBDIR = $(LIBDIR)
install uninstall: export WR_INCLUDEDIR = $(INCLUDEDIR)

install: all ## install the header, libraries, tool, and files for pkg-config and CMake: PREFIX=/usr/local, DESTDIR=
uninstall: ## remove what install put there
install uninstall:
	@sh mk/install.sh $@ $(BUILD) $(VERSION) $(SONAME) "$(strip -pthread $(LIBS))"

# Named here, not asked of git, so that a tarball can make a tarball.
DIST_FILES := $(wildcard Makefile LICENSE *.md pyproject.toml .clang-format .clang-tidy .gitignore \
                .ci .github .vscode bench docs examples mk model proofs requirements spec src tests tools)

AMALGAMATION := $(BUILD)/amalgamation/waitref.c $(BUILD)/amalgamation/waitref.h

$(BUILD)/amalgamation/waitref.c: $(BUILD)/library.c FORCE
	@mkdir -p $(@D)
	@awk -f mk/amalgamate.awk LICENSE $< >$@

$(BUILD)/amalgamation/waitref.h: src/waitref.h
	@mkdir -p $(@D)
	@cp $< $@

dist: $(AMALGAMATION) ## write build/waitref-VERSION.tar.gz, and the two files of build/amalgamation/
	@tar --create --gzip --file $(BUILD)/waitref-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
	    --numeric-owner --exclude=__pycache__ --transform 's,^,waitref-$(VERSION)/,S' $(DIST_FILES)
	@printf '%s\n' $(BUILD)/waitref-$(VERSION).tar.gz $(AMALGAMATION)

abi: $(BUILD)/libwaitref.so ## rewrite src/waitref.abi, the list that the tests hold the interface to
	@python3 -m tools.abi $<
