"""Puts a sample of one-token mutants of the proved concurrent code before Frama-C WP alone."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tools.mutation.mutants import Mutant, of_text, shuffled
from tools.mutation.tree import compiles
from tools.mutation.verdicts import SURVIVED, Verdicts
from tools.store import contents, key
from tools.wp import frama, gate, proof, unit
from tools.wp.program import Program
from tools.wp.tree import Tree

SAMPLE_SIZE = 60

# Neither a forced condition nor a deleted statement.
_ONE_TOKEN = re.compile(r"\{\{(?:[-+*/%<>=!&|^~]+|true|false|\d\w*) => (?!; ?\}\})")


def sample(root: Path, shipped: Tree, seed: int) -> list[Mutant]:
    names = gate.proved(shipped.program)
    places = (shipped.program.functions[name].definition for name in names)
    files = sorted({place.file for place in places if place})
    every = (m for file in files for m in of_text(file, (root / file).read_text("utf-8")))
    small = (m for m in every if m.function.name in names and _ONE_TOKEN.search(m.name))
    return list(islice((m for m in shuffled(small, seed) if compiles(root, m)), SAMPLE_SIZE))


def _mutated(shipped: Tree, mutant: Mutant) -> Tree:
    alone, program, name = Program(), shipped.program, mutant.function.name
    alone.add(mutant.file, mutant.text)
    changed = replace(program.functions[name], definition=alone.functions[name].definition)
    return replace(
        shipped, program=replace(program, functions={**program.functions, name: changed})
    )


def verdict(shipped: Tree, mutant: Mutant, verdicts: Verdicts) -> str:
    """A helper is proved in each of its callers. A failure is a kill only where the real one is."""
    mutated, program = _mutated(shipped, mutant), shipped.program
    users = gate.users(program, mutant.function.name)
    for name in sorted(users, key=lambda each: (program.functions[each].lines, each)):
        proof.goals(shipped, name)

        def first_failure(name: str = name) -> str:
            return next((f"WP: {each.name}" for each in proof.unproved(mutated, name)), SURVIVED)

        asked = key(name, unit.build(mutated, name).meaning, contents([Path(frama.__file__)]))
        if (found := verdicts.ask(asked, first_failure)) != SURVIVED:
            return found
    return SURVIVED
