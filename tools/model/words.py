"""Says what a step changed, in the words of PostgreSQL's source where it has them.

A variable or field that has no wording here, or has changed its shape, is shown as it is.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from tools.tla.values import ModelValue, State, Value

PRIVATE = "actor"

# From a record before and after a step to the words for one field; empty if not worth saying.
Wording: TypeAlias = Callable[[Value, Value], str]

_NOUNS = {"header": "buffer", "frame": "buffer", "io": "handle"}
FLAGS = {
    "tagValid": "TAG_VALID",
    "valid": "VALID",
    "dirty": "DIRTY",
    "inProgress": "IO_IN_PROGRESS",
    "error": "IO_ERROR",
}
_STATE_FIELD = "state"
# The first phrase goes without saying beside one that starts like the second.
_IMPLIED = {"+published": "+wait ref", "-published": "-wait ref"}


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


def is_blank(value: Value) -> bool:
    """Whether this is how a typed specification says "none": NoChannel, NoTag and their like."""
    if isinstance(value, Mapping):
        return value["block"] < 0 if "block" in value else is_blank(tuple(value.values()))
    return all(map(is_blank, value)) if isinstance(value, tuple) else not value


def listed(noun: str, items: Sequence[Value]) -> str:
    return f"{noun}{'' if len(items) == 1 else 's'} {', '.join(map(plain, items))}"


def block_name(tag: Value) -> str:
    """Of a tag or a page. The first epoch and the first version go without saying."""
    later = f" (epoch {tag['epoch']})" if tag.get("epoch") else ""
    later += f" (version {tag['version']})" if tag.get("version", 1) != 1 else ""
    return f"block {tag['block']}{later}"


def _tag(old: Value, new: Value) -> str:
    evicted = [] if is_blank(old["tag"]) else [f"evicts {block_name(old['tag'])}"]
    return ", ".join(evicted + ([] if is_blank(new["tag"]) else [f"for {block_name(new['tag'])}"]))


def _ref(_: Value, new: Value) -> str:
    return "-wait ref" if is_blank(new["ref"]) else f"+wait ref {plain(new['ref']['handle'])}"


def _page(old: Value, new: Value) -> str:
    if is_blank(new["page"]):
        return "filled with junk" if old["tag"] == new["tag"] else ""
    verb = "changed to" if old["page"]["block"] == new["page"]["block"] else "filled with"
    return f"{verb} {block_name(new['page'])}"


def _target(_: Value, new: Value) -> str:
    blocks = range(new["block"], new["block"] + len(new["buffers"]))
    what = listed("block", blocks) if blocks else "the file"
    return f"to {new['kind']} {what}" if new["kind"] else ""


def _place(old: Value, new: Value) -> str:
    if old["place"] != "ring" and new["place"] in ("ring", "none") and (kind := new["kind"]):
        moved, wanted = new["moved"], len(new["buffers"])
        short = f"short {kind} ({moved} of {wanted})" if moved else f"{kind} fails"
        result = f"{kind} done" if moved == wanted else short
        result += " on another file" if new.get("misdirected") else ""
        return result + (", completion in the ring" if new["place"] == "ring" else "")
    moves = {
        ("none", "actor"): "",
        ("actor", "kernel"): "given to the kernel",
        ("actor", "queue"): "queued",
        ("queue", "actor"): "taken from the queue",
        ("ring", "none"): "completion reaped",
    }
    return moves[old["place"], new["place"]]


def _unsaid(_old: Value, _new: Value) -> str:
    return ""


def _stored(field: str) -> Wording:
    def wording(old: Value, new: Value) -> str:
        was, now = _as_function(old[field]), _as_function(new[field])
        return f"{field} has {', '.join(block_name(now[k]) for k in now if was[k] != now[k])}"

    return wording


_WORDINGS: dict[tuple[str, str], Wording] = {
    ("frame", "tag"): _tag,
    ("frame", "ref"): _ref,
    ("frame", "page"): _page,
    ("frame", "filledIn"): _unsaid,
    ("io", "kind"): _target,
    ("io", "place"): _place,
    # These are told with the kind and the place, and the buffer's own line shows the IO's pin.
    **dict.fromkeys((("io", field) for field in ("buffers", "block", "moved", "holds")), _unsaid),
    ("io", "misdirected"): lambda _, new: "loses its descriptor" if new["misdirected"] else "",
    ("ring", "held"): lambda _, new: "locked" if new["held"] else "unlocked",
    ("file", "cache"): _stored("cache"),
    ("file", "disk"): _stored("disk"),
    ("file", "syncing"): _unsaid,
}


def shared_changes(before: State, after: State) -> list[str]:
    """A line for each buffer, handle or other thing that differs, outside the actors."""
    phrases: dict[str, list[str]] = {}
    lines = []
    # A word's flags come before what they guard.
    for variable in sorted(after, key=lambda name: (name not in ("header", "handle"), name)):
        if variable in (PRIVATE, "history") or before[variable] == after[variable]:
            continue
        noun = _NOUNS.get(variable, variable)
        for subject, phrase in _changes(variable, noun, before[variable], after[variable]):
            phrases.setdefault(subject, []).append(phrase)
    for subject, said in sorted(phrases.items()):
        if kept := [phrase for phrase in said if phrase and not _implied(phrase, said)]:
            lines.append(f"{subject}: {', '.join(kept)}")
    return lines


def _implied(phrase: str, said: Sequence[str]) -> bool:
    return phrase in _IMPLIED and any(other.startswith(_IMPLIED[phrase]) for other in said)


def _as_function(value: Value) -> Value:
    return dict(enumerate(value, start=1)) if isinstance(value, tuple) else value


def _changes(variable: str, subject: str, old: Value, new: Value) -> Iterator[tuple[str, str]]:
    was, now = _as_function(old), _as_function(new)
    if not (isinstance(was, Mapping) and isinstance(now, Mapping) and was.keys() == now.keys()):
        yield subject, _change("", old, new)
        return
    changed = [key for key in now if was[key] != now[key]]
    changed.sort(key=lambda key: (key != _STATE_FIELD, not isinstance(now[key], bool), plain(key)))
    for key in changed:
        if (phrase := _worded(variable, key, was, now)) is not None:
            yield subject, phrase
        elif isinstance(key, str) and not isinstance(now[key], Mapping):
            yield subject, _change(key, was[key], now[key])
        else:
            yield from _changes(variable, f"{subject} {plain(key)}", was[key], now[key])


def _worded(variable: str, field: Value, old: Value, new: Value) -> str | None:
    try:
        return _WORDINGS[variable, field](old, new)
    except (LookupError, TypeError, AttributeError):
        return None


def _change(field: str, old: Value, new: Value) -> str:
    label = f"{field} " if field not in ("", _STATE_FIELD) else ""
    if isinstance(new, bool) and field:
        return f"{'+' if new else '-'}{FLAGS.get(field, field)}"
    if isinstance(old, frozenset) and isinstance(new, frozenset):
        moves = [f"-{item}" for item in sorted(map(plain, old - new))]
        moves += [f"+{item}" for item in sorted(map(plain, new - old))]
        return label + " ".join(moves)
    arrow = ">" if isinstance(old, int) and isinstance(new, int) else " > "
    return f"{label}{plain(old)}{arrow}{plain(new)}"
