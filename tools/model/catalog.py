"""Reads each checks.toml: what to check, within which bounds, and what must come of it."""

import difflib
import re
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from tools import paths
from tools.errors import ToolError
from tools.tla.tlc import Simulation
from tools.tla.values import IDENTIFIER

Table: TypeAlias = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class ModelCheck:
    """One run of TLC: a [check.NAME] with its profiles merged in."""

    name: str
    claim: str
    module: str
    bound: str = ""
    tags: Sequence[str] = ()
    specification: str = "Spec"
    constants: Mapping[str, str] = field(default_factory=dict)
    invariants: Sequence[str] = ()
    properties: Sequence[str] = ()
    view: str = ""
    symmetry: str = ""
    safety_only: bool = False
    violates: str = ""
    plants: Mapping[str, str] = field(default_factory=dict)
    binds: bool = False
    catches: Sequence[str] = ()
    no_known_bug: str = ""
    planted: Sequence["ModelCheck"] = ()  # The bugs that it catches, each in this instance.
    reaches: Sequence[str] = ()
    coverage: bool = False
    config: bool = False
    simulate: Simulation | None = None
    deep: bool = False
    cost: float = 10
    story: str = ""


@dataclass(frozen=True, kw_only=True)
class ApalacheCheck:
    """One [apalache.NAME]: the type check, or one run of the bounded checker."""

    name: str
    claim: str
    bound: str = ""
    tags: Sequence[str] = ()
    module: str = ""
    typecheck: bool = False
    cinit: str = ""
    init: str = "Init"
    next: str = "Next"
    inv: str = ""
    length: int = 0
    rejected: bool = False
    deep: bool = False
    cost: float = 30


@dataclass(frozen=True)
class Catalog:
    tlc: list[ModelCheck]
    apalache: list[ApalacheCheck]


@dataclass(frozen=True)
class _Kind:
    description: str
    accepts: Callable[[Any], object]


def _list_of(item: _Kind, description: str) -> _Kind:
    return _Kind(description, lambda v: isinstance(v, list) and all(map(item.accepts, v)))


def _is_simulation(value: object) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() <= {"traces", "depth", "seed"}
        and all(type(n) is int and (n > 0 or key == "seed") for key, n in value.items())
    )


def _is_constants(value: object) -> bool:
    return isinstance(value, dict) and all(
        IDENTIFIER.fullmatch(name) and isinstance(text, str | int) and text != ""
        for name, text in value.items()
    )


_TEXT = _Kind("a string", lambda v: isinstance(v, str))
_FLAG = _Kind("true or false", lambda v: isinstance(v, bool))
# The empty name lets a check drop what a profile gave it.
_NAME = _Kind("a TLA+ name", lambda v: isinstance(v, str) and (not v or IDENTIFIER.fullmatch(v)))
_TEXTS = _list_of(_TEXT, "a list of strings")
_NAMES = _list_of(_Kind("", lambda v: v and _NAME.accepts(v)), "a list of TLA+ names")
_CONSTANTS = _Kind("a table of TLA+ names and their values", _is_constants)

_COMMON_KEYS = {
    "use": _TEXTS,
    "claim": _TEXT,
    "bound": _TEXT,
    "tags": _TEXTS,
    "module": _NAME,
    "deep": _FLAG,
    "cost": _Kind("a number of seconds", lambda v: type(v) in (int, float) and v >= 0),
}
_TLC_KEYS = {
    **_COMMON_KEYS,
    **dict.fromkeys(("specification", "view", "symmetry", "violates"), _NAME),
    **dict.fromkeys(("invariants", "properties", "reaches"), _NAMES),
    **dict.fromkeys(("safety_only", "coverage", "config", "binds"), _FLAG),
    **dict.fromkeys(("constants", "plants"), _CONSTANTS),
    **dict.fromkeys(("story", "no_known_bug"), _TEXT),
    "catches": _TEXTS,
    "simulate": _Kind("a table of positive traces and depth, and a seed", _is_simulation),
}
_APALACHE_KEYS = {
    **_COMMON_KEYS,
    **dict.fromkeys(("cinit", "init", "next", "inv"), _NAME),
    **dict.fromkeys(("typecheck", "rejected"), _FLAG),
    "length": _Kind("a number of steps", lambda v: type(v) is int and v >= 0),
}
_SECTIONS = {
    "profile": _TLC_KEYS | _APALACHE_KEYS,
    "check": _TLC_KEYS,
    "apalache": _APALACHE_KEYS,
}
# An entry's name is also the name of its folder under build/.
_ENTRY_NAME = re.compile(r"\w[\w.+-]*", re.ASCII)


def catalog_file() -> Path:
    return paths.ROOT / "model" / "checks.toml"


def load() -> Catalog:
    """model/checks.toml, then each model/*/checks.toml. A file's profiles are its own."""
    whole = Catalog([], [])
    homes: dict[str, Path] = {}
    for path in (catalog_file(), *sorted(catalog_file().parent.glob("*/checks.toml"))):
        try:
            part = parse(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise ToolError(f"{path}: {error}") from error
        for name in [check.name for check in part.tlc] + [check.name for check in part.apalache]:
            if homes.setdefault(name, path) != path:
                raise ToolError(f"{path}: {homes[name]} already has a check called {name}")
        whole.tlc.extend(part.tlc)
        whole.apalache.extend(part.apalache)
    try:
        return Catalog(plant_bugs(whole.tlc), whole.apalache)
    except ValueError as error:
        raise ToolError(f"checks.toml: {error}") from error


def plant_bugs(checks: Sequence[ModelCheck]) -> list[ModelCheck]:
    """Fills in `planted`, and gives a bug with no constants the cheapest instance that catches it.

    Runs that are the same to TLC get the same name, so that they are made once.
    """
    bugs = {check.name: check for check in checks if check.violates}
    done = {
        name: replace(bug, constants={**bug.constants, **bug.plants})
        for name, bug in bugs.items()
        if not _borrows_instance(bug)
    }
    shared = {_configuration(bug): bug for bug in done.values()}
    for check in sorted(checks, key=lambda check: (check.deep, check.cost)):
        if check.violates:
            continue
        planted = []
        for bug in _bugs_of(check, bugs):
            run = _planted_in(check, bug)
            done.setdefault(bug.name, run)
            if done[bug.name] is not run:
                run = replace(run, name=f"{check.name}+{bug.name}")
            planted.append(shared.setdefault(_configuration(run), run))
        done[check.name] = replace(check, planted=planted)
    if idle := [name for name in bugs if name not in done]:
        raise ValueError(f"[check.{idle[0]}] has no constants, and no check catches it")
    return [done[check.name] for check in checks]


def _borrows_instance(bug: ModelCheck) -> bool:
    return bool(bug.plants) and not bug.constants


def _configuration(run: ModelCheck) -> str:
    search = (run.module, run.specification, run.view, run.symmetry, run.simulate)
    sought = (run.violates, [*run.invariants], [*run.properties], [*run.reaches])
    return repr((search, sought, sorted(run.constants.items())))


def _bugs_of(check: ModelCheck, bugs: Mapping[str, ModelCheck]) -> list[ModelCheck]:
    where, checked = f"[check.{check.name}]", {*check.invariants, *check.properties}
    plantable = [name for name, bug in bugs.items() if bug.plants]
    for name in check.catches:
        _require_known(name, plantable, f"{where}: no known bug that has plants is called")
        if bugs[name].violates not in checked:
            raise ValueError(f"{where} cannot catch {name} without checking {bugs[name].violates}")
    named = [bugs[name] for name in check.catches]
    untried = set() if check.no_known_bug else checked - {bug.violates for bug in named}
    bound = (bug for bug in bugs.values() if bug.binds and bug.module == check.module)
    return named + [bug for bug in bound if bug.violates in untried]


def _planted_in(check: ModelCheck, bug: ModelCheck) -> ModelCheck:
    return replace(
        bug,
        module=check.module,
        bound=check.bound,
        specification=check.specification,
        constants={**check.constants, **bug.plants},
        invariants=[name for name in check.invariants if name == bug.violates],
        properties=[name for name in check.properties if name == bug.violates],
        view=check.view,
        symmetry=check.symmetry,
        safety_only=check.safety_only,
        simulate=check.simulate,
        deep=check.deep,
    )


def parse(text: str) -> Catalog:
    """Raises ValueError, naming the entry and the key, for anything that it does not understand."""
    document = tomllib.loads(text)
    for section, entries in document.items():
        _require_known(section, _SECTIONS, "unknown section")
        if not isinstance(entries, dict):
            raise ValueError(f"{section} must be written as [{section}.NAME]")
        for name, entry in entries.items():
            if not isinstance(entry, dict) or not _ENTRY_NAME.fullmatch(name):
                raise ValueError(
                    f"[{section}.{name}] must be a table, named with letters, digits and _.+-"
                )
            _validate(entry, _SECTIONS[section], f"[{section}.{name}]")

    def resolved(section: str) -> list[tuple[str, Table]]:
        found = []
        for name, entry in document.get(section, {}).items():
            where = f"[{section}.{name}]"
            merged = _resolve(entry, document.get("profile", {}), where, ())
            _validate(merged, _SECTIONS[section], where)
            found.append((name, merged))
        return found

    return Catalog(
        [_model_check(name, entry) for name, entry in resolved("check")],
        [_apalache_check(name, entry) for name, entry in resolved("apalache")],
    )


def _require_known(word: str, known: Collection[str], complaint: str) -> None:
    if word not in known:
        close = difflib.get_close_matches(word, list(known), n=1)
        hint = f"did you mean {close[0]}?" if close else f"known: {', '.join(known) or 'none'}"
        raise ValueError(f"{complaint} {word} ({hint})")


def _validate(entry: Table, keys: Mapping[str, _Kind], where: str) -> None:
    for key, value in entry.items():
        _require_known(key, keys, f"{where}: unknown key")
        if not keys[key].accepts(value):
            raise ValueError(f"{where}: {key} must be {keys[key].description}")


def _resolve(entry: Table, profiles: Table, where: str, using: tuple[str, ...]) -> Table:
    merged: Table = {}
    for name in entry.get("use", ()):
        _require_known(name, profiles, f"{where}: unknown profile")
        if name in using:
            raise ValueError(f"profiles use each other: {' > '.join((*using, name))}")
        _merge(merged, _resolve(profiles[name], profiles, f"[profile.{name}]", (*using, name)))
    _merge(merged, {key: value for key, value in entry.items() if key != "use"})
    return merged


def _merge(merged: Table, later: Table) -> None:
    for key, value in later.items():
        if isinstance(value, dict):
            merged[key] = merged.get(key, {}) | value
        elif isinstance(value, list):
            merged[key] = list(dict.fromkeys([*merged.get(key, ()), *value]))
        else:
            merged[key] = value


def _require_keys(entry: Table, keys: Sequence[str], where: str) -> None:
    if missing := [key for key in keys if entry.get(key, "") == ""]:
        raise ValueError(f"{where} lacks {' and '.join(missing)}")


def _model_check(name: str, entry: Table) -> ModelCheck:
    where = f"[check.{name}]"
    _require_keys(entry, ("claim",), where)
    if entry.get("plants"):
        _require_keys(entry, ("violates",), where)
    if entry.get("binds"):
        _require_keys(entry, ("module", "plants"), where)
    if "simulate" in entry:
        _require_keys(entry["simulate"], ("traces", "depth"), f"{where}: simulate")
        entry["simulate"] = Simulation(**entry["simulate"])
    for key in ("constants", "plants"):
        entry[key] = {
            constant: value.strip() if isinstance(value, str) else str(value).upper()
            for constant, value in entry.get(key, {}).items()
        }
    if entry.get("config") and "simulate" in entry:
        raise ValueError(f"{where}: a configuration cannot say how to simulate, so drop config")
    entry.setdefault("module", "")
    check = ModelCheck(name=name, **entry)
    if _borrows_instance(check):
        return check
    _require_keys(entry, ("module",), where)
    checked = (*check.invariants, *check.properties)
    if not (checked or check.reaches or check.coverage):
        raise ValueError(f"{where} checks nothing: give it invariants, properties or reaches")
    if check.violates and check.violates not in checked:
        raise ValueError(f"{where}: {check.violates} is not among its invariants or properties")
    if (check.view or check.symmetry) and check.properties and not check.safety_only:
        raise ValueError(
            f"{where}: a view or symmetry is unsound for liveness;"
            " if its properties are all action properties, say safety_only = true"
        )
    return check


def _apalache_check(name: str, entry: Table) -> ApalacheCheck:
    where = f"[apalache.{name}]"
    if not entry.get("typecheck"):
        _require_keys(entry, ("claim", "module", "inv", "length"), where)
    elif extra := sorted(entry.keys() & {"cinit", "init", "next", "inv", "length", "rejected"}):
        raise ValueError(f"{where}: a typecheck takes no {' or '.join(extra)}")
    _require_keys(entry, ("claim",), where)
    return ApalacheCheck(name=name, **entry)
