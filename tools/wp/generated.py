"""The ACSL that comes from the TLA+: the steps' contracts, the rely and the guarantee."""

import re
from collections.abc import Iterator
from pathlib import Path

from tools import toolchain
from tools.concurrent import tables as interference
from tools.imports import closure
from tools.proofs.contracts import contracts
from tools.proofs.tables import tables
from tools.proofs.words import KINDS
from tools.store import stored

# What a view of each kind of word is made of: what is shared, and what this backend holds.
_STATES = {
    **dict.fromkeys(("buffer", "page", "lock"), ("wr_page_now", "wr_page_held")),
    **dict.fromkeys(("handle", "ring"), ("wr_handle_now", "wr_handle_held")),
}
_ARGUMENTS = {"view": "w, h", "before": "w, h", "after": "x, i", "change": "w, h, x, i"}
_PREDICATE = re.compile(r"bool (([a-z]+)_\w+)\((.*?)\)\n\{\n\s*return (.*?);\n\}", re.S)
_CONTRACT = re.compile(r"(/\*@ requires .*?)(ensures .*?)\*/\n(\w+) (\w+)\((.*?)\);", re.S)
_RESULT = "\\result"
_FACT = re.compile(r"\((view|before|after|change) & (\w+)\)")


def _spell(fact: tuple[str, str]) -> str:
    return f"IS_{fact[1].replace('_IS_', '_')}({_ARGUMENTS[fact[0]]})"


def _predicates(c_text: str) -> Iterator[str]:
    """The clauses that CBMC is given. proofs/wp/views.h says what each fact means here."""
    for name, kind, parameters, body in _PREDICATE.findall(c_text):
        shared, held = _STATES[kind]
        typed = f"{shared} w, {held} h" + f", {shared} x, {held} i" * ("after" in parameters)
        clauses = body.split(" &&\n")
        if name.endswith("_rely"):
            # These say that the new view is Ok, which every contract says once for itself.
            clauses = [each for each in clauses if "(before" in each or "(change" in each]
        # Each fact is a parameter, or WP would spell it out in every clause.
        facts = sorted(set(_FACT.findall("".join(clauses))))
        flags = ", ".join(f"boolean {state}_{fact}" for state, fact in facts)
        formula, spelt = _FACT.sub(r"\1_\2", " &&\n".join(clauses)), ", ".join(map(_spell, facts))
        yield f"/*@ predicate {name}_clauses({flags}) =\n{formula};\n*/\n"
        yield f"/*@ predicate {name}({typed}) = {name}_clauses({spelt});*/\n"


def rely_and_guarantee(root: Path) -> str:
    return "\n".join(_predicates(interference.generated_c(root).read_text("utf-8")))


def _as_one_predicate(contract: re.Match[str]) -> str:
    """The same postconditions, out of the sight of WP's simplifier, which takes seconds on them."""
    head, clauses, step, name, parameters = contract.groups()
    body = " && ".join(f"({each})" for each in re.findall(r"ensures \w+:(.*?);", clauses, re.S))
    body = body.replace(_RESULT, "step")
    arguments = ", ".join(each.split()[-1] for each in parameters.split(","))
    return (
        f"/*@ predicate is_{name}({step} step, {parameters}) ={body}; */\n\n"
        f"{head}ensures is_{name}({_RESULT}, {arguments}); */\n{step} {name}({parameters});"
    )


def step_contracts(root: Path) -> str:
    def write(target: Path) -> None:
        found = (contracts(tables(root, kind, target.parent)) for kind in KINDS)
        target.write_text(_CONTRACT.sub(_as_one_predicate, "\n".join(found)), "utf-8")

    files = [root / file for kind in KINDS for file in (kind.spec, Path("src", kind.header))]
    files += [root / "proofs/StepTable.tla", *closure([Path(__file__)])]
    return stored("steps.h", toolchain.identity("TLC"), files, write).read_text("utf-8")
