"""Each check's folder under build/: its entry, and what it last found.

The coverage result and the table in the docs are made from these records.
"""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from tools import paths
from tools.model import modules
from tools.model.catalog import ApalacheCheck, ModelCheck

# These change nothing that a checker sees or a result shows.
_NOT_INPUTS = ("cost", "tags", "story", "config")
# Nor do these change what it finds.
_WORDING = ("claim", "bound", "deep", "no_known_bug")


@dataclass(frozen=True)
class Record:
    passed: bool
    outcome: str
    seconds: float
    subject: str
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


def _entry(check: ModelCheck | ApalacheCheck, left_out: Collection[str]) -> str:
    kept = asdict(check, dict_factory=lambda kvs: {k: v for k, v in kvs if k not in left_out})
    return json.dumps(kept, indent=1)


def subject(check: ModelCheck | ApalacheCheck) -> str:
    """A digest of what is checked, which is the same in every checkout."""
    if isinstance(check, ModelCheck):
        files = {path for each in (check, *check.planted) for path in sources(each)}
        texts = map(modules.code_of, sorted(files))
    else:  # Apalache reads its types from comments.
        texts = map(partial(Path.read_text, encoding="utf-8-sig"), sorted(sources(check)))
    lines = [line.rstrip() for text in texts for line in text.splitlines() if line.strip()]
    text = "\n".join([_entry(check, (*_NOT_INPUTS, *_WORDING)), *lines])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def inputs(check: ModelCheck | ApalacheCheck) -> set[Path]:
    """The entry gets a file of its own, so that editing one leaves the others' passes standing."""
    entry = workdir(check) / "entry.json"
    text = _entry(check, _NOT_INPUTS)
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


def _path(check: ModelCheck | ApalacheCheck) -> Path:
    return workdir(check) / "record.json"
