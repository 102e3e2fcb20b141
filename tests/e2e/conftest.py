"""Fixtures of the end-to-end tests. Set RANKSCOPE_BUILD to test a build other than build/."""

import os
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.mpis import MPI_NAMES, find_mpi  # noqa: E402
from harness.paths import PROGRAMS, REPOSITORY  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps the indexes of read-only traces out of the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def installed_mpi(tmp_path_factory):
    """Gives the MPI of a name, or skips the test if it is not installed."""
    found = {name: find_mpi(name, tmp_path_factory.mktemp(name)) for name in MPI_NAMES}
    return lambda name: found.get(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(params=MPI_NAMES)
def mpi(request, installed_mpi):
    return installed_mpi(request.param)


@pytest.fixture
def openmpi(installed_mpi):
    return installed_mpi("openmpi")


@pytest.fixture
def mpich(installed_mpi):
    return installed_mpi("mpich")


@pytest.fixture
def ring(openmpi):
    """A small trace, shared between tests: copy it before changing it."""
    return openmpi.trace("ring.c")


@pytest.fixture(scope="session")
def data():
    """The folder of public traces that RANKSCOPE_TEST_DATA names; the test is skipped without it."""
    folder = os.environ.get("RANKSCOPE_TEST_DATA")
    return Path(folder).resolve() if folder else pytest.skip("RANKSCOPE_TEST_DATA is not set")


@pytest.fixture(scope="session")
def marked(installed_mpi):
    """The trace of an mpi4py program with phases, states, a probe and a file, shared between tests."""
    pytest.importorskip("mpi4py")
    openmpi = installed_mpi("openmpi")
    command = openmpi.launch(sys.executable, PROGRAMS / "python_marks.py")
    return openmpi.record(command, env={"PYTHONPATH": str(REPOSITORY / "python")})
