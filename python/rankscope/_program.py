"""Finds and runs the rankscope program."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ._errors import Error, ProgramNotFound
from ._options import PathName

VARIABLE = "RANKSCOPE"


def _own_program() -> Path | None:
    """That of the checkout or the installation that this package is part of."""
    above = Path(__file__).resolve().parents[1]
    if above.name == "python":
        return above.parent / "build/bin/rankscope"
    if above.name in ("dist-packages", "site-packages") and len(above.parents) > 2:
        return above.parents[2] / "bin/rankscope"
    return None


def find_program(named: PathName | None) -> str:
    """The package's own comes before PATH, since its methods were made from that one's options."""
    origin = "program=" if named else f"{VARIABLE}="
    if chosen := named or os.environ.get(VARIABLE):
        found = shutil.which(os.fspath(chosen))
        problem = f"{origin}{os.fspath(chosen)}: there is no such program"
    else:
        found = shutil.which(str(_own_program() or "rankscope")) or shutil.which("rankscope")
        problem = f"cannot find the rankscope program; put it on PATH, or its path in {VARIABLE} or program="
    if not found:
        raise ProgramNotFound(problem)
    return os.path.abspath(found)


def _start(words: Sequence[str], stdout: int | None) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(words, stdout=stdout, stderr=subprocess.PIPE)
    except OSError as problem:
        raise Error(f"cannot start {words[0]}: {problem.strerror}", words) from None


def _failure(words: Sequence[str], status: int, stderr: bytes) -> Error:
    text = stderr.decode(errors="replace").rstrip()
    _, found, message = f"\n{text}".partition("\nerror: ")
    if not (found and status == 2):
        ending = (
            f"exited with {status}" if status >= 0 else f"was ended by a signal ({signal.strsignal(-status)})"
        )
        message = f"rankscope {words[1]} {ending}\n{text}".rstrip()
    return Error(message, words, status)


def ask(words: Sequence[str]) -> tuple[bytes, bool]:
    """An analysis's output, and whether a check failed."""
    with _start(words, subprocess.PIPE) as process:
        try:
            stdout, stderr = process.communicate()
        except BaseException:
            process.terminate()
            raise
    if process.returncode not in (0, 1) or not stdout:
        raise _failure(words, process.returncode, stderr)
    return stdout, process.returncode == 1


def launch(program: str, name: str, options: Sequence[str], command: Sequence[PathName | int]) -> str | None:
    """Runs a subcommand that starts a job. The job's output is passed on as it comes.

    Gives the trace's name if that is not the one that was asked for.
    """
    if isinstance(command, str):
        raise TypeError("the command must be a list of words, such as ['mpirun', '-n', 4, './app']")
    words = [
        program,
        name,
        *options,
        "--",
        *(str(w) if isinstance(w, int) else os.fspath(w) for w in command),
    ]
    last_words = b""
    moved_to = unrecorded = None
    with _start(words, None) as process:
        try:
            for line in process.stderr or ():
                sys.stderr.write(line.decode(errors="replace"))
                last_words = (last_words + line)[-4096:]
                moved_to = moved_to or re.match(rb"rankscope: .*, so this run goes to (.*)", line)
                unrecorded = unrecorded or re.match(
                    rb"rankscope: warning: (the command runs unrecorded.*)", line
                )
            process.wait()
        except BaseException:
            process.terminate()
            raise
    if process.returncode != 0:
        raise _failure(words, process.returncode, last_words)
    if unrecorded:
        raise Error(unrecorded[1].decode(), words)
    return moved_to[1].decode() if moved_to else None
