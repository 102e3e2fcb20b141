"""Call sites resolve to the right line, or to a module and offset, and never to a wrong name."""

import re
import shutil

import pytest
from harness.paths import site
from harness.processes import run
from harness.traces import columns, only

SHARED = ("-shared", "-fPIC")


@pytest.fixture
def program(mpi, tmp_path):
    """A copy of the ring program that a test may change."""
    return shutil.copy(mpi.compile("ring.c"), tmp_path / "app")


@pytest.mark.parametrize("position", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie")], ids=["pie", "fixed"])
def test_lines_in_the_program_and_its_libraries(mpi, position):
    linked = mpi.compile("library.c", *SHARED)
    plugin = mpi.compile("library.c", *SHARED, "-Dlibrary_barrier=plugin_barrier")
    trace = mpi.trace("modules.c", "barriers", plugin, flags=(*position, linked, "-ldl"))
    assert columns(trace.events(rank=1, function="MPI_Barrier"), "site", "caller") == [
        (trace.site("program"), "barriers"),
        (trace.site("inlined"), "inlined_barrier"),
        (site("library.c", "barrier"), "library_barrier"),
        (site("library.c", "barrier"), "plugin_barrier"),
    ]


def test_a_stripped_program_gives_module_and_offset(mpi, program):
    run(["strip", program])
    send = only(mpi.record_and_compare(mpi.launch(program)).events(function="MPI_Send"))
    assert send["caller"] is None
    offset = int(re.fullmatch(r"(?:.*/)?app\+0x([0-9a-f]+)", send["site"])[1], 16)

    # The offset is that of the call's last byte or of the instruction after it.
    line = run(["addr2line", "-e", mpi.compile("ring.c"), hex(offset - 1)]).stdout.split()[0]
    assert line == site("ring.c", "send")


def test_lines_stay_with_the_trace_when_the_program_is_gone(mpi, program, tmp_path):
    trace = mpi.record(mpi.launch(program), "ring.c")
    program.unlink()
    moved = trace.copy(tmp_path / "moved.trace")
    assert columns(moved.events(function="MPI_Send"), "site", "caller") == [(trace.site("send"), "main")]


def test_a_rebuilt_program_gives_a_warning_and_no_names(mpi, program, tmp_path):
    trace = mpi.record(mpi.launch(program)).copy(tmp_path / "unresolved.trace")
    (trace.path / "symbols.json").unlink()
    shutil.copy(mpi.compile("ring.c", "-O0"), program)

    answer = trace.query("events")
    assert any("changed" in warning for warning in answer["warnings"])
    events = answer["tables"]["events"]
    assert set(columns(events, "caller")) == {None}
    assert all("app+0x" in place for place in columns(events, "site"))
