#!/bin/sh
# Installs Debian packages, as root or through sudo. Progress goes to standard error; if the
# packages cannot be had, standard output says what is missing. In shell, because Python may be one.
set -u
packages=$*

missing() {
    echo "missing: $packages (Debian's names); $1"
    exit 1
}

command -v apt-get >/dev/null || missing "there is no apt-get here, so install the equivalent"
as_root=
if [ "$(id -u)" != 0 ]; then
    { command -v sudo >/dev/null && { sudo -n true 2>/dev/null || sudo -v; }; } ||
        missing "as root, run: apt-get install $packages"
    as_root=sudo
fi

apt_get() {
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" \
        </dev/null 2>&1
}

echo "setup: installing $packages with ${as_root:+sudo }apt-get" >&2
# One broken source of the user's should not stop us: installing is what has to work.
updating=$(apt_get update)
installing=$(apt_get install --yes --no-install-recommends "$@") ||
    missing "apt-get failed:
$(printf '%s\n%s\n' "$updating" "$installing" | tail -n 15)"
