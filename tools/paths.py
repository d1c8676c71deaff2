"""Where things are. Everything generated or installed goes into one of two ignored folders."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TOOLS_DIR = ROOT / ".tools"


def files(*patterns: str | Path) -> list[Path]:
    """Those of the checkout that match."""
    return sorted({p for pattern in patterns for p in ROOT.glob(str(pattern)) if p.is_file()})
