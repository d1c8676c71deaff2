"""Each check's folder under build/: its entry, and what it last found.

The coverage result and the table in the docs are made from these records.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tools import paths
from tools.model import modules
from tools.model.catalog import ApalacheCheck, ModelCheck

# These change nothing that a checker sees or a result shows.
_NOT_INPUTS = ("cost", "tags", "story", "config")


@dataclass(frozen=True)
class Record:
    passed: bool
    outcome: str
    seconds: float
    fingerprint: str = ""
    reached: list[str] = field(default_factory=list)


def workdir(check: ModelCheck | ApalacheCheck) -> Path:
    return paths.BUILD / ("model" if isinstance(check, ModelCheck) else "apalache") / check.name


def root_modules(check: ModelCheck | ApalacheCheck) -> list[str]:
    """The modules to give the checker. To check one's types is to check all that it extends."""
    if isinstance(check, ModelCheck) or not check.typecheck:
        return [check.module]
    names = [path.stem for path in sorted((paths.ROOT / "spec").rglob("*.tla"))]
    names += [check.module] if check.module and check.module not in names else []
    extended = {p.stem for name in names for p in modules.closure(name, instances=False)[1:]}
    return [name for name in names if name not in extended]


def sources(check: ModelCheck | ApalacheCheck) -> set[Path]:
    return {path for name in root_modules(check) for path in modules.closure(name)}


def inputs(check: ModelCheck | ApalacheCheck) -> set[Path]:
    """The entry gets a file of its own, so that editing one leaves the others' passes standing."""
    entry = workdir(check) / "entry.json"
    kept = asdict(check, dict_factory=lambda kvs: {k: v for k, v in kvs if k not in _NOT_INPUTS})
    text = json.dumps(kept, indent=1)
    if not entry.exists() or entry.read_text(encoding="utf-8") != text:
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(text, encoding="utf-8")
    return {entry, *sources(check)}


def save(check: ModelCheck | ApalacheCheck, record: Record) -> None:
    _path(check).write_text(json.dumps(asdict(record)), encoding="utf-8")


def last(check: ModelCheck | ApalacheCheck) -> Record | None:
    try:
        return Record(**json.loads(_path(check).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def is_behind(check: ModelCheck | ApalacheCheck) -> bool:
    """Whether the check has no record, or an input has been written to since."""
    newest = max(path.stat().st_mtime for path in inputs(check))
    return not _path(check).exists() or _path(check).stat().st_mtime < newest


def _path(check: ModelCheck | ApalacheCheck) -> Path:
    return workdir(check) / "record.json"
