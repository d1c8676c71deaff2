"""Block lists as people and their tools write them."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

BLOCK = 512


@pytest.fixture
def numbered(disk):
    """1000 blocks, each of which spells its own number."""
    path = disk / "numbered"
    path.write_bytes(b"".join(b"%*d" % (BLOCK, block) for block in range(1000)))
    return ["--block-size", BLOCK, "--method=sync", path]


@pytest.fixture
def parse(waitref_asan, numbered):
    def blocks_in(text):
        pages, _ = waitref_asan.pages(*numbered, "--blocks=-", input=text)
        return [int(pages[at : at + BLOCK]) for at in range(0, len(pages), BLOCK)]

    return blocks_in


@pytest.mark.parametrize(
    "text",
    [
        b"3\n10\n3\n0\n",
        b"3 10\t3\f0",
        b"3,10, 3 ,0,\n",
        b"3\r\n10\r\n\r\n3\r\n0\r\n",
        b"# old Macs end lines so\r3\r10\r3\r0\r",
        b"# 7, {\n3 # 8\n10#9\n3 0 # caf\xe9, with no end of line",
        codecs.BOM_UTF8 + b"3,10,3,0",
        codecs.BOM_UTF8 + b"3\r\n10" + codecs.BOM_UTF8 + b"3\r\n0\r\n",
        b"{3,10,3,0}\n",
        b" {3,10}\n {}\n {3,0}\n\n",
        b"{{3,10},{3,0}}",
        b"003 010 0003 00",
        "3,\N{NO-BREAK SPACE}10\N{NO-BREAK SPACE}3 0".encode(),
        codecs.BOM_UTF16_LE + "3\r\n10\r\n3\r\n0\r\n".encode("utf-16-le"),
        codecs.BOM_UTF16_BE + "# \N{ELEPHANT}\n{3,10,3,0}".encode("utf-16-be"),
    ],
)
def test_every_spelling_gives_the_same_blocks(parse, text):
    assert parse(text) == [3, 10, 3, 0]


@pytest.mark.parametrize(
    "text", [b"", b"\n \n", b"{}", b"# nothing", codecs.BOM_UTF8, codecs.BOM_UTF16_LE]
)
def test_a_list_may_be_empty(parse, text):
    assert parse(text) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("padding", range(3))
def test_a_long_list_is_not_cut_between_reads(parse, encoding, padding):
    blocks = [block * 7 % 1000 for block in range(3000)]
    comment = " " * padding + "#" + "\N{ELEPHANT}" * 9000 + "\n"
    assert parse((comment + "\r\n".join(map(str, blocks))).encode(encoding)) == blocks


comments = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n"), max_size=8)
separators = st.sampled_from([" ", ",", ", ", "\t", "\n", "\r\n", "\n\n", "}\n{"]) | comments.map(
    "#{}\n".format
)


@settings(max_examples=50)
@given(
    st.lists(st.tuples(st.integers(0, 999), separators)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_mix_of_separators(parse, entries, encoding):
    text = "{" + "".join(f"{block}{separator}" for block, separator in entries) + "}"
    assert parse(text.encode(encoding)) == [block for block, _ in entries]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"1\n2\nthree\n", "line 3: 'three' is not a block number"),
        (b"1\r\n\r\n# note\r\n-4\r\n", "line 4: '-4' is not"),
        (b"1\r2\r+3", "line 3: '+3' is not"),
        (b"1 2.0", "line 1: '2.0' is not"),
        (b"1e3", "'1e3' is not"),
        (b"0x10", "'0x10' is not"),
        (b"1-5", "'1-5' is not"),
        (b"1;2", "'1;2' is not"),
        (b"[1,2]", "'[1' is not"),
        (b"{1,NULL}", "'NULL' is not"),
        (b" blkno \n-------\n     1\n(1 row)\n", "line 1: 'blkno' is not a block number (a head"),
        (b"1\n(1 row)\n", "line 2: '(1' is not"),
        (b"1\n{2,3\n4\n", "line 2: '{' is never closed"),
        (b"{1}\n2}", "line 2: '}' has no '{'"),
        (b"1\n\x1b[2J%s\n", r"line 2: '\x1b[2J%s' is not"),
        ("\N{FULLWIDTH DIGIT ONE}".encode(), r"'\xef\xbc\x91' is not"),
        ("1\n2\n".encode("utf-16-le"), "UTF-16 with a byte-order mark"),
        ("# 1 2".encode("utf-16-le"), "UTF-16 with a byte-order mark"),
        ("1\n2\n".encode("utf-32"), "UTF-16 with a byte-order mark"),
        ("1\nx\n".encode("utf-16"), "line 2: 'x' is not"),
        ("1\n2".encode("utf-16")[:-1], "line 2: the text is not valid UTF-16"),
        (codecs.BOM_UTF16_LE + b"1\0\n\0\x00\xdc2\0", "line 2: the text is not valid UTF-16"),
        (b"0" * 100, "'" + "0" * 40 + "...' is not"),
        (b"\xff" * 100, "'" + r"\xff" * 40 + "...' is not"),
        (b"999\n1000", "line 2: block 1000 is past the end of"),
        (b"18446744073709551615", "block 18446744073709551615 is past the end"),
        (b"18446744073709551617", "block 18446744073709551617 is past the end"),
        (b"184467440737095516160001", "is past the end"),
    ],
)
def test_a_fault_names_the_line_and_the_text(waitref_asan, numbered, disk, text, expected):
    (disk / "list").write_bytes(text)
    message = waitref_asan.complaint("read", *numbered, "--blocks", disk / "list")
    assert message.startswith(f"waitref: {disk / 'list'}: line ")
    assert expected in message


@settings(max_examples=50)
@given(st.sampled_from([b"", codecs.BOM_UTF16_LE]), st.binary(max_size=60))
def test_arbitrary_bytes_are_read_or_refused(waitref_asan, numbered, mark, text):
    finished = waitref_asan.run("read", *numbered, "--blocks=-", input=mark + text)
    if finished.returncode != 0:
        assert finished.returncode == 1
        assert finished.stderr.startswith(b"waitref: standard input: line ")
        assert finished.stderr[:-1].decode("ascii").isprintable()


@pytest.mark.parametrize(
    ("path", "cause"),
    [("absent", "No such file"), (".", "Is a directory"), ("/dev/zero", "must be text")],
)
def test_a_list_that_is_no_list(waitref, numbered, disk, path, cause):
    message = waitref.complaint("read", *numbered, "--blocks", disk / path)
    assert str(disk / path) in message
    assert cause in message
