"""Each law about integers that Z3 is given (proofs/wp/laws.smt2) holds of Python's integers."""

import math
import operator
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.paths import ROOT


def parse(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text)):
        if token == "(":
            stack.append([])
        else:
            done = stack.pop() if token == ")" else token
            stack[-1].append(done)
    return stack[0]


def chained(compare):
    return lambda *values: all(compare(a, b) for a, b in pairwise(values))


def truncated(divisor, dividend):
    size = abs(dividend) // abs(divisor) if divisor else 0
    return size if (dividend < 0) == (divisor < 0) else -size


def converting(bits, signed):
    least = -(2 ** (bits - 1)) if signed else 0
    return lambda value: (value - least) % 2**bits + least


def shift_count(count):
    """No law says anything of a count outside this range."""
    return min(max(count, 0), 200)


MEANINGS = {
    **{"<": chained(operator.lt), "<=": chained(operator.le), ">=": chained(operator.ge)},
    **{"=": chained(operator.eq), "not": operator.not_, "=>": lambda a, b: not a or b},
    **{"and": lambda *all_of: all(all_of), "ite": lambda test, yes, no: yes if test else no},
    "or": lambda *any_of: any(any_of),
    **{"+": lambda *terms: sum(terms), "*": lambda *factors: math.prod(factors)},
    "-": lambda first, *rest: first - sum(rest) if rest else -first,
    **{"div": lambda a, b: a // b if b else 0, "mod": lambda a, b: a % b if b else 0},
    **{"c.times": operator.mul, "c.div_by": truncated},
    "c.mod_by": lambda divisor, dividend: dividend - divisor * truncated(divisor, dividend),
    **{"c.and": operator.and_, "c.or": operator.or_, "c.not": operator.invert},
    "c.bit": lambda value, place: value >> shift_count(place) & 1 == 1,
    "c.shl": lambda value, count: value << shift_count(count),
    "c.shr": lambda value, count: value >> shift_count(count),
    **{f"c.to_uint{bits}": converting(bits, False) for bits in (8, 16, 32, 64)},
    **{f"c.to_sint{bits}": converting(bits, True) for bits in (8, 16, 32, 64)},
}
COMMANDS = parse((ROOT / "proofs/wp/laws.smt2").read_text())
DEFINED = {each[1]: each for each in COMMANDS if each[0] == "define-fun"}
LAWS = [
    (variables, body[1])
    for _, variables, body in (each[1] for each in COMMANDS if each[0] == "assert")
    if all(sort == "Int" for _, sort in variables)
]
NEAR_POWERS = st.builds(
    lambda power, off, sign: sign * 2**power + off,
    st.sampled_from([7, 8, 14, 15, 16, 31, 32, 63, 64, 65]),
    st.integers(-2, 2),
    st.sampled_from([1, 1, -1]),
)
INTEGERS = st.integers(-2, 5) | st.integers(0, 64) | st.integers(0, 2**14) | NEAR_POWERS


def value_of(term, variables):
    if isinstance(term, str):
        return variables[term] if term in variables else int(term)
    arguments = [value_of(each, variables) for each in term[1:]]
    if term[0] not in DEFINED:
        return MEANINGS[term[0]](*arguments)
    _, _, parameters, _, body = DEFINED[term[0]]
    return value_of(body, dict(zip((name for name, _ in parameters), arguments, strict=True)))


def test_only_the_laws_of_memory_are_left_out():
    assert sum(each[0] == "assert" for each in COMMANDS) - len(LAWS) == 3


@pytest.mark.parametrize("number", range(len(LAWS)))
@settings(derandomize=True, max_examples=100, deadline=None)
@given(values=st.tuples(INTEGERS, INTEGERS, INTEGERS, INTEGERS), related=st.integers(0, 3))
def test_the_law_holds(number, values, related):
    variables, body = LAWS[number]
    a, b, c, d = values
    # Some laws speak only of values that add up.
    chosen = [(a, b, c, d), (a, a + 1, c, d), (a, b, a + b, d), (a, b % 65, 64 - b % 65, d)][
        related
    ]
    assert value_of(body, dict(zip((name for name, _ in variables), chosen, strict=False)))
