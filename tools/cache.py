"""Remembers a pass for as long as the check's inputs, its code and the checker stay the same."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from urllib.parse import quote

from tools import toolchain
from tools.imports import closure
from tools.results import Result, Status


def digest(inputs: Iterable[Path], entry: object = None) -> str:
    """Covers what a Python file imports, and the names, so that a new input counts as a change."""
    state = hashlib.sha256(repr(entry).encode())
    for path in closure(inputs):
        content = hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None
        state.update(repr((str(path), content)).encode())
    return state.hexdigest()


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, name: str) -> Path:
        return self._folder / f"{quote(name, safe='')}.json"

    def recall(self, name: str, inputs_digest: str) -> Result | None:
        try:
            entry = json.loads(self._path(name).read_text())
        except (FileNotFoundError, json.JSONDecodeError):
            return None
        if entry["inputs"] != inputs_digest:
            return None
        result = Result(**entry["result"] | {"status": Status.PASSED})
        if entry["checker"] != toolchain.identity(result.checker):
            return None
        return replace(result, cached=True)

    def record(self, name: str, inputs_digest: str, result: Result) -> None:
        if result.status is not Status.PASSED:
            self._path(name).unlink(missing_ok=True)
            return
        entry = {
            "inputs": inputs_digest,
            "checker": toolchain.identity(result.checker),
            "result": asdict(result) | {"status": None},
        }
        self._folder.mkdir(parents=True, exist_ok=True)
        self._path(name).write_text(json.dumps(entry))
