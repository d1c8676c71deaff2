"""model/configs/: checks of the catalogue as files that plain TLC and VS Code's extension run."""

import json
import os
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from tools import paths
from tools.checks import Check, row
from tools.errors import ToolError
from tools.model import catalog, modules, runs
from tools.model.catalog import ModelCheck
from tools.tla.tlc import module_folders

_GENERATED = "Generated from [check."


def folder() -> Path:
    return paths.ROOT / "model" / "configs"


def module_name(check: ModelCheck) -> str:
    return "MC_" + re.sub(r"\W", "_", check.name)


def _library(checks: Sequence[ModelCheck]) -> list[Path]:
    return sorted({path.parent for check in checks for path in modules.closure(check.module)})


def _configuration(check: ModelCheck) -> str:
    verdict = f"TLC must find {check.violates} violated." if check.violates else "TLC must pass it."
    about = " ".join(f"{check.claim} ({check.bound}). {verdict}".split())
    # Given a path in place of a module's name, TLC ignores the library.
    library = ":".join(str(p.relative_to(paths.ROOT)) for p in (*_library([check]), folder()))
    comment = [
        f"{_GENERATED}{check.name}] by `make configs`.",
        *textwrap.wrap(about, 100),
        "From the top of the checkout:",
        f"    java -DTLA-Library={library} -cp tla2tools.jar tlc2.TLC {module_name(check)}",
    ]
    # DeadlockFree takes the place of TLC's own test, for which a finished script is a deadlock.
    settings = f"{runs.config_text(check)}CHECK_DEADLOCK FALSE\n"
    return "".join(f"\\* {line}\n" for line in comment) + "\n" + settings


def _editor_settings() -> str:
    """The extension runs the tools in the open file's folder, so each depth needs its own paths."""
    library = [path.relative_to(paths.ROOT) for path in module_folders() if path != folder()]
    search = [f"{up}{path}" for up in ("../", "../../") for path in library]
    return json.dumps({"tlaplus.moduleSearchPaths": search}, indent=4) + "\n"


def expected() -> dict[Path, str]:
    files = {}
    for check in catalog.load().tlc:
        if check.config:
            name = module_name(check)
            module = f"---- MODULE {name} ----\nEXTENDS {check.module}\n====\n"
            files[folder() / f"{name}.tla"] = module
            files[folder() / f"{name}.cfg"] = _configuration(check)
    return files | {paths.ROOT / ".vscode/settings.json": _editor_settings()} if files else {}


def _generated() -> set[Path]:
    """Known by a configuration's first line, so that a user's files and TLC's traces are not."""
    ours = [p for p in folder().glob("MC_*.cfg") if _GENERATED in p.read_text("utf-8", "replace")]
    return {p.with_suffix(suffix) for p in ours for suffix in (".cfg", ".tla")}


def _compare() -> str:
    files = expected()
    stale = [p for p, text in files.items() if not p.exists() or p.read_text("utf-8") != text]
    if stale := sorted({*stale, *_generated() - files.keys()}):
        listing = "\n".join(str(path.relative_to(paths.ROOT)) for path in stale)
        raise ToolError(f"out of date: run `make configs`\n{listing}")
    return f"{sum(path.suffix == '.cfg' for path in files)} configurations"


def checks() -> list[Check]:
    if not (files := expected()):
        return []
    claim = "The committed configurations are current"
    inputs = {*files, *_generated()}
    return [row("configs", claim, "", _compare, checker="", tags=(), inputs=inputs, entry=files)]


def main() -> int:
    files = expected()
    for path in _generated() - files.keys():
        path.unlink(missing_ok=True)
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    print(f"wrote {os.path.relpath(folder())}/ and .vscode/settings.json")
    return 0
