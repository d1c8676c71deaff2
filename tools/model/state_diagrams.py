"""The buffer and handle state diagrams, which TLC derives from the transition operators."""

import hashlib
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools import paths
from tools.checks import Check
from tools.errors import ToolError
from tools.model import modules, runs, svg
from tools.model.words import FLAGS
from tools.results import Result, Status
from tools.tla.tlc import run_tlc
from tools.tla.values import Value, format_value
from tools.toolchain.install import require

IMAGES = paths.ROOT / "docs" / "img"

_BUFFER_FLAGS = {**FLAGS, "published": "wait reference"}


@dataclass(frozen=True)
class Diagram:
    name: str
    module: str
    word_type: str  # Its operators are those that Apalache's annotations give this type.
    first: str
    constants: str
    bound: str
    duties: Mapping[str, str]  # What a caller makes sure of before it uses an operator.
    label: Callable[[Value], list[str]]
    caption: str

    @property
    def path(self) -> Path:
        return IMAGES / f"{self.name}.svg"


DIAGRAMS = (
    Diagram(
        name="buffer-states",
        module="BufferHeader",
        word_type="header",
        first="EmptyHeader",
        constants="CONSTANT MaxPins = 3\n",
        bound="TRUE",
        duties={"HeaderStartIo": "word.tagValid /\\ word.pins > 0"},
        label=lambda w: [name for flag, name in _BUFFER_FLAGS.items() if w.get(flag)] or ["no tag"],
        caption="A buffer's flags, but for OUTDATED. StartIo needs a pinned buffer with a tag.",
    ),
    Diagram(
        name="handle-states",
        module="IoHandle",
        word_type="handle",
        first="FreshHandle",
        constants="",
        bound="word.generation <= 2",
        duties={},
        label=lambda w: [w["state"], *(["in the ring"] if w.get("inRing") else [])],
        caption="A handle's life cycle.",
    ),
)


def _operators(diagram: Diagram) -> dict[str, list[str]]:
    """Each operator from a word and Booleans to a step, with the Booleans' names."""
    word = diagram.word_type
    signature = rf"@type: \(?\${word}(?:, Bool)*\)? => \${word}Step;\s*(\w+)\(([^)]*)\)"
    text = modules.find(diagram.module).read_text(encoding="utf-8-sig")
    found = {name: re.findall(r"\w+", rest)[1:] for name, rest in re.findall(signature, text)}
    if not found:
        raise ToolError(f"{diagram.module} has no operator of type ${word} => ${word}Step")
    return found


def _transitions(diagram: Diagram, operators: Mapping[str, Sequence[str]]) -> list[Value]:
    """TLC's first word, then (operator, arguments, word, new word) from each reachable word."""
    lines = [f"ASSUME PrintT({diagram.first})", "VARIABLE word", "Moves == UNION {"]
    for index, (name, flags) in enumerate(operators.items()):
        arguments = "".join(f", given[{n}]" for n in range(1, len(flags) + 1))
        lines += [
            f"    {',' if index else ' '} IF ~({diagram.duties.get(name, 'TRUE')}) THEN {{}} ELSE",
            f"      {{<<{format_value(name)}, given, word, {name}(word{arguments}).word>>:",
            f"       given \\in [1..{len(flags)} -> BOOLEAN]}}",
        ]
    lines += [
        "}",
        f"Init == word = {diagram.first}",
        "Next == \\E move \\in Moves: word' = move[4]",
        f"Bound == {diagram.bound}",
        "PrintMoves == \\A move \\in Moves: move[3] = move[4] \\/ PrintT(move)",
    ]
    folder = paths.BUILD / "diagrams" / diagram.name
    module = runs.write_module(folder, f"{diagram.module}Moves", [diagram.module, "TLC"], lines)
    config = f"{diagram.constants}INIT Init\nNEXT Next\nCONSTRAINT Bound\nINVARIANT PrintMoves\n"
    result = run_tlc(module, config, folder)
    if not result.passed:
        raise ToolError(f"cannot derive {diagram.name}: {result.summary()}")
    return result.printed


def _call(name: str, flags: Sequence[str], givens: set[tuple[bool, ...]]) -> str:
    """The operator, with the arguments that decide this edge."""
    decisive = [
        flag if values[0] else f"~{flag}"
        for flag, values in zip(flags, zip(*givens, strict=True), strict=True)
        if len(set(values)) == 1
    ]
    return f"{name}({', '.join(decisive)})" if decisive else name


def dot_source(diagram: Diagram) -> str:
    """The graph, in an order that does not depend on which TLC found it."""
    operators = _operators(diagram)
    first, *moves = _transitions(diagram, operators)
    prefix = diagram.word_type.capitalize()

    def node(word: Value) -> str:
        return format_value("\n".join(diagram.label(word)))

    edges: dict[tuple[str, str, str, bool], set[tuple[bool, ...]]] = defaultdict(set)
    for name, given, old, new in moves:
        if node(old) != node(new):
            renews = old.get("generation") != new.get("generation")
            edges[node(old), node(new), name, renews].add(given)
    undrawn = [name for name in operators if name not in {edge[2] for edge in edges}]
    caption = f"\n{diagram.caption}\nEdges are the {prefix}* operators of {diagram.module}.tla."
    if undrawn:
        names = ", ".join(name.removeprefix(prefix) for name in undrawn)
        caption += f"\nThese change nothing that is shown: {names}."
    font = f'fontname="{svg.FONTS}"'
    lines = [
        f'graph [{font} fontsize=11 fontcolor="{svg.MUTED}" label={format_value(caption)}]',
        "graph [pad=0.2 nodesep=0.45 ranksep=0.3]",
        f'node [{font} fontsize=11 shape=box style="rounded,filled" margin="0.15,0.08"]',
        'node [color="#0b5cad" fillcolor="#e7f1fb"]',
        f'edge [{font} fontsize=10 color="{svg.MUTED}" arrowsize=0.8]',
        f"{node(first)} [peripheries=2]",
    ]
    order = list(operators)
    for edge in sorted(edges, key=lambda edge: (order.index(edge[2]), edge)):
        old, new, name, renews = edge
        label = " " + _call(name.removeprefix(prefix), operators[name], edges[edge]) + " "
        label += "\n generation + 1 " if renews else ""
        lines.append(f"{old} -> {new} [label={format_value(label)}]")
    return "\n".join([f"digraph {format_value(diagram.name)} {{", *lines, "}", ""])


def _stamp(source: str) -> str:
    """Lets a picture be found stale without Graphviz, whose layout varies with its version."""
    return f"<!-- graph {hashlib.sha256(source.encode()).hexdigest()[:16]} -->"


def draw(diagram: Diagram) -> None:
    source = dot_source(diagram)
    require({"dot": "graphviz"})
    drawn = subprocess.check_output(["dot", "-Tsvg"], input=source, encoding="utf-8")
    diagram.path.write_text(f"{_stamp(source)}\n{drawn[drawn.index('<svg') :]}", encoding="utf-8")


def _compare(diagrams: Sequence[Diagram]) -> Result:
    start = time.monotonic()
    stale = [
        d.path.name
        for d in diagrams
        if not (d.path.exists() and _stamp(dot_source(d)) in d.path.read_text(encoding="utf-8"))
    ]
    status, outcome, detail = Status.PASSED, f"{len(diagrams)} diagrams", ""
    if stale:
        status, outcome = Status.FAILED, f"stale: {', '.join(stale)}"
        detail = "Draw them again with: python3 -m tools diagrams"
    claim = "The state diagrams in the docs are the specification's"
    seconds = time.monotonic() - start
    return Result(
        "diagrams", claim, "TLC", "every reachable word", status, outcome, seconds, detail
    )


def checks() -> list[Check]:
    diagrams = [diagram for diagram in DIAGRAMS if modules.closure(diagram.module)]
    inputs = [path for d in diagrams for path in (d.path, *modules.closure(d.module))]
    return [Check("diagrams", (), inputs, lambda: _compare(diagrams), cost=3)] if diagrams else []
