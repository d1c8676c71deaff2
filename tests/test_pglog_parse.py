"""Reading PostgreSQL's logs. Nothing here runs TLC."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.errors import ToolError
from tools.paths import ROOT
from tools.pglog import parse
from tools.pglog.parse import STATES, Restart, parse_log, printable, read_log
from tools.pglog.validate import module_lines

FIXTURES = ROOT / "tests/fixtures/pglog"
WORKER = (FIXTURES / "worker.log").read_bytes()
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

STAGE = "io 3         |op readv|target smgr|state DEFINED         : updating state to STAGED"
# One IO by each of two backends, completed by a worker.
STEPS = [
    (handle, 977 if new in ("COMPLETED_IO", "COMPLETED_SHARED") else owner, old, new)
    for handle, owner in ((0, 41230), (64, 41237))
    for old, new in zip(STATES, (*STATES[1:], "IDLE"), strict=True)
]


def steps(log):
    return [(t.handle, t.pid, t.old, t.new) for t in log.transitions]


def parse_bytes(data, prefix=None):
    return parse_log(re.findall(r".*\n|.+", data.decode(errors="replace")), prefix)


def expand(setting, pid, count, application):
    """log_line_prefix as the server applies it. Process 977 has no session."""
    session = pid != 977
    values = {
        **dict.fromkeys("audrhvi", ""),
        **{"p": pid, "c": f"6b2e6a04.{pid:x}", "l": count, "x": 0, "Q": 0, "P": "", "e": "00000"},
        **{"m": f"2026-01-02 03:04:05.{count:03} +0530", "n": f"1798203912.{count:03}", "%": "%"},
        **dict.fromkeys("ts", "2026-01-02 03:04:05 CET"),
        "b": "client backend" if session else "io worker",
    }
    if session:
        values |= {"a": application, "u": "app1", "d": "db_2", "v": f"3/{count}", "x": 750}
        values |= {"h": "10.0.0.7", "r": "10.0.0.7(50412)", "i": "SELECT", "Q": -(2**62)}
    setting = setting.replace("%q", "") if session else setting.partition("%q")[0]
    return re.sub(r"%(-?\d*)(.)", lambda m: f"%{m[1]}s" % values[m[2]], setting)


def write(setting, application="psql"):
    counts = {}
    for handle, pid, old, new in STEPS:
        counts[pid] = counts.get(pid, 1) + 1
        message = f"io {handle:<10}|op readv|target smgr|state {old:<16}: updating state to {new}"
        yield f"{expand(setting, pid, counts[pid], application)}DEBUG:  {message}\n"


@pytest.mark.parametrize(
    "setting",
    [
        *("%m [%p] ", "%p", "%p ", "%c ", "%m [%p] %q%u@%d ", "%t [%p-%l] %q%u@%d ", "%m %p %l "),
        *("%t [%p]: [%l-1] user=%u,db=%d,app=%a,client=%h ", "%t:%r:%u@%d:[%p]:", "%n pid%p "),
        *("%m [%l] %p %x %e %v ", "%s %c %p ", "%m [%-7p] %b ", "[%P] %10p %Q ", "%m-%p-"),
    ],
)
def test_common_prefixes_need_not_be_named(setting):
    assert steps(parse_log(write(setting))) == STEPS
    assert steps(parse_log(write(setting), setting)) == STEPS


@st.composite
def prefix_settings(draw):
    escapes = st.sampled_from([*(f"%{letter}" for letter in "audrhbvilxQPemnts%"), "%-9u", "5432"])
    fields = draw(st.lists(escapes, max_size=6))
    fields.insert(draw(st.integers(0, len(fields))), draw(st.sampled_from(["%p", "%c", "%8p"])))
    return "".join(field + draw(st.sampled_from([" ", "|", "] [", ",", ": "])) for field in fields)


@seeded
@given(prefix_settings())
def test_any_prefix_gives_the_true_pids_or_a_question(setting):
    for prefix in (setting, None):
        try:
            assert steps(parse_log(write(setting), prefix)) == STEPS
        except ToolError as error:
            assert "LOG_PREFIX" in str(error)


@pytest.mark.parametrize("setting", ["%m %p 5432 ", "[5432] %p "])
def test_two_possible_pids_are_asked_about(setting):
    with pytest.raises(ToolError, match=r"ambiguous.*>>5432<<.*LOG_PREFIX"):
        parse_log(write(setting))
    assert steps(parse_log(write(setting), setting)) == STEPS


@pytest.mark.parametrize("setting", ["", "%m ", "%m [%l] ", "%m [%x] %v %r ", "%m %q[%p] "])
def test_a_log_without_pids_is_refused(setting):
    with pytest.raises(ToolError, match=r"cannot find a pid.*LOG_PREFIX"):
        parse_log(write(setting))


def test_a_number_that_the_postmaster_shares_is_no_pid():
    with pytest.raises(ToolError, match="cannot find a pid"):
        parse_bytes(re.sub(rb"\[\d+\]", b"[5432]", WORKER))


def test_an_inferred_pid_is_pointed_out():
    assert "[>>41230<<]" in parse_log(write("%m [%p] ")).notes[0]


@pytest.mark.parametrize(
    ("setting", "prefix", "complaint"),
    [
        ("%m [%p] ", "%m ", "neither %p nor %c"),
        ("%m [%p] ", "%p %m ", "line 2: LOG_PREFIX"),
        ("%p%l ", "%p%l ", "does not pick out one pid"),
    ],
)
def test_a_prefix_that_does_not_help_is_refused(setting, prefix, complaint):
    with pytest.raises(ToolError, match=complaint):
        parse_log(write(setting), prefix)


@pytest.mark.parametrize("application", ["ERROR:  x", "job 12", "(.*"])
def test_an_application_name_cannot_hide_a_line(application):
    assert steps(parse_log(write("%a [%p] ", application), "%a [%p]")) == STEPS


def test_the_three_formats_agree():
    plain, *others = (steps(read_log(FIXTURES / f"worker.{e}")) for e in ("log", "csv", "json"))
    assert len(plain) == len(re.findall(rb"(?m)^2026.{30,35} DEBUG:  io .*updating state", WORKER))
    assert others == [plain, plain]


def test_verbose_lines_and_a_crash_restart():
    assert len(read_log(FIXTURES / "io_uring.log").transitions) == (
        (FIXTURES / "io_uring.log").read_text().count("updating state to")
    )
    entries = read_log(FIXTURES / "sync.log").entries
    assert [entry.line for entry in entries if isinstance(entry, Restart)] == [29, 30]


@pytest.mark.parametrize("name", ["worker.log", "worker.csv", "worker.json"])
@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"MARK", b"\xe9\xff\r\x0c\x85"),
        lambda data: data.rstrip(),
        lambda data: data + b"\n\n",
    ],
    ids=["crlf", "bom", "odd-bytes", "no-last-newline", "blank-lines"],
)
def test_files_as_they_are_saved(name, save, tmp_path):
    (tmp_path / name).write_bytes(save((FIXTURES / name).read_bytes()))
    saved, clean = read_log(tmp_path / name), read_log(FIXTURES / name)
    assert (saved.entries, saved.damage) == (clean.entries, None)


@seeded
@given(st.sampled_from(["worker.log", "worker.json", "io_uring.log", "sync.log"]), st.data())
def test_an_excerpt_cut_at_any_byte_loses_only_its_end_lines(name, data):
    whole = (FIXTURES / name).read_bytes()
    start = data.draw(st.integers(0, len(whole) // 3))
    end = data.draw(st.integers(2 * len(whole) // 3, len(whole)))
    first, last = (whole.count(b"\n", 0, offset) + 1 for offset in (start, end))
    log = parse_bytes(whole[start:end])
    found = {(t.line + first - 1, t.handle, t.pid, t.new) for t in log.transitions}
    true = {(t.line, t.handle, t.pid, t.new) for t in parse_bytes(whole).transitions}
    assert log.damage is None
    assert {step for step in true if first < step[0] < last} <= found <= true


@pytest.mark.parametrize("setting", ["%p ", "%p %m ", "%m [%p] ", "%c "])
def test_a_cut_through_the_first_line_never_invents_a_pid(setting):
    first, *rest = write(setting)
    for cut in range(len(first)):
        for prefix in (None, setting):
            log = parse_log([first[cut:], *rest], prefix)
            assert (steps(log) in (STEPS, STEPS[1:]), log.damage) == (True, None)


@pytest.mark.parametrize(
    "line",
    [
        f"[9] STATEMENT:  select 1 -- [9] DEBUG:  {STAGE}",
        f"[9] CONTEXT:  {STAGE}",
        f"[9] LOG:  statement: DEBUG:  {STAGE}",
        f"[9] DEBUG:  parse <unnamed>: {STAGE}",
        f"\t[9] DEBUG:  {STAGE}",
        "[9] STATEMENT:  starting PostgreSQL 18",
    ],
)
def test_quoted_look_alikes_are_not_entries(line):
    lines = list(write("[%p] "))
    log = parse_log([*lines[:3], line + "\n", *lines[3:]])
    assert (steps(log), len(log.entries), log.damage) == (STEPS, len(STEPS), None)


def test_a_cursor_position_is_no_part_of_the_state():
    lines = [line.replace("\n", " at character 15\n") for line in write("[%p] ")]
    assert steps(parse_log(lines)) == STEPS


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("to STAGED", 'to "BOGUS', "names a state"),
        ("to STAGED", "to STAG", "garbled"),
        ("updating state to STAGED", "updating sta", "garbled"),
        ("DEBUG", "ОТЛАДКА", "lc_messages"),
    ],
)
def test_an_unreadable_transition_is_not_skipped(old, new, reason):
    lines = list(write("[%p] "))
    lines[2] = lines[2].replace(old, new)
    log = parse_log(lines)
    assert (steps(log), log.damage.line) == (STEPS[:2], 3)
    assert reason in log.damage.reason


@pytest.mark.parametrize(("ending", "damaged"), [("to ID", False), ("to", False), ("to NO", True)])
def test_a_last_line_is_excused_only_if_it_can_have_been_cut(ending, damaged):
    *lines, last = write("[%p] ")
    log = parse_log([*lines, last.replace("to IDLE\n", ending)])
    assert (steps(log), log.damage is not None) == (STEPS[:-1], damaged)


@pytest.mark.parametrize("data", [b"", b"[1] LOG:  ready\n", WORKER.decode().encode("utf-16")])
def test_no_transitions_is_an_error_that_names_the_settings(data):
    with pytest.raises(ToolError, match=r"log_min_messages = debug5.*log_line_prefix"):
        parse_bytes(data)


def test_a_missing_file_and_a_directory(tmp_path):
    with pytest.raises(ToolError, match="absent: No such file"):
        read_log(tmp_path / "absent")
    with pytest.raises(ToolError, match="Is a directory"):
        read_log(tmp_path)


def test_a_log_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(parse, "MOST_TRANSITIONS", len(STEPS))
    assert steps(parse_log(write("[%p] "))) == STEPS
    with pytest.raises(ToolError, match="in parts"):
        parse_log([*write("[%p] ")] * 2)


@seeded
@given(st.integers(0, len(WORKER)), st.binary(max_size=12) | st.sampled_from([b'"', b"====\n"]))
def test_only_numbers_and_known_names_reach_the_module(at, junk):
    try:
        log = parse_bytes(WORKER[:at] + junk + WORKER[at:])
    except ToolError:
        return
    state = f'"(?:{"|".join(STATES)})"'
    for line in list(module_lines(log))[2:-1]:
        assert re.fullmatch(rf"[A-Za-z]+ == (?:(?:Entry|Batch)Table|(?:[\d<>,.]|{state})+)", line)


def test_a_line_cannot_drive_the_terminal():
    assert printable("a\x1b[2Jb" + "c" * 9, longest=8) == "a?[2Jbcc..."
