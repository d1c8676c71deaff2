#!/bin/sh
# The recipe of `make install` and `make uninstall`; the folders arrive in WR_* variables.
set -eu
action=$1 build=$2 version=$3 soname=$4 private_libs=$5

# Not every shell expands the tilde in PREFIX=~/opt, and waitref.pc needs absolute paths.
absolute() {
    case $1 in
    "" | /*) printf '%s' "$1" ;;
    "~" | "~/"*) printf '%s' "$HOME${1#"~"}" ;;
    *) printf '%s' "$PWD/$1" ;;
    esac
}

for_pkg_config() {
    absolute "$1" | sed 's/[ "#\\'\'']/\\&/g'
}

stage=$(absolute "$WR_DESTDIR")
bin=$stage$(absolute "$WR_BINDIR")
lib=$stage$(absolute "$WR_LIBDIR")
include=$stage$(absolute "$WR_INCLUDEDIR")

if [ "$action" = uninstall ]; then
    rm -f "$bin/waitref" "$include/waitref.h" "$lib/pkgconfig/waitref.pc" "$lib/libwaitref.a" \
        "$lib/libwaitref.so" "$lib/$soname" "$lib/libwaitref.so.$version"
else
    umask 022
    mkdir -p "$bin" "$include" "$lib/pkgconfig"
    install -m 755 "$build/waitref" "$bin"
    install -m 644 src/waitref.h "$include"
    install -m 644 "$build/libwaitref.a" "$build/libwaitref.so.$version" "$lib"
    ln -sf "libwaitref.so.$version" "$lib/$soname"
    ln -sf "$soname" "$lib/libwaitref.so"
    cat >"$lib/pkgconfig/waitref.pc" <<END
prefix=$(for_pkg_config "$WR_PREFIX")
libdir=$(for_pkg_config "$WR_LIBDIR")
includedir=$(for_pkg_config "$WR_INCLUDEDIR")

Name: waitref
Description: A buffer pool with asynchronous IO, checked against a TLA+ specification
Version: $version
Cflags: -I\${includedir}
Libs: -L\${libdir} -lwaitref
Libs.private: $private_libs
END
    echo "Installed waitref $version under $stage$(absolute "$WR_PREFIX")"
fi

# The loader finds a library in /usr/local/lib only through its cache.
case $lib in
/usr/lib* | /usr/local/lib*) [ -n "$stage" ] || [ "$(id -u)" != 0 ] || PATH=$PATH:/sbin ldconfig ;;
esac
