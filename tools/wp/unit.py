"""All that Frama-C and Z3 read for the proof of one function."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tools.wp import hiding, vocabulary
from tools.wp.program import Function, Program
from tools.wp.receipts import Receipts, with_invariants
from tools.wp.tree import FOLDER, Tree
from tools.wp.vocabulary import Vocabulary

MAIN = Path("unit.c")

_LINE_MARK = re.compile(r"^#line .*\n", re.M)
_PROTOTYPE_OR_INCLUDE = re.compile(
    r"^(?!typedef)\w[^;{}()=]*\([^;{}]*\)\s*;\n|^#include .*\n", re.M
)


@dataclass(frozen=True)
class Unit:
    function: Function
    helpers: Collection[str]
    only_named: set[str]  # functions that a predicate compares a pointer with
    files: Mapping[Path, str]
    # The same without what cannot change a proof: layout, and unused prototypes and predicates.
    meaning: tuple[str, ...]


def _with_calls_settled(definition: str, callees: Collection[str]) -> str:
    """A `calls` at the head of a body is for all of it: Frama-C takes none on a declaration.

    WP proves all that follows such a call once for each target, so STEPS_PASSED(kind) names only
    the steps of that kind that this proof passes to a helper. WP checks that it calls no other.
    """

    def steps(match: re.Match[str]) -> str:
        return ", ".join(sorted(name for name in callees if name.startswith(f"wr_{match[1]}_")))

    named = re.sub(r"STEPS_PASSED\((\w+)\)", steps, definition)
    return re.sub(r"(\n\{\s*/\*@ calls .*?\*/)(.*)", r"\1{\2}\n", named, flags=re.S)


def _with_backend_named(definition: str) -> str:
    """Puts the backend in place of a parameter that points to it, and asserts that it does.

    Otherwise each use of a field is a goal, that the pointer is valid: nearly half of all goals.
    """
    head, brace, body = definition.partition("\n{")
    for parameter, target in (("backend", "the_backend"), ("aio", "the_aio")):
        used = rf"(?<![\w.>]){parameter}->"
        changed = re.search(
            rf"(?<![\w.>]){parameter} [-+]?= |&{parameter}\b(?!->)|\*{parameter}\b", body
        )
        if re.search(rf"wr_{parameter} \*{parameter}\b", head) and not changed:
            claim = f"/*@ assert its_own: {parameter} == &{target}; */"
            body = claim + re.sub(used, f"{target}.", body) if re.search(used, body) else body
    return head + brace + body


def _contract(function: Function) -> str:
    return f"{function.contract.placed}{function.prototype}\n" if function.contract else ""


def _bodies(program: Program, own: Function, helpers: set[str], callees: set[str]) -> Iterator[str]:
    """Inner helpers come first, or Frama-C would leave them out when it inlines their callers."""
    ordered = sorted({own.name, *helpers}, key=lambda name: (len(program.reach([name])[0]), name))
    bodies = [body for name in ordered if (body := program.functions[name].definition)]
    passed = callees & {word for body in bodies for word in re.findall(r"(\w+)[,)]", body.text)}
    for body in bodies:
        text = _with_backend_named(_with_calls_settled(body.placed, passed))
        yield with_invariants(text, _contract(own)) if body == own.definition else text


def _contracts_and_bodies(tree: Tree, name: str) -> tuple[str, str, Vocabulary]:
    """The callees' contracts; the function's own, with the bodies; and the words that they use."""
    program, words, function = tree.program, tree.vocabulary, tree.program.functions[name]
    helpers, callees = program.reach([name])
    receipts = Receipts(program, function, callees)
    written = [_contract(function), *_bodies(program, function, helpers, callees)]
    macros = {
        m: receipts.written_out(words.definitions[m]) for m in words.used_by("".join(written))
    }
    contract, *bodies = map(receipts.written_out, written)
    others = "".join(
        receipts.in_callee(each, _contract(program.functions[each]), words)
        for each in sorted(callees - {name})
        if program.functions[each].contract
    )
    own = receipts.in_own(contract) + "".join(map(receipts.in_loops, bodies))
    changed = replace(words, definitions={**words.definitions, **macros})
    return receipts.declarations + others, own, changed


def _head(program: Program, used: Collection[str]) -> str:
    """Every type comes first, so that a contract in any layer can speak of the whole backend."""
    functions = [program.functions[name] for name in used]
    files = {part.file for each in functions for part in (each.contract, each.definition) if part}
    seen = [each for each in program.predicates if each.file in files or each.file.suffix == ".h"]
    core = [each for each in seen if each.file.parent == Path("src/core")]
    others = [each for each in seen if each not in core]
    return "".join(
        [
            '#include "prelude.h"\n',
            *(f'#include "{file}"\n' for file in program.outlines if file.parts[0] == "src"),
            *(each.placed for each in core),
            '#include "predicates.h"\n',
            *(f'#include "{file}"\n' for file in program.outlines if file.parts[0] != "src"),
            *(each.placed for each in sorted(others, key=lambda e: e.file.parts[0] == "src")),
        ]
    )


def build(tree: Tree, name: str) -> Unit:
    program = tree.program
    helpers, callees = program.reach([name])
    others, own, words = _contracts_and_bodies(tree, name)
    effects = vocabulary.read([tree.files[FOLDER / "effects.h"]]).definitions
    view = hiding.View(words, effects, hiding.parts(tree.files[FOLDER / "parts.toml"]))
    asked = own + _contract(program.functions[name])  # a receipt's condition may name a part
    view = view.narrowed_for(_LINE_MARK.sub("", asked), _LINE_MARK.sub("", others))
    seen = view.abstracted(view.without_hidden_promises(others) + own)

    headers = {file: each for file, each in tree.files.items() if file.suffix == ".h"}
    files = {**program.outlines, **tree.files, FOLDER / "hidden.h": seen.declarations}
    files |= {file: vocabulary.redefined(each, seen.definitions) for file, each in headers.items()}
    files[MAIN] = _head(program, {name, *helpers, *callees}) + seen.text

    used = vocabulary.Vocabulary(seen.definitions, "").spelt_out(_LINE_MARK.sub("", seen.text))
    meaning = [used, _PROTOTYPE_OR_INCLUDE.sub("", words.declarations)]
    meaning += [
        _PROTOTYPE_OR_INCLUDE.sub("", t) for f, t in program.outlines.items() if f.parts[0] == "src"
    ]
    solver = [each for file, each in tree.files.items() if file.suffix not in (".h", ".toml")]
    squeezed = (*map(vocabulary.squeezed, meaning), *solver)
    only_named = set(re.findall(r"\w+", tree.files[FOLDER / "objects.h"]))
    return Unit(program.functions[name], helpers, only_named - callees, files, squeezed)
