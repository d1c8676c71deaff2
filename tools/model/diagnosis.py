"""Asks the model who waits for what, by evaluating its `Diagnosis` in one state."""

import re
from collections.abc import Mapping

from tools.model import modules, records, runs
from tools.model.catalog import ModelCheck
from tools.model.words import plain
from tools.tla.tlc import run_tlc
from tools.tla.values import Function, ModelValue, State, Value, format_value

_MARKER = "waitref diagnosis"


def diagnose(check: ModelCheck, state: State) -> list[str]:
    """Sentences about `state`; none if the model defines no Diagnosis."""
    if "Diagnosis" not in modules.definitions(check.module):
        return []
    aliases: dict[str, str] = {}
    values = {name: format_value(_aliased(value, aliases)) for name, value in state.items()}
    lines = [
        *(f"CONSTANT {alias}" for alias in aliases),
        "DiagnosedState ==",
        *(f"    /\\ {name} = {value}" for name, value in values.items()),
        f"DiagnosedStep == UNCHANGED <<{', '.join(state)}>>",
        f"PrintDiagnosis == PrintT(<<{format_value(_MARKER)}, Diagnosis>>)",
    ]
    folder = records.workdir(check) / "last-state"
    module = runs.write_module(folder, f"{check.module}Diagnosed", [check.module, "TLC"], lines)
    config = runs.constants_section(check)
    config += "".join(f"CONSTANT {alias} = {name}\n" for alias, name in aliases.items())
    config += "INIT DiagnosedState\nNEXT DiagnosedStep\nINVARIANT PrintDiagnosis\n"
    result = run_tlc(module, config, folder)
    if not result.passed:
        return [f"Diagnosis cannot be evaluated here: {' '.join(result.summary().split())}"]
    found = next(v[1] for v in result.printed if isinstance(v, tuple) and v[:1] == (_MARKER,))
    return sorted(map(_sentence, found if isinstance(found, frozenset) else [found]))


def _aliased(value: Value, aliases: dict[str, str]) -> Value:
    """A module can mention a model value only through a constant that stands for it."""
    match value:
        case ModelValue():
            aliases[f"ModelValue_{value.name}"] = value.name
            return ModelValue(f"ModelValue_{value.name}")
        case tuple() | frozenset():
            return type(value)(_aliased(item, aliases) for item in value)
        case Mapping():
            return Function((_aliased(k, aliases), _aliased(v, aliases)) for k, v in value.items())
    return value


def _sentence(words: Value) -> str:
    text = " ".join(map(plain, words)) if isinstance(words, tuple) else plain(words)
    return re.sub(r" (?=[,;:.]|'s\b)", "", text)
