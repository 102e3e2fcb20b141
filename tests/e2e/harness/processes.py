"""Runs commands so that none of their processes outlives a test that hangs."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest

TIMEOUT_S = 120


def descendants(pid):
    """Launchers give ranks process groups of their own, so only parentage finds them all."""
    children = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parent = int(stat.read_bytes().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(stat.parent.name))
    family = [pid]
    for member in family:
        family.extend(children.get(member, []))
    return family[1:]


def kill_all(family):
    """Stops every process before killing any, so that none can react to the death of another.

    Children go first, since a stopped one that loses its parent is woken by SIGHUP.
    """
    for number, order in ((signal.SIGSTOP, family), (signal.SIGKILL, family[::-1])):
        for pid in order:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


def kill_tree(process):
    kill_all([process.pid, *descendants(process.pid)])
    process.wait()


@contextlib.contextmanager
def started(command, env=None, **options):
    """A running command, killed on leaving the block. `env` adds to the environment."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    words = [str(word) for word in command]
    with subprocess.Popen(words, env=os.environ | (env or {}), text=True, **(streams | options)) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                kill_tree(process)


def run(command, status=0, timeout=TIMEOUT_S, **options):
    """Runs a command to its end and checks its exit status, unless `status` is None."""
    with started(command, **options) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as expired:
            pytest.fail(f"{' '.join(process.args)} still ran after {timeout} s:\n{expired.stderr}")
    assert status in (None, process.returncode), f"{' '.join(process.args)}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
