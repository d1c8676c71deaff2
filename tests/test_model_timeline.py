"""A counterexample is told in the reader's words, in the right column, on a page that fits."""

from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.test_tla_values import VALUES
from tools.model import timeline, timeline_svg, timeline_text
from tools.model.timeline import ENVIRONMENT, Row, Timeline
from tools.model.words import shared_changes
from tools.tla.tlc import Step, Trace

A1 = ("A", 1)
NO_TAG = {"block": -1, "epoch": 0}
BLOCK_0 = {"block": 0, "epoch": 0}
AWAKE = ("", "", 0)
IO = {"kind": "read", "buffers": (1, 2), "block": 0, "place": "kernel", "moved": 0}


def of_buffer(**variables):
    return {name: (record,) for name, record in variables.items()}


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (
            of_buffer(header={"pins": 1, "inProgress": False, "valid": False}),
            of_buffer(header={"pins": 2, "inProgress": True, "valid": False}),
            "buffer 1: +IO_IN_PROGRESS, pins 1>2",
        ),
        (
            of_buffer(header={"tagValid": False}, frame={"tag": NO_TAG}),
            of_buffer(header={"tagValid": True}, frame={"tag": BLOCK_0}),
            "buffer 1: +TAG_VALID, for block 0",
        ),
        (
            of_buffer(header={"published": False}, frame={"ref": {"handle": ("", 0)}}),
            of_buffer(header={"published": True}, frame={"ref": {"handle": A1}}),
            "buffer 1: +wait ref A1",
        ),
        (
            {"handle": {A1: {"state": "STAGED", "generation": 1}}},
            {"handle": {A1: {"state": "SUBMITTED", "generation": 1}}},
            "handle A1: STAGED > SUBMITTED",
        ),
        (
            {"io": {A1: IO}},
            {"io": {A1: IO | {"place": "ring", "moved": 1}}},
            "handle A1: short read (1 of 2), completion in the ring",
        ),
        (
            {"io": {A1: IO}},
            {"io": {A1: IO | {"place": "ring"}}},
            "handle A1: read fails, completion in the ring",
        ),
        (
            {"io": {A1: IO | {"kind": "", "buffers": (), "block": -1, "place": "none"}}},
            {"io": {A1: IO | {"place": "actor"}}},
            "handle A1: to read blocks 0, 1",
        ),
        (
            {"queue": {"shared": {"entries": (), "idle": frozenset({"W1", "W2"})}}},
            {"queue": {"shared": {"entries": (A1,), "idle": frozenset({"W2"})}}},
            "queue shared: entries [] > [A1], idle -W1",
        ),
        (
            {"io": {A1: IO | {"kind": "write"}}},
            {"io": {A1: IO | {"kind": "write", "place": "ring", "moved": 1}}},
            "handle A1: short write (1 of 2), completion in the ring",
        ),
        (
            {"file": {"disk": {0: {"block": 0, "version": 1}}}, "history": 1},
            {"file": {"disk": {0: {"block": 0, "version": 2}}}, "history": 2},
            "file: disk has block 0 (version 2)",
        ),
        # What a user adds to the model, or reshapes, is still shown.
        ({"wal": 1}, {"wal": 2}, "wal: 1>2"),
        ({"io": {A1: IO}}, {"io": {A1: IO | {"place": "nic"}}}, "handle A1: place kernel > nic"),
        (of_buffer(frame={"tag": 3}), of_buffer(frame={"tag": 4}), "buffer 1: tag 3>4"),
    ],
)
def test_wording(before, after, words):
    assert shared_changes(before, after) == [words]


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES, VALUES)
def test_any_change_of_an_unknown_variable_is_shown(old, new):
    assert bool(shared_changes({"mine": old}, {"mine": new})) == (old != new)


def actors(a, b, b_sleeps_on=AWAKE):
    return {"actor": {"A": {"pc": a, "asleep": AWAKE}, "B": {"pc": b, "asleep": b_sleeps_on}}}


def test_each_step_is_in_the_column_of_whoever_took_it():
    asleep = ("handle", "A", 1)
    steps = [
        Step("Init", actors(0, 0)),
        Step("Sleep", actors(0, 1, asleep)),
        Step("WakeSpuriously", actors(0, 1)),
        Step("Sleep", actors(0, 1, asleep)),
        Step("Wake", actors(1, 1)),
        Step("DeviceIo", actors(2, 1)),
    ]
    built = timeline.build("", "", Trace(steps, loops_to=4, loop_action="Spin"), "P fails", [])
    assert [(row.column, row.changes) for row in built.rows] == [
        ("B", ["asleep on handle A1"]),
        (ENVIRONMENT, ["wakes B"]),
        ("B", ["asleep on handle A1"]),
        ("A", ["wakes B"]),
        (ENVIRONMENT, []),
        ("A", []),
    ]
    assert timeline.telling_step(Trace(steps)) == 5
    assert timeline.telling_step(Trace(steps, loops_to=2)) == 3
    assert built.verdict == "P fails: steps 5 to 6 repeat for ever."


def test_private_state_shows_only_as_a_subject_and_a_return():
    def state(*todo):
        return {"actor": {"A": {"todo": todo, "asleep": AWAKE, "delivered": frozenset()}}}

    task = {"op": "WaitIO", "buffers": (2,), "handles": (), "channel": AWAKE}
    steps = [Step("Init", state()), Step("Call", state(task)), Step("WaitIO", state())]
    rows = timeline.build("", "", Trace(steps), "", []).rows
    assert [row.changes for row in rows] == [["(buffer 2)"], ["(buffer 2)", "the call returns"]]


WORDS = st.text("ab <&\"'", max_size=150)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from("ABCDEF"), st.lists(WORDS, max_size=3)), max_size=8), WORDS
)
def test_text_fits_and_the_picture_loses_nothing(steps, story):
    rows = [Row(n, column, "TerminateBufferIO", said) for n, (column, said) in enumerate(steps)]
    drawn = Timeline("t", story, sorted({row.column for row in rows}), rows, "end", [story])
    assert max(map(len, timeline_text.render(drawn).splitlines())) <= 120
    picture = ElementTree.fromstring(timeline_svg.render(drawn))
    shown = "".join(picture.itertext())
    everything = 2 * story + "".join(change for row in rows for change in row.changes)
    assert shown.count("<") == everything.count("<")
