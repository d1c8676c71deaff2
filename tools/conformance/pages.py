"""Regenerates the tables in docs/ that say how the C is covered."""

import os

from tools.conformance import action_map, line_shares
from tools.conformance.suite import action_table


def main() -> int:
    action_map.PAGE.write_text(action_map.markdown(action_table()), encoding="utf-8")
    print(f"wrote {os.path.relpath(action_map.PAGE)}")
    line_shares.update()
    print(f"wrote the table in {os.path.relpath(line_shares.PAGE)}")
    return 0
