"""What the generated methods of Trace stand on."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Sequence
from typing import Union

from ._errors import TraceWarning
from ._options import PathName
from ._program import ask, find_program
from ._result import Result


def answer(
    program: str, command: str, options: Sequence[str], paths: Sequence[PathName], depth: int = 1
) -> Result:
    """`depth` calls lie between this and the user's line, which warnings name."""
    output, check_failed = ask([program, command, "--format=json", *options, "--", *map(os.fsdecode, paths)])
    result = Result(json.loads(output), check_failed)
    for warning in result.warnings:
        warnings.warn(warning, TraceWarning, stacklevel=depth + 2)
    return result


class Traces:
    def __init__(self, *paths: PathName, program: PathName | None = None) -> None:
        self.program = find_program(program)
        self._names = [os.fspath(path) for path in paths]
        self._folder = os.getcwd()

    @property
    def paths(self) -> list[str]:
        """As they were given, since results show them, unless the current folder has changed."""
        folder = "" if os.getcwd() == self._folder else self._folder
        return [os.path.join(folder, name) for name in self._names]

    def __repr__(self) -> str:
        return f"rankscope.open({', '.join(map(repr, self.paths))})"

    def _analyse(self, command: str, others: Sequence[OtherTrace], options: Sequence[str]) -> Result:
        paths = self.paths
        for other in others:
            paths += other.paths if isinstance(other, Traces) else [os.fspath(other)]
        return answer(self.program, command, options, paths, depth=2)


OtherTrace = Union[PathName, Traces]
