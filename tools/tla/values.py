"""TLA+ values as TLC prints them, to Python and back.

TRUE is True, a sequence is a tuple, a set is a frozenset, and a record or any other function is
a `Function`. All of them can be hashed, so they nest as freely as they do in TLA+.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, TypeAlias

# TLA+ is untyped: only the caller knows what shape its specification gives a value.
Value: TypeAlias = Any
State: TypeAlias = dict[str, Value]

IDENTIFIER = re.compile(r"[0-9_]*[A-Za-z][A-Za-z0-9_]*")

_TOKEN = re.compile(
    rf'"(?:[^"\\]|\\.)*"|{IDENTIFIER.pattern}|-?[0-9]+|<<|>>|\|->|:>|@@|\.\.|/\\|\S'
)
_INTEGER = re.compile(r"-?[0-9]+")
_ESCAPES = {"\\": "\\", '"': '"', "n": "\n", "t": "\t", "r": "\r", "f": "\f"}
_ESCAPE_TABLE = str.maketrans({plain: "\\" + letter for letter, plain in _ESCAPES.items()})
_END = "the end of the text"


@dataclass(frozen=True)
class ModelValue:
    """A value that is only a name."""

    name: str


class Function(Mapping[Value, Value]):
    """A record, or a function that is not a sequence. It compares equal to a dict."""

    def __init__(self, pairs: Mapping[Value, Value] | Iterable[tuple[Value, Value]]) -> None:
        self._pairs = dict(pairs)

    def __getitem__(self, key: Value) -> Value:
        return self._pairs[key]

    def __iter__(self) -> Iterator[Value]:
        return iter(self._pairs)

    def __len__(self) -> int:
        return len(self._pairs)

    def __hash__(self) -> int:
        return hash(frozenset(self._pairs.items()))

    def __repr__(self) -> str:
        return f"Function({self._pairs!r})"


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens: list[str] = [*_TOKEN.findall(text), _END]
        self._at = 0

    def at_end(self) -> bool:
        return self._tokens[self._at] == _END

    def accept(self, token: str) -> bool:
        found = self._tokens[self._at] == token
        self._at += found
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self._unexpected(token)

    def name(self) -> str:
        return self._take(IDENTIFIER, "a name")

    def value(self) -> Value:
        token = self._tokens[self._at]
        if token[0] == '"' and len(token) > 1:
            self._at += 1
            return re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), token[1:-1])
        if self.accept("<<"):
            return tuple(self.value() for _ in self._items(",", ">>"))
        if self.accept("{"):
            return frozenset(self.value() for _ in self._items(",", "}"))
        if self.accept("["):
            return Function(self._pair(self.name(), "|->") for _ in self._items(",", "]"))
        if self.accept("("):
            return Function(self._pair(self.value(), ":>") for _ in self._items("@@", ")"))
        if _INTEGER.fullmatch(token):
            self._at += 1
            if self.accept(".."):
                return frozenset(range(int(token), int(self._take(_INTEGER, "a number")) + 1))
            return int(token)
        name = self._take(IDENTIFIER, "a value")
        return name == "TRUE" if name in ("TRUE", "FALSE") else ModelValue(name)

    def _pair(self, key: Value, arrow: str) -> tuple[Value, Value]:
        self.expect(arrow)
        return key, self.value()

    def _items(self, separator: str, closer: str) -> Iterator[None]:
        """Yields whenever an item comes next; the caller consumes it."""
        if self.accept(closer):
            return
        yield
        while self.accept(separator):
            yield
        self.expect(closer)

    def _take(self, pattern: re.Pattern[str], wanted: str) -> str:
        token = self._tokens[self._at]
        if not pattern.fullmatch(token):
            raise self._unexpected(wanted)
        self._at += 1
        return token

    def _unexpected(self, wanted: str) -> ValueError:
        before = " ".join(self._tokens[max(0, self._at - 8) : self._at])
        found = self._tokens[self._at]
        return ValueError(f"not a TLA+ value: expected {wanted} after '{before}', found {found}")


def parse_value(text: str) -> Value:
    """The one value in `text`. Raises ValueError for anything else."""
    parser = _Parser(text)
    value = parser.value()
    parser.expect(_END)
    return value


def parse_values(text: str) -> list[Value]:
    """Values that follow each other, as PrintT leaves them."""
    parser = _Parser(text)
    values = []
    while not parser.at_end():
        values.append(parser.value())
    return values


def parse_state(text: str) -> State:
    """A state as TLC prints it: a conjunction of `variable = value`."""
    parser = _Parser(text)
    state = {}
    while not parser.at_end():
        parser.accept("/\\")
        name = parser.name()
        parser.expect("=")
        state[name] = parser.value()
    return state


def format_value(value: Value) -> str:
    """A TLA+ expression for `value`. Lists, dicts and sets are welcome too.

    A function that is not a record uses `:>` and `@@`, which need `EXTENDS TLC`.
    """
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int():
            return str(value)
        case str():
            return f'"{value.translate(_ESCAPE_TABLE)}"'
        case ModelValue():
            return value.name
        case tuple() | list():
            return f"<<{', '.join(map(format_value, value))}>>"
        case Set():
            return f"{{{', '.join(sorted(map(format_value, value)))}}}"
        case Mapping():
            return _format_function(value)
    raise TypeError(f"TLA+ has no value like {value!r}")


def _format_function(function: Mapping[Value, Value]) -> str:
    if not function:
        return "<<>>"
    if all(isinstance(key, str) and IDENTIFIER.fullmatch(key) for key in function):
        fields = (f"{key} |-> {format_value(item)}" for key, item in function.items())
        return f"[{', '.join(fields)}]"
    pairs = (f"{format_value(key)} :> {format_value(item)}" for key, item in function.items())
    return f"({' @@ '.join(pairs)})"
