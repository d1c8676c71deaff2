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

# In terms of the prefix where that can be, so that `pkg-config --define-prefix` follows a move.
under_prefix() {
    folder=$(for_pkg_config "$1") prefix=$(for_pkg_config "$WR_PREFIX")
    case $folder in
    "$prefix"/*) printf '${prefix}%s' "${folder#"$prefix"}" ;;
    *) printf '%s' "$folder" ;;
    esac
}

# The way from one folder to another. Both exist.
path_between() {
    from=$(cd "$1" && pwd) to=$(cd "$2" && pwd)/ up=
    while [ "${to#"$from"/}" = "$to" ]; do
        from=${from%/*} up=../$up
    done
    printf '%s' "$up${to#"$from"/}"
}

# The fifth byte of an ELF file is 1 for 32 bits and 2 for 64.
pointer_bytes() {
    echo $((4 * $(od -An -tu1 -j4 -N1 "$1")))
}

stage=$(absolute "$WR_DESTDIR")
bin=$stage$(absolute "$WR_BINDIR")
lib=$stage$(absolute "$WR_LIBDIR")
include=$stage$(absolute "$WR_INCLUDEDIR")
cmake=$lib/cmake/waitref

if [ "$action" = uninstall ]; then
    rm -f "$bin/waitref" "$include/waitref.h" "$lib/pkgconfig/waitref.pc" "$lib/libwaitref.a" \
        "$lib/libwaitref.so" "$lib/$soname" "$lib/libwaitref.so.$version" \
        "$cmake/waitref-config.cmake" "$cmake/waitref-config-version.cmake" \
        "$cmake/waitref-installation.cmake"
    rmdir "$cmake" 2>/dev/null || true
else
    umask 022
    mkdir -p "$bin" "$include" "$lib/pkgconfig" "$cmake"
    install -m 755 "$build/waitref" "$bin"
    install -m 644 src/waitref.h "$include"
    install -m 644 "$build/libwaitref.a" "$build/libwaitref.so.$version" "$lib"
    ln -sf "libwaitref.so.$version" "$lib/$soname"
    ln -sf "$soname" "$lib/libwaitref.so"
    cat >"$lib/pkgconfig/waitref.pc" <<END
prefix=$(for_pkg_config "$WR_PREFIX")
libdir=$(under_prefix "$WR_LIBDIR")
includedir=$(under_prefix "$WR_INCLUDEDIR")

Name: waitref
Description: A buffer pool with asynchronous IO, checked against a TLA+ specification
Version: $version
Cflags: -I\${includedir}
Libs: -L\${libdir} -lwaitref
Libs.private: $private_libs
END
    install -m 644 mk/waitref-config.cmake mk/waitref-config-version.cmake "$cmake"
    cat >"$cmake/waitref-installation.cmake" <<END
# What \`make install\` knew, for the two files beside this one.
set(_waitref_version $version)
set(_waitref_shared libwaitref.so.$version)
set(_waitref_soname $soname)
set(_waitref_pointer_bytes $(pointer_bytes "$lib/libwaitref.so.$version"))
set(_waitref_private_libs [==[$private_libs]==])
set(_waitref_lib_to_include [==[$(path_between "$lib" "$include")]==])
set(_waitref_installed_include [==[$(absolute "$WR_INCLUDEDIR")]==])
END
    echo "Installed waitref $version under $stage$(absolute "$WR_PREFIX")"
fi

# The loader finds a library in /usr/local/lib only through its cache.
case $lib in
/usr/lib* | /usr/local/lib*) [ -n "$stage" ] || [ "$(id -u)" != 0 ] || PATH=$PATH:/sbin ldconfig ;;
esac
