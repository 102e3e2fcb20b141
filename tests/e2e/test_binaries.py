"""What the recorder exports, and what it and the program link."""

import re
from fnmatch import fnmatchcase

import pytest
from harness.paths import RANKSCOPE, REPOSITORY
from harness.processes import run


def exported(library):
    lines = run(["nm", "--dynamic", "--defined-only", library]).stdout.splitlines()
    return {line.split()[-1].partition("@")[0] for line in lines}


def is_local(function):
    text = (REPOSITORY / "src/format/mpi_local_calls.txt").read_text()
    return any(fnmatchcase(function, pattern) for pattern in re.sub(r"#.*", "", text).split())


def test_every_call_is_wrapped_or_listed_as_local(mpi):
    functions = {name[1:] for name in exported(mpi.library()) if name.startswith("PMPI_")}
    assert "MPI_Send" in functions
    wanted = {prefix + name for name in functions if not is_local(name) for prefix in ("", "P")}
    assert sorted(wanted - exported(mpi.recorder)) == []


def test_the_local_list_hides_no_call_that_communicates():
    calls = "Comm_dup Comm_split Comm_spawn Cart_create Cart_sub Win_create Win_fence Win_flush Reduce Test"
    calls += " File_open File_set_view File_set_size File_read File_sync File_seek_shared Buffer_detach"
    assert [name for name in calls.split() if is_local(f"MPI_{name}")] == []


def test_the_recorder_exports_no_cpp_symbol(mpi):
    assert [name for name in exported(mpi.recorder) if name.startswith(("_Z", "__cxa", "__gxx"))] == []


def test_the_recorder_needs_only_libc(mpi):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run(["readelf", "--dynamic", mpi.recorder]).stdout)
    if any(name.startswith(("libasan", "libubsan")) for name in needed):
        pytest.skip("the recorder was built with sanitizers")
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def test_the_program_links_no_mpi():
    assert "libmpi" not in run(["ldd", RANKSCOPE]).stdout
