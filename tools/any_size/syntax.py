"""A specification as SANY reads it, from SANY's XML."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from tools import toolchain
from tools.errors import ToolError
from tools.process import attempt
from tools.tla.tlc import module_folders

_STANDARD = ("Naturals", "Integers", "Sequences", "FiniteSets", "TLC")
_ACTION_LEVEL = 2


@dataclass(eq=False)
class Name:
    """A parameter or a bound name; a constant or a variable; or a definition, if it has a body."""

    text: str
    declared: bool = False
    parameters: Sequence["Name"] = ()
    body: "Node | None" = None
    local: bool = False  # to a LET
    is_constant: bool = False  # it has the same value wherever it stands


@dataclass(frozen=True, eq=False)
class Node:
    """`op` is SANY's name for a built-in operator, or else "name", "literal" or SANY's tag."""

    op: str
    place: str
    args: Sequence["Node"] = ()
    name: Name | None = None
    literal: int | str = 0
    binders: Sequence[tuple[Name, "Node"]] = ()
    definitions: Sequence[Name] = ()
    primed: bool = False


@dataclass(frozen=True)
class Module:
    definitions: Mapping[str, Name]
    assumptions: Sequence[Node]
    overrides: Mapping[str, str] = field(default_factory=dict)

    def definition(self, text: str) -> Name:
        if text not in self.definitions:
            raise ToolError(f"the specification does not define {text}")
        return self.definitions[text]


class UnsupportedError(Exception):
    """Something that the encoder cannot be sure of. Whoever knows the line makes it a ToolError."""


class _Reader:
    def __init__(self, root: Element) -> None:
        self.entries = {entry.findtext("UID"): entry[1] for entry in root.iterfind("context/*")}
        self._local = {ref.findtext("UID") for ref in root.iterfind(".//opDefs/*")}
        self._names: dict[str | None, Name] = {}

    def name(self, uid: str | None) -> Name:
        if uid not in self._names:
            entry = self.entries[uid]
            text, declared = entry.findtext("uniquename", ""), entry.tag == "OpDeclNode"
            name = self._names[uid] = Name(text, declared, local=uid in self._local)
            name.parameters = self._all(entry, "params/*/FormalParamNodeRef")
            name.body = next(map(self.node, entry.iterfind("body/*")), None)
            fixed = entry.findtext("level") == "0" and not (name.parameters or name.local)
            name.is_constant = fixed and name.body is not None
        return self._names[uid]

    def _all(self, element: Element, path: str) -> list[Name]:
        return [self.name(ref.findtext("UID")) for ref in element.iterfind(path)]

    def is_built_in(self, uid: str | None) -> bool:
        entry = self.entries[uid]
        return entry.tag == "BuiltInKind" or (
            entry.tag == "UserDefinedOpKind" and entry.findtext("location/filename") in _STANDARD
        )

    def node(self, element: Element) -> Node:
        module, line = (element.findtext(f"location/{key}") for key in ("filename", "line/begin"))
        place = f"{module}.tla:{line}"
        match element.tag:
            case "NumeralNode":
                return Node("literal", place, literal=int(element.findtext("IntValue", "")))
            case "StringNode" if element.text == "$Other":
                return Node("OTHER", place)
            case "StringNode":
                return Node("literal", place, literal=element.findtext("StringValue", ""))
            case "LetInNode":
                body = [*map(self.node, element.iterfind("body/*"))]
                return Node("LET", place, body, definitions=self._all(element, "opDefs/*"))
            case "OpArgNode":
                return Node("operator", place, name=self.name(element.findtext("argument/*/UID")))
            case "OpApplNode" if element.find("boundSymbols/*/tuple") is None:
                return self._application(element, place)
        return Node(element.tag, place)

    def _application(self, element: Element, place: str) -> Node:
        uid = element.findtext("operator/*/UID")
        args = [*map(self.node, element.iterfind("operands/*"))]
        primed = int(element.findtext("level", "0")) >= _ACTION_LEVEL
        if not self.is_built_in(uid):
            return Node("name", place, args, self.name(uid), primed=primed)
        binders = [
            (name, self.node(bound[-1]))
            for bound in element.iterfind("boundSymbols/bound")
            for name in self._all(bound, "FormalParamNodeRef")
        ]
        op = self.entries[uid].findtext("uniquename", "")
        return Node(op, place, args, binders=binders, primed=primed)


def read(file: Path) -> Module:
    """Other modules are sought beside it, and in spec/ and model/."""
    with tempfile.TemporaryDirectory() as scratch:
        java = ("java", "-XX:TieredStopAtLevel=1", f"-Djava.io.tmpdir={scratch}")
        exporter = ("-cp", toolchain.tlc_classpath(), "tla2sany.xml.XMLExporter", "-o")
        includes = [word for folder in module_folders() for word in ("-I", folder)]
        done = attempt(*java, *exporter, *includes, file.name, cwd=file.parent)
    # The exporter goes on after some errors, and ends well.
    if done.returncode or "*** Errors" in done.stderr:
        said = re.sub(r"(?m)^(Semantic processing|\tat |failed for|$).*\n", "", done.stderr)
        raise ToolError(f"SANY rejects {file.name}\n{said[:2000]}")
    reader = _Reader(fromstring(done.stdout))
    # A module lists what it extends too, and not the modules of which it has a named instance.
    (module,) = (
        entry
        for entry in reader.entries.values()
        if entry.tag == "ModuleNode" and entry.findtext("uniquename") == file.stem
    )
    uids = [ref.findtext("UID") for ref in module.iterfind("UserDefinedOpKindRef")]
    names = [reader.name(uid) for uid in uids if not reader.is_built_in(uid)]
    assumed = {reader.entries[ref.findtext("UID")]: 0 for ref in module.iterfind("AssumeNodeRef")}
    assumptions = [reader.node(body) for entry in assumed for body in entry.iterfind("body/*")]
    return Module({name.text: name for name in names}, assumptions)


def outline(name: Name) -> str:
    """A definition without the names of its parameters and bound variables."""
    numbers: dict[Name, int] = {}

    def spell(each: Name) -> str:
        outside = each.declared or each.body
        return each.text if outside else f"#{numbers.setdefault(each, len(numbers))}"

    def visit(node: Node) -> str:
        head = spell(node.name) if node.name else repr(node.literal) if node.op == "literal" else ""
        parts = [f"{spell(bound)} in {visit(domain)}" for bound, domain in node.binders]
        parts += map(visit, node.args)
        return (head or node.op) + (f"({', '.join(parts)})" if parts else "")

    return f"{', '.join(map(spell, name.parameters))}: {visit(name.body) if name.body else ''}"
