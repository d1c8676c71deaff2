"""Says what a step changed, in the words of PostgreSQL's source where it has them."""

from collections.abc import Iterator, Mapping

from tools.tla.values import ModelValue, State, Value

PRIVATE = "actor"

_NOUNS = {"header": "buffer"}
_FLAGS = {
    "tagValid": "TAG_VALID",
    "valid": "VALID",
    "dirty": "DIRTY",
    "inProgress": "IO_IN_PROGRESS",
    "error": "IO_ERROR",
    "published": "wait reference",
    "inRing": "in ring",
}
_NAMELESS_FIELDS = ("state",)


def plain(value: Value) -> str:
    """A value with as little punctuation as leaves it clear. The handle <<"A", 1>> is A1."""
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case ModelValue():
            return value.name
        case (str(owner), int(number)) if not isinstance(number, bool):
            return f"{owner}{'.' if owner[-1:].isdigit() else ''}{number}"
        case tuple():
            return f"[{', '.join(map(plain, value))}]"
        case frozenset():
            return f"{{{', '.join(sorted(map(plain, value)))}}}"
        case Mapping():
            return f"({', '.join(f'{plain(k)} {plain(v)}' for k, v in value.items())})"
    return str(value) or '""'


def shared_changes(before: State, after: State) -> list[str]:
    lines: list[str] = []
    for variable in after:
        if variable != PRIVATE and before.get(variable) != after[variable]:
            noun = _NOUNS.get(variable, variable)
            lines += _changes(noun, before.get(variable), after[variable])
    return lines


def _entries(old: Value, new: Value) -> list[tuple[Value, Value, Value]] | None:
    """The entries that differ, if these are two functions on one domain."""
    if isinstance(old, tuple) and isinstance(new, tuple):
        old, new = dict(enumerate(old, start=1)), dict(enumerate(new, start=1))
    if isinstance(old, Mapping) and isinstance(new, Mapping) and old.keys() == new.keys():
        return [(key, old[key], new[key]) for key in new if old[key] != new[key]]
    return None


def _changes(subject: str, old: Value, new: Value) -> Iterator[str]:
    entries = _entries(old, new)
    if entries is None:
        yield f"{subject}: {_change('', old, new)}"
    elif all(isinstance(key, str) and key[:1].islower() for key, _, _ in entries):
        yield f"{subject}: {field_changes(old, new)}"
    else:
        for key, was, now in entries:
            yield from _changes(f"{subject} {plain(key)}", was, now)


def field_changes(old: Value, new: Value) -> str:
    """The differences between two records: the state first, then flags, then the rest."""
    entries = _entries(old, new) or []
    entries.sort(key=lambda e: (e[0] not in _NAMELESS_FIELDS, not isinstance(e[2], bool), e[0]))
    return ", ".join(_change(*entry) for entry in entries)


def _change(field: str, old: Value, new: Value) -> str:
    label = f"{field} " if field and field not in _NAMELESS_FIELDS else ""
    if isinstance(new, bool) and field:
        return f"{'+' if new else '-'}{_FLAGS.get(field, field)}"
    if isinstance(old, frozenset) and isinstance(new, frozenset):
        moves = [f"-{item}" for item in sorted(map(plain, old - new))]
        moves += [f"+{item}" for item in sorted(map(plain, new - old))]
        return label + " ".join(moves)
    arrow = ">" if isinstance(old, int) and isinstance(new, int) else " > "
    return f"{label}{plain(old)}{arrow}{plain(new)}"
