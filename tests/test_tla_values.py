"""TLA+ values survive the trip between Python and TLC's syntax."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.tla.values import (
    Function,
    ModelValue,
    format_value,
    parse_state,
    parse_value,
    parse_values,
)

VALUES = st.recursive(
    st.booleans() | st.integers() | st.text() | st.sampled_from([ModelValue("b1")]),
    lambda inner: (
        st.lists(inner, max_size=3).map(tuple)
        | st.frozensets(inner, max_size=3)
        | st.dictionaries(inner | st.just("field"), inner, min_size=1, max_size=3).map(Function)
    ),
    max_leaves=12,
)


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_round_trip(value):
    assert parse_value(format_value(value)) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("<< >>", ()),
        ("-1..1", {-1, 0, 1}),
        ("1..0", set()),
        ('[ a |-> {<<1, "x">>},\n  b |-> FALSE ]', {"a": {(1, "x")}, "b": False}),
        ('(<<"A", 1>> :> 0 @@ <<"B", 1>> :> -2)', {("A", 1): 0, ("B", 1): -2}),
        ("{[a |-> m]}", {Function({"a": ModelValue("m")})}),
        (r'"a \"b\" \\n >> \n"', 'a "b" \\n >> \n'),
    ],
)
def test_reads_what_tlc_prints(text, value):
    assert parse_value(text) == value


@pytest.mark.parametrize("text", ["", "<<1,", "<<1 2>>", "[a |-> ]", "1 2", '"open', "1..x", "}"])
def test_refuses_anything_else(text):
    with pytest.raises(ValueError, match="not a TLA"):
        parse_value(text)


def test_states_and_runs_of_values():
    assert parse_state("/\\ x = 1\n/\\ y = <<>>") == {"x": 1, "y": ()}
    assert parse_state("x = 1") == {"x": 1}
    assert parse_values('1\n<< 2,\n   3 >>\n"s"') == [1, (2, 3), "s"]


def test_refuses_to_format_what_tla_lacks():
    with pytest.raises(TypeError, match=r"1\.5"):
        format_value([1.5])
