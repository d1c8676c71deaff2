"""Runs tests/drivers/real_disks.c on small disks of its own. A case's first word names its disk."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tools.process import attempt

SOURCE = Path(__file__).parent / "drivers/real_disks.c"
SEARCHED = f"{os.environ['PATH']}:/usr/sbin:/sbin"
EXT4 = "mkfs.ext4 -q -b 4096 -E nodiscard,lazy_itable_init=0,lazy_journal_init=0"
# The first word of the cases, the command that formats, the size in MiB, and the sector.
DISKS = {
    "failing ext4": ("failing", EXT4, 32, 512),
    "failing xfs": ("failing", "mkfs.xfs -q -K", 300, 512),
    "prompt ext4": ("prompt", EXT4, 32, 512),
    "prompt xfs": ("prompt", "mkfs.xfs -q -K", 300, 512),
    "without fallocate": ("plain", f"{EXT4} -O ^extent,^64bit", 32, 512),
    "wide sectors": ("wide", EXT4, 32, 4096),
}
CANNOT_MOUNT = 77
# The mounts are private, and end with the last process. So does the loop device, once detached.
ON_A_DISK = f"""
set -e; cd "$1"; format=$2 size=$3 sector=$4; shift 4
mkdir memory files
mount -t tmpfs -o size=$((size * 1024 + 64))k,huge=never none memory || exit {CANNOT_MOUNT}
fallocate -l ${{size}}m memory/image
loop=$(losetup --find --show --sector-size $sector memory/image) || exit {CANNOT_MOUNT}
$format $loop && mount $loop files || mounted=no
losetup --detach $loop
[ "${{mounted-}}" != no ] || exit {CANNOT_MOUNT}
exec "$@"
"""


@pytest.mark.parametrize("kind", DISKS)
def test_on_a_real_disk(launcher, kind, method, caching, tmp_path):
    word, formatter, *sizes = DISKS[kind]
    if os.geteuid() != 0:
        pytest.skip("mounting a disk needs root")
    if not shutil.which(formatter.split()[0], path=SEARCHED):
        pytest.skip(f"{formatter.split()[0]} is not installed")
    if attempt("unshare", "--mount", "true").returncode:
        pytest.skip("root may not mount here")
    cases = re.findall(rf"^DISK_CASE\(({word}_\w+)\)", SOURCE.read_text(), re.M)
    driver = [*launcher("plain", "drivers/real_disks"), method, caching, "files", *cases]
    command = ["unshare", "--mount", "sh", "-c", ON_A_DISK, "sh", tmp_path, formatter, *sizes]
    finished = attempt(*command, *driver, variables={"PATH": SEARCHED}, seconds=600)
    if finished.returncode == CANNOT_MOUNT:
        pytest.skip(f"the disk cannot be mounted: {finished.stderr.strip()}")
    assert finished.returncode == 0, finished.stderr
    assert cases
    assert sorted(re.findall(r"^ok (\w+)$", finished.stderr, re.M)) == sorted(cases)
