"""Recorded jobs that a test watches while they run, and then kills."""

import contextlib
import time
from pathlib import Path

import pytest

from harness.processes import TIMEOUT_S, descendants, kill_tree, started
from harness.traces import Trace, record_command


def wait_until(condition, pause=0.01):
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"still waiting after {TIMEOUT_S} s")
        time.sleep(pause)
    return result


def is_gone(pid):
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True
    return "State:\tZ" in status and "Threads:\t1\n" in status


def scratch_in(directory):
    """A killed MPI cannot remove its files, so they go where the test's own do."""
    return {"TMPDIR": str(directory), "OMPI_MCA_btl_vader_backing_directory": str(directory)}


@contextlib.contextmanager
def running(mpi, command, directory, source=None, options=()):
    """The trace and the process of `record`. On leaving the block, every process gets SIGKILL."""
    trace = Trace(directory / "run.trace", source)
    env = mpi.environment | scratch_in(directory)
    with started(record_command(trace.path, command, options), env=env, cwd=directory) as process:
        yield trace, process
        if process.poll() is None:
            family = descendants(process.pid)
            kill_tree(process)
            wait_until(lambda: all(map(is_gone, family)))
