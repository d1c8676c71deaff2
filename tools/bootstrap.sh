#!/bin/sh
# Installs what must exist before make can compile or Python can run: bootstrap.sh NEED...
set -eu

has_header() {
    echo "#include <$1>" | ${CC:-cc} ${CPPFLAGS:-} -E - >/dev/null 2>&1
}

packages=
for need; do
    case $need in
    python) command -v python3 >/dev/null || packages="$packages python3 ca-certificates" ;;
    compiler) has_header stdio.h || packages="$packages gcc libc6-dev" ;;
    liburing) [ "${LIBURING:-}" = off ] || has_header liburing.h || packages="$packages liburing-dev" ;;
    sqlite)
        has_header sqlite3ext.h || packages="$packages libsqlite3-dev"
        command -v sqlite3 >/dev/null || packages="$packages sqlite3"
        ;;
    # Only root can mount the disks that the tests format.
    mkfs)
        [ "$(id -u)" != 0 ] || PATH=$PATH:/usr/sbin command -v mkfs.ext4 >/dev/null || packages="$packages e2fsprogs"
        [ "$(id -u)" != 0 ] || PATH=$PATH:/usr/sbin command -v mkfs.xfs >/dev/null || packages="$packages xfsprogs"
        ;;
    c++) command -v c++ >/dev/null || packages="$packages g++" ;;
    pkg-config | git | strace) command -v "$need" >/dev/null || packages="$packages $need" ;;
    *) echo "bootstrap.sh: unknown need: $need" >&2 && exit 2 ;;
    esac
done
[ -z "$packages" ] || sh "$(dirname "$0")/apt-install.sh" $packages >&2

python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
    echo "missing: Python 3.11 or later; python3 is $(python3 --version)" >&2
    exit 1
}
