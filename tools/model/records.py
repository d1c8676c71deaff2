"""What each check last found, kept for the coverage result and the table in the docs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tools import toolchain
from tools.cache import digest
from tools.model import modules
from tools.model.catalog import ApalacheCheck, ModelCheck
from tools.model.runs import workdir


@dataclass(frozen=True)
class Record:
    fingerprint: str
    passed: bool
    outcome: str
    seconds: float
    reached: list[str]


def entry_file(check: ModelCheck | ApalacheCheck, folder: Path) -> Path:
    """The entry alone, as an input: editing one leaves the passes of the others standing."""
    path = folder / "entry.json"
    text = json.dumps(asdict(check), indent=1)
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return path


def inputs(check: ModelCheck) -> list[Path]:
    return [entry_file(check, workdir(check)), *modules.closure(check.module)]


def fingerprint(check: ModelCheck) -> str:
    return digest([*inputs(check), toolchain.tlc_classpath()])


def save(check: ModelCheck, record: Record) -> None:
    _path(check).write_text(json.dumps(asdict(record)), encoding="utf-8")


def last(check: ModelCheck) -> Record | None:
    try:
        return Record(**json.loads(_path(check).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _path(check: ModelCheck) -> Path:
    return workdir(check) / "record.json"
