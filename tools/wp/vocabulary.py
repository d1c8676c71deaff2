"""The macros and predicates that contracts are written in, and which of them a text leads to."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

POSTCONDITION = re.compile(r"\bensures (?:\\(?:forall|exists|let)[^;]*;|[^;])*;")

_COMMENT = re.compile(r"/\*(?!@).*?\*/|//[^\n]*", re.S)
# A macro; or a predicate with a body, up to the next or to the end of its annotation.
_DEFINITION = re.compile(
    r"^#define ([A-Z]\w*)(?:\\\n|[^\n])*"
    r"|\b(?:predicate|logic [\w ]+?) \*?(\w+)(?:\{[^}]*\})?(?:\([^;=]*\))?\s*=.*?;"
    r"(?=\s*(?:predicate |logic |axiomatic |\*/))",
    re.S | re.M,
)


def squeezed(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())


def without_postconditions(text: str, is_dropped: Callable[[str], object]) -> str:
    """Every other line stays where it was."""
    return POSTCONDITION.sub(lambda m: "\n" * m[0].count("\n") if is_dropped(m[0]) else m[0], text)


def redefined(text: str, definitions: Mapping[str, str]) -> str:
    """The text without its comments, and with those definitions in place of its own."""
    bare = _COMMENT.sub("", text)
    return _DEFINITION.sub(lambda match: definitions.get(match[1] or match[2], match[0]), bare)


@dataclass(frozen=True)
class Vocabulary:
    definitions: Mapping[str, str]
    declarations: str  # the types, the objects and the ghost variables

    def used_by(self, text: str, opaque: Collection[str] = ()) -> list[str]:
        """The names of the definitions that it leads to, without going into the opaque ones."""
        used: set[str] = set()
        pending = [text]
        while pending:
            names = set(re.findall(r"\w+", pending.pop())) & self.definitions.keys()
            pending += (self.definitions[name] for name in names - used if name not in opaque)
            used |= names
        return sorted(used.difference(opaque))

    def spelt_out(self, text: str, opaque: Collection[str] = ()) -> str:
        return "\n".join([text, *(self.definitions[name] for name in self.used_by(text, opaque))])


def read(texts: Iterable[str]) -> Vocabulary:
    whole = _COMMENT.sub("", "\n".join(texts))
    definitions: dict[str, str] = {}
    for match in _DEFINITION.finditer(whole):
        name = match[1] or match[2]
        definitions[name] = definitions.get(name, "") + match[0]
    return Vocabulary(definitions, re.sub(r"/\*@\s*\*/", "", _DEFINITION.sub("", whole)))
