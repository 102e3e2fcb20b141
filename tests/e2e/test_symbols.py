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


def test_a_debug_file_that_comes_later_is_picked_up(openmpi, tmp_path):
    program = shutil.copy(openmpi.compile("ring.c"), tmp_path / "app")
    run(["objcopy", "--only-keep-debug", "app", "app.debug"], cwd=tmp_path)
    run(["objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app"], cwd=tmp_path)
    hidden = (tmp_path / "app.debug").rename(tmp_path / "hidden")
    trace = openmpi.record(openmpi.launch(program), "ring.c")
    assert only(trace.events(function="MPI_Send"))["caller"] is None
    hidden.rename(tmp_path / "app.debug")
    assert only(trace.events(function="MPI_Send"))["site"] == trace.site("send")


def test_split_dwarf_is_read_or_said_to_be_missing(openmpi):
    program = openmpi.compile("modules.c", "-gsplit-dwarf", openmpi.compile("library.c", *SHARED))
    part = only(list(program.parent.glob("*.dwo")))
    hidden = part.rename(part.with_suffix(".hidden"))
    trace = openmpi.record(
        openmpi.launch(
            program, "barriers", openmpi.compile("library.c", *SHARED, "-Dlibrary_barrier=plugin_barrier")
        ),
        "modules.c",
    )
    assert part.name in only(trace.table("info", "unseen", kind="debug_info"))["detail"]
    hidden.rename(part)
    assert only(trace.events(rank=0, site=trace.site("inlined")))["caller"] == "inlined_barrier"
    assert trace.table("info", "unseen") == []


def test_dwarf_in_zstd_is_read_or_said_to_be_unreadable(openmpi, tmp_path):
    program = tmp_path / "app"
    if run(
        ["objcopy", "--compress-debug-sections=zstd", openmpi.compile("ring.c"), program], status=None
    ).returncode:
        pytest.skip("this objcopy has no zstd")
    trace = openmpi.record(openmpi.launch(program), "ring.c")
    has_line = only(trace.events(function="MPI_Send"))["site"] == trace.site("send")
    assert ["zstd" in row["detail"] for row in trace.table("info", "unseen")] == ([] if has_line else [True])


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_very_long_name_is_demangled_and_shortened(openmpi, debug):
    trace = openmpi.record(openmpi.launch(openmpi.compile("long_names.cpp", debug), ranks=1))
    assert only(trace.events(function="MPI_Barrier"))["caller"] == "Halo::operator()"
