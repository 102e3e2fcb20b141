"""The way in to the analyses."""

from __future__ import annotations

import os

from ._commands import Trace
from ._options import PathName


def open(*paths: PathName, program: PathName | None = None) -> Trace:
    """One trace, several for `diff`, `efficiency`, `model` and `scaling`, or none for `patterns(list=True)`.

    Nothing is read until a command is run. `program` is the path of the rankscope program.
    """
    for path in paths:
        if not os.path.exists(path):
            Trace(path, program=program).info()  # raises, in the program's own words
    return Trace(*paths, program=program)
