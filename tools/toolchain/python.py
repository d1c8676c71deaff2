"""Virtual environments for the tests, the linters and Z3."""

import sys
from importlib.util import find_spec
from pathlib import Path

from tools.paths import ROOT, TOOLS_DIR
from tools.toolchain.install import announce, exclusive, install_packages, once, output_of


def python_tools(group: str) -> Path:
    """The bin folder of an environment that holds requirements/`group`.txt."""
    requirements = ROOT / "requirements" / f"{group}.txt"
    home = TOOLS_DIR / group
    stamp = home / "installed.txt"
    # An environment holds absolute paths, so it is made again when the checkout has moved.
    wanted = f"{home}\n{sys.version}\n{requirements.read_text()}"
    with exclusive(group):
        if not stamp.exists() or stamp.read_text() != wanted:
            if not find_spec("ensurepip"):
                install_packages("python3-venv")
            announce(f"installing requirements/{group}.txt into .tools/{group}/")
            output_of("make a virtual environment", sys.executable, "-m", "venv", "--clear", home)
            pip = (home / "bin/python", "-m", "pip", "install", "--requirement", requirements)
            output_of(f"install requirements/{group}.txt", *pip)
            stamp.write_text(wanted)
    return home / "bin"


@once
def z3() -> Path:
    """Debian 12's is too old for the goals of the concurrent code."""
    return python_tools("z3") / "z3"
