#!/bin/sh
# The extension's part of `make install` and `make uninstall`; the folders arrive in WR_* variables.
set -eu
action=$1 build=$2

# As mk/install.sh takes a folder: from the home folder after a tilde, else from here if relative.
placed() {
    case $1 in
    "~" | "~/"*) printf %s "$HOME${1#"~"}" ;;
    [!/]*) printf %s "$PWD/$1" ;;
    *) printf %s "$1" ;;
    esac
}

lib=$(placed "$WR_DESTDIR")$(placed "$WR_LIBDIR")
include=$(placed "$WR_DESTDIR")$(placed "$WR_INCLUDEDIR")

if [ "$action" = uninstall-sqlite ]; then
    rm -f "$lib/waitref_vfs.so" "$lib/libwaitref_vfs.a" "$include/waitref_vfs.h"
else
    install -D -m 644 -t "$lib" "$build/waitref_vfs.so" "$build/libwaitref_vfs.a"
    install -D -m 644 -t "$include" src/sqlite/waitref_vfs.h
fi
