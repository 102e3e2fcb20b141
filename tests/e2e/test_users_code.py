"""Calls and samples are named by the user's own code."""

import os
import shutil
import sys

import pytest
from harness.paths import PROGRAMS, site
from harness.processes import run
from harness.traces import columns, only, select

SHARED = ("-shared", "-fPIC")
# Further interpreters to try, with ":" between them.
INTERPRETERS = [sys.executable, *filter(None, os.environ.get("RANKSCOPE_TEST_PYTHONS", "").split(":"))]


def recorded(mpi, case, library=None, options=(), ranks=2):
    program = mpi.compile("wrappers.c", library or mpi.compile("library.c", *SHARED))
    return mpi.record(mpi.launch(program, case, ranks=ranks), "wrappers.c", options)


def test_a_wrappers_calls_have_the_line_that_called_it(openmpi):
    trace = recorded(openmpi, "wrapped")
    waits = trace.table("waits", "waits", function="MPI_Allreduce", rank=0)
    assert set(columns(waits, "site", "called_from")) == {
        (trace.site("base"), trace.site("first")),
        (trace.site("base"), trace.site("second")),
    }
    assert only(trace.table("profile", "sites", function="MPI_Allreduce"))["calls"] == 12


def test_a_routine_that_serves_several_stages_is_told_apart_by_them(openmpi):
    trace = recorded(openmpi, "stages")
    waits = trace.table("waits", "waits", function="MPI_Wait", rank=0)
    assert set(columns(waits, "site", "called_from")) == {
        (trace.site("exchange"), trace.site("predictor")),
        (trace.site("exchange"), trace.site("corrector")),
    }
    assert len(trace.table("efficiency", "iterations")) == 8


def test_paths_hold_where_frames_vary_in_size(openmpi):
    trace = recorded(openmpi, "growing", options=["--callers"], ranks=1)
    for marker, calls in ("rising", 11), ("falling", 22):
        assert calls == count_calls_from(trace, marker)


def count_calls_from(trace, marker):
    tree = trace.table("profile", "tree")
    caller = only(select(tree, name=marker))
    (roomy,) = select(tree, name="with_room", parent=caller["id"])
    return only(select(tree, name="MPI_Barrier", parent=roomy["id"]))["calls"]


def test_recursion_does_not_make_the_log_grow_with_its_paths(openmpi):
    trace = recorded(openmpi, "recursive", ranks=1)
    calls = trace.calls()["MPI_Barrier"]
    assert calls == 2**14
    assert only(list(trace.path.glob("*.log"))).stat().st_size < 12 * calls


@pytest.mark.parametrize("name, flags", [("libpetsc.so", ()), ("libother.so", ("-g0",))])
def test_a_librarys_call_has_the_users_line(openmpi, tmp_path, name, flags):
    library = shutil.copy(openmpi.compile("library.c", *SHARED, *flags), tmp_path / name)
    trace = recorded(openmpi, "library", library)
    row = only(trace.table("profile", "sites", function="MPI_Barrier"))
    assert (row["site"], row["caller"], row["through"]) == (
        trace.site("library"),
        "library",
        "library_barrier",
    )
    assert len(trace.events("--function", "library_barrier")) == 2


def test_a_librarys_calls_for_one_line_are_one_wait(openmpi, tmp_path):
    library = shutil.copy(openmpi.compile("library.c", *SHARED), tmp_path / "libpetsc.so")
    row = only(recorded(openmpi, "library_twice", library).table("report", "waits", function="MPI_Barrier"))
    assert row["through"] == "library_stages" and row["seconds"] > 0.15


@pytest.fixture
def hdf5_program(openmpi):
    found = run(["pkg-config", "--cflags", "--libs", "hdf5-openmpi"], status=None)
    if found.returncode != 0:
        pytest.skip("parallel HDF5 is not installed")
    return openmpi.compile("hdf5_columns.c", *found.stdout.split())


def test_advice_on_hdf5_is_in_its_own_terms(openmpi, hdf5_program):
    trace = openmpi.record(openmpi.launch(hdf5_program, "parallel"), "hdf5_columns.c")
    finding = only(select(trace.query("io")["findings"], kind="could_be_collective"))
    assert (finding["site"], finding["caller"]) == (trace.site("write"), "write_columns")
    assert "in H5Dwrite" in finding["message"] and "H5Pset_dxpl_mpio" in finding["message"]
    assert "MPI_File_write_all" not in finding["message"]
    on_that_line = select(trace.query("report")["findings"], site=trace.site("write"), part_of=None)
    of_requests = {"could_be_collective", "small_requests", "mpi_time"}
    assert len([one for one in on_that_line if one["kind"] in of_requests]) == 1


def test_hdf5s_posix_calls_have_the_users_line(openmpi, hdf5_program):
    trace = openmpi.record(openmpi.launch(hdf5_program, "serial", ranks=1), "hdf5_columns.c")
    row = max(trace.table("io", "sites"), key=lambda row: row["bytes"])
    assert (row["site"], row["through"], row["layer"]) == (trace.site("write"), "H5Dwrite", "posix")


@pytest.mark.parametrize("python", INTERPRETERS)
def test_samples_have_pythons_frames(mpich, python):
    trace = mpich.record(mpich.launch(python, PROGRAMS / "python_work.py", mpich.library(), ranks=1))
    if not only(trace.table("info", "run"))["sampling"].endswith("timer"):
        pytest.skip("the timer sampler does not start on this kernel")
    hottest = trace.table("profile", "computation")[0]
    assert (hottest["function"], hottest["site"]) == ("größe", site("python_work.py", "sum"))
    tree = trace.table("profile", "tree")
    caller = tree[only(select(tree, name="größe"))["parent"]]
    assert (caller["name"], caller["site"]) == ("bookkeeping", site("python_work.py", "call"))
    assert only(trace.events(function="MPI_Init"))["site"] == site("python_work.py", "init")


def test_perfs_samples_of_python_are_said_to_lack_its_frames(mpich):
    command = mpich.launch(sys.executable, PROGRAMS / "python_work.py", mpich.library(), ranks=1)
    trace = mpich.record(command, options=["--sampler", "perf"])
    by_perf = only(trace.table("info", "run"))["sampling"].endswith("perf")
    assert ("python_frames" in columns(trace.table("info", "unseen"), "kind")) == by_perf
