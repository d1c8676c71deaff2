"""Where things are. Everything generated or installed goes into one of two ignored folders."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TOOLS_DIR = ROOT / ".tools"
