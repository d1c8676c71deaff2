"""Each function returns a tool that is ready to run, installing it first if need be.

A suitable tool that is already present is used. One that cannot be had raises Unavailable.
"""

from tools.toolchain.c_checkers import (
    cbmc,
    frama_c,
    gcc,
    relacy,
    why3_configuration,
    why3_data,
    why3_settings,
)
from tools.toolchain.identity import identity
from tools.toolchain.python import python_tools, z3
from tools.toolchain.tla_checkers import apalache, tlc_classpath

__all__ = [
    "apalache",
    "cbmc",
    "frama_c",
    "gcc",
    "identity",
    "python_tools",
    "relacy",
    "tlc_classpath",
    "why3_configuration",
    "why3_data",
    "why3_settings",
    "z3",
]
