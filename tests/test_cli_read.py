"""`waitref read` delivers the file's bytes, and counts them correctly."""

import random
import re
import resource

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

MODES = [[], ["--no-merge"], ["--no-batch-probe"], ["--on-busy", "wait"]]


@st.composite
def block_lists(draw, count):
    """Runs that go up, down or nowhere, in strides, with each step a short range."""
    blocks = []
    for _ in range(draw(st.integers(1, 8))):
        start = draw(st.integers(0, count - 1))
        stride = draw(st.sampled_from([1, -1, 0, 2, 7]))
        steps, width = draw(st.integers(1, 60)), draw(st.integers(1, 4))
        blocks += [(start + stride * i + j) % count for i in range(steps) for j in range(width)]
    if draw(st.booleans()):
        random.Random(len(blocks)).shuffle(blocks)
    return blocks


@st.composite
def workloads(draw, smallest_block):
    block_size = draw(st.sampled_from([n for n in (8192, 512, 4096, 65536) if n >= smallest_block]))
    count = draw(st.integers(1, 40 if block_size > 8192 else 300))
    tail = draw(st.just(block_size) | st.integers(1, block_size))
    options = {
        "--block-size": block_size,
        "--pool-blocks": draw(st.integers(1, 8) | st.integers(9, 2000)),
        "--threads": draw(st.sampled_from([1, 1, 2, 3, 8])),
        "--depth": draw(st.sampled_from([128, 1, 2, 5, 1024])),
        "--combine": draw(st.sampled_from([32, 1, 2, 7, 128])),
    }
    size = (count - 1) * block_size + tail
    return size, draw(st.none() | block_lists(count)), options, draw(st.sampled_from(MODES))


def check_delivery(tool, disk, io_options, draws):
    # O_DIRECT cannot go below the disk's sector, which may be 4096 bytes.
    size, blocks, options, mode = draws.draw(workloads(4096 if "--direct" in io_options else 512))
    contents = random.Random(size).randbytes(size)
    (disk / "file").write_bytes(contents)
    step = options["--block-size"]
    backends = options.pop("--threads")
    options[draws.draw(st.sampled_from(["--threads", "--processes"]))] = backends
    arguments = [*io_options, *mode, *(f"{name}={value}" for name, value in options.items())]
    if blocks is None:
        blocks = range(-(-size // step))
    else:
        arguments += ["--blocks", "-"]

    listed = " ".join(map(str, blocks)).encode()
    pages, totals = tool.pages(disk / "file", *arguments, input=listed)

    same = pages == b"".join(contents[block * step : (block + 1) * step] for block in blocks)
    assert same  # pytest's diff of megabytes would take minutes
    assert totals["method"] == io_options[1]
    assert totals["blocks"] == len(blocks) * backends
    assert totals["hits"] + totals["joins"] + totals["blocks_read"] == totals["blocks"]
    assert totals["ios"] * options["--combine"] >= totals["blocks_read"] >= len(set(blocks))
    if options["--pool-blocks"] >= len(set(blocks)) + 2 * backends:
        assert totals["blocks_read"] == len(set(blocks))


@settings(max_examples=80)
@given(st.data())
def test_the_bytes_delivered_are_the_files(waitref, disk, io_options, draws):
    check_delivery(waitref, disk, io_options, draws)


@settings(max_examples=14)
@given(st.data())
def test_delivery_under_asan(waitref_asan, disk, io_options, draws):
    check_delivery(waitref_asan, disk, io_options, draws)


@settings(max_examples=14)
@given(st.data())
def test_delivery_under_tsan(waitref_tsan, disk, io_options, draws):
    check_delivery(waitref_tsan, disk, io_options, draws)


@pytest.mark.parametrize("mode", MODES, ids=" ".join)
def test_eight_threads_share_one_buffer(waitref, data, io_options, mode):
    pages, totals = waitref.pages(data, "--pool-blocks=1", "--threads=8", *io_options, *mode)
    assert pages == data.read_bytes()
    assert totals["blocks"] == 808


def test_the_json_has_the_documented_fields(waitref, data, io_uring_refusal):
    totals = waitref.totals(data)
    assert totals.pop("seconds") > 0
    assert 1 <= totals.pop("ios") <= 20
    assert totals.pop("method") == ("worker" if io_uring_refusal else "io_uring")
    assert totals == {"blocks": 101, "hits": 0, "joins": 0, "blocks_read": 101}


def test_the_plain_summary(waitref, data):
    finished = waitref.run("read", data, "--method=sync", "--combine=1", "--repeat=3")
    assert re.fullmatch(
        r"101 blocks in \d+\.\d{3} ms with sync \(median of 3 passes\)\n"
        r"0 hit, 0 joined, 101 read in 101 IOs\n"
        r".*sync.*\n",
        finished.stdout.decode(),
    )


@pytest.mark.parametrize(
    ("options", "blocks_read"),
    [(["--repeat=3"], 101), (["--repeat=3", "--hot"], 0), (["--hot"], 0)],
)
def test_only_the_last_pass_is_counted_and_written(
    waitref_tsan, data, method, options, blocks_read
):
    pages, totals = waitref_tsan.pages(data, "--threads=3", "--method", method, *options)
    assert pages == data.read_bytes()
    assert (totals["blocks"], totals["blocks_read"]) == (303, blocks_read)
    assert totals["hits"] + totals["joins"] == 303 - blocks_read


@pytest.mark.parametrize(("blocks", "all_fit"), [(16384, True), (20000, False)])
def test_the_default_pool_holds_a_file_of_up_to_16384_blocks(waitref, disk, blocks, all_fit):
    (disk / "file").write_bytes(bytes(512 * blocks))
    totals = waitref.totals(disk / "file", "--block-size=512", "--hot")
    assert (totals["hits"] == blocks) == all_fit


def test_repeated_passes_reuse_a_pool_that_just_holds_the_file(waitref, data, method):
    totals = waitref.totals(data, "--pool-blocks=101", "--repeat=4", "--method", method)
    assert (totals["blocks"], totals["blocks_read"]) == (101, 101)


def test_an_empty_file_has_no_blocks(waitref, disk, io_options):
    (disk / "empty").touch()
    pages, totals = waitref.pages(disk / "empty", *io_options)
    assert (pages, totals["blocks"], totals["ios"]) == (b"", 0, 0)


def test_a_block_beyond_32_bits(waitref, disk, method):
    with (disk / "sparse").open("wb") as file:
        file.seek(512 * 2**32)
        file.write(b"far away")
    options = ["--block-size=512", "--blocks=-", "--method", method]
    pages, _ = waitref.pages(disk / "sparse", *options, input=b"0 4294967296")
    assert pages == bytes(512) + b"far away"


def test_more_threads_than_there_are_descriptors_for_rings(waitref, data):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    totals = waitref.totals(data, "--threads=100", preexec_fn=limit)
    assert (totals["method"], totals["blocks"]) == ("worker", 10_100)
    summary = waitref.run("read", data, "--threads=100", preexec_fn=limit).stdout.decode()
    assert re.search("worker.*io_uring.*Too many open files", summary.splitlines()[2])
    message = waitref.complaint(
        "read", data, "--threads=100", "--method=io_uring", preexec_fn=limit
    )
    assert "io_uring" in message
