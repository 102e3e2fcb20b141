"""C, C++, Fortran and Python programs are recorded alike."""

import importlib.util
import linecache
import os
import re
import shutil
import sys

import pytest
from harness.paths import PROGRAMS, site
from harness.traces import columns, only

BINDINGS = {"mpif.h": (), "use mpi": ("-DUSE_MPI",), "use mpi_f08": ("-DUSE_MPI_F08",)}
RINGS = {"C": ("ring.c", ())} | {name: ("ring.F90", flags) for name, flags in BINDINGS.items()}


def ring_calls(rank):
    """The marker of each call that the ring programs make, its function, and what it must carry."""
    message = {"peer": 1 - rank, "communicator": 0}
    return [
        ("init", "MPI_Init", {"peer": None, "tag": None, "bytes": None}),
        (["send", "recv"][rank], ["MPI_Send", "MPI_Recv"][rank], message | {"tag": 7, "bytes": 12}),
        ("irecv", "MPI_Irecv", message | {"tag": 8}),
        ("isend", "MPI_Isend", message | {"tag": 8, "bytes": 16}),
        ("waitall", "MPI_Waitall", {}),
        ("bcast", "MPI_Bcast", {"peer": 1, "communicator": 0, "tag": None}),
        ("allreduce", "MPI_Allreduce", {"peer": None, "communicator": 0}),
        ("dup", "MPI_Comm_dup", {}),
        ("barrier", "MPI_Barrier", {"peer": None}),
        ("finalize", "MPI_Finalize", {}),
    ]


@pytest.mark.parametrize("language", RINGS)
def test_one_program_gives_the_same_events_in_every_binding(mpi, language):
    source, flags = RINGS[language]
    trace = mpi.trace(source, flags=flags)
    for rank in (0, 1):
        events, calls = trace.events(rank=rank), ring_calls(rank)
        assert columns(events, "function") == [function for _, function, _ in calls]
        for event, (marker, _, details) in zip(events, calls):
            expected = {"site": trace.site(marker), "thread": 0, "depth": 0, "count": 1} | details
            assert {column: event[column] for column in expected} == expected
    assert trace.pairs() == {(0, 1): (2, 28), (1, 0): (1, 16)}
    in_place = only(trace.table("messages", "collectives", function="MPI_Allreduce"))
    assert (in_place["bytes_sent"], in_place["bytes_received"]) == (32, 32)


@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran_and_c_in_one_program_give_one_event_a_call(mpi, binding):
    trace = mpi.trace("mixed.F90", flags=(*BINDINGS[binding], mpi.compile("library.c", "-c")))
    assert columns(trace.events(rank=1), "function", "site") == [
        ("MPI_Init", trace.site("init")),
        ("MPI_Barrier", site("library.c", "barrier")),
        ("MPI_Bcast", trace.site("bcast")),
        ("MPI_Finalize", trace.site("finalize")),
    ]


@pytest.mark.parametrize(
    "marker, caller",
    [("member", "Solver::synchronise"), ("template", "Solver::share"), ("destructor", "Solver::~Solver")],
)
def test_cpp_callers_have_readable_names(mpi, marker, caller):
    trace = mpi.trace("solver.cpp")
    assert f"physics::{caller}" in only(trace.events(rank=0, site=trace.site(marker)))["caller"]


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_mpi4py_buffers_and_pickles(openmpi):
    trace = openmpi.record_and_compare(openmpi.launch(sys.executable, PROGRAMS / "python_ranks.py"))
    trace.assert_whole(ranks=2)
    pickled = int(re.search(r"pickled (\d+)", trace.result.stdout)[1])
    assert columns(trace.messages(), "source", "tag", "bytes") == [(0, 1, 40), (0, 2, pickled)]
    assert trace.calls()["MPI_Finalize"] == 2


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
@pytest.mark.parametrize("name", [b"caf\xe9", b"mpi4py"])
def test_a_script_keeps_its_lines_whatever_its_folder_is_called(openmpi, tmp_path, name):
    folder = tmp_path / os.fsdecode(name)
    folder.mkdir()
    shutil.copy(PROGRAMS / "python_ranks.py", folder)
    lines = []
    for place in PROGRAMS, folder:
        trace = openmpi.record(openmpi.launch(sys.executable, place / "python_ranks.py"))
        lines.append([site.rpartition("/")[2] for site in columns(trace.messages(), "send_site")])
    assert lines[0] == lines[1] and lines[0][0].startswith("python_ranks.py:")


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_the_benchmarks_of_mpi4py_have_their_own_lines(openmpi):
    trace = openmpi.record(openmpi.launch(sys.executable, "-m", "mpi4py.bench", "ringtest"))
    assert len(trace.messages()) == 2
    for place in columns(trace.messages(), "send_site"):
        file, _, line = place.rpartition(":")
        assert file.endswith("/bench.py") and "Send(" in linecache.getline(file, int(line))
