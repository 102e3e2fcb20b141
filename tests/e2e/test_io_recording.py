"""POSIX and stdio calls are recorded as the kernel and the program saw them."""

import importlib.util
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness.jobs import scratch_in
from harness.paths import PROGRAMS, REPOSITORY
from harness.traces import Trace, columns, only, select

BUILDS = {"plain": ("-O0",), "fortified": ("-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")}


def record(mpi, folder, case, flags=(), source="files.c", **options):
    return mpi.record(mpi.launch(mpi.compile(source, *flags), case, ranks=1), source, cwd=folder, **options)


def short(path):
    return re.sub(r"^temporary-.*", "temporary", Path(path).name)


def totals(trace, layer):
    rows = trace.table("io", "files", layer=layer)
    moved = [row for row in rows if row["bytes_read"] or row["bytes_written"]]
    return {short(row["path"]): (row["bytes_read"], row["bytes_written"]) for row in moved}


def calls(trace, name, **where):
    return [row for row in trace.table("io", "calls", **where) if short(row["path"]) == name]


def straced(mpi, program):
    folder = mpi.new_directory()
    mpi.run(mpi.launch("strace", "-y", "-o", "log", program, "posix", ranks=1), cwd=folder)
    call = rf"^p?(read|write)\w*\(\d+<{folder}/([\w.-]+).* = (\d+)$"
    sums = Counter()
    for action, name, size in re.findall(call, (folder / "log").read_text(), re.MULTILINE):
        sums[short(name), action] += int(size)
    return {name: (sums[name, "read"], sums[name, "write"]) for name, _ in sums}


@pytest.mark.parametrize("build", BUILDS)
def test_posix_totals_are_straces_and_offsets_the_kernels(openmpi, tmp_path, build):
    trace = record(openmpi, tmp_path, "posix", BUILDS[build])
    assert totals(trace, "posix") == straced(openmpi, openmpi.compile("files.c", *BUILDS[build]))
    assert {Path(path).parent for path in columns(trace.table("io", "files"), "path")} == {tmp_path}
    shared = {(row["bytes"], row["offset"]) for row in calls(trace, "shared.dat") if row["bytes"]}
    assert shared == {(11, 0), (12, 11), (13, 23), (14, 36), (15, 0), (16, 50), (17, 36)}
    reads = [row for row in calls(trace, "plain.dat") if "read" in row["function"]]
    expected = [("read", 40), ("readv", 140), ("pread", 19957), ("preadv", 3)]
    assert columns(reads, "function", "offset") == expected
    assert only(calls(trace, "plain.dat", bytes=10000))["site"] == trace.site("write")
    assert only(calls(trace, "plain.dat", site=trace.site("refused")))["failed"]
    metadata = ["open", "write", "stat", "truncate", "rename"]
    assert columns(calls(trace, "replaced.dat"), "function") == metadata


def test_a_link_among_plain_files_and_a_descriptor_that_comes_to_append(openmpi, tmp_path):
    trace = record(openmpi, tmp_path, "changes")
    assert totals(trace, "posix") == {
        path.name: (0, path.stat().st_size) for path in tmp_path.glob("*.dat") if not path.is_symlink()
    }
    assert columns(calls(trace, "turned.dat", function="pwrite"), "offset") == [0, 5000]


@pytest.mark.parametrize("build", BUILDS)
def test_stdio_totals_are_the_programs_own(openmpi, tmp_path, build):
    trace = record(openmpi, tmp_path, "stdio", BUILDS[build])
    counted = re.findall(r"counted (\S+) (\d+) (\d+)", trace.result.stderr)
    assert len(counted) == 2
    assert totals(trace, "stdio") == {name: (int(read), int(written)) for name, read, written in counted}
    assert totals(trace, "posix") == {}
    size = (tmp_path / "text.dat").stat().st_size
    assert only(calls(trace, "text.dat", site=trace.site("appended")))["offset"] == size - 100
    assert only(calls(trace, "text.dat", site=trace.site("tail")))["offset"] == size - 110


@pytest.mark.parametrize("source", ["file_streams.cpp", "file_units.F90"])
def test_streams_and_units_have_the_users_line(openmpi, tmp_path, source):
    trace = record(openmpi, tmp_path, "", source=source)
    written = only([row for row in calls(trace, "unit.dat") if row["bytes"]])
    assert (written["bytes"], written["site"]) == (
        (tmp_path / "unit.dat").stat().st_size,
        trace.site("write"),
    )


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_python_has_the_users_line(openmpi):
    script = PROGRAMS / "file_objects.py"
    trace = openmpi.record(openmpi.launch(sys.executable, script, ranks=1))
    assert only(calls(trace, "unit.dat", function="write"))["site"] == f"{script}:7"


def test_the_mpis_own_files_stay_out(mpi):
    assert mpi.trace("ring.c").table("io", "files") == []


def test_a_flood_from_two_lines_folds(openmpi, tmp_path):
    rows = calls(record(openmpi, tmp_path, "flood"), "flood.dat")
    for function, size in [("fprintf", 5), ("fputc", 1)]:
        own = select(rows, function=function)
        assert (sum(columns(own, "count")), sum(columns(own, "bytes"))) == (100_000, size * 100_000)
    assert len(rows) < 2000


def test_a_kill_keeps_folded_calls_and_shows_the_unfinished_one(openmpi, tmp_path):
    trace = record(openmpi, tmp_path, "killed", status=None, env=scratch_in(tmp_path))
    rows = calls(trace, "killed.dat")
    assert sum(columns(select(rows, function="write"), "count")) == 1000
    unfinished = [row for row in rows if row["unfinished"]]
    assert columns(unfinished, "site", "offset") == [(trace.site("fatal"), 1 << 30)]


def test_signals_cancellation_children_and_pauses(openmpi, tmp_path):
    trace = record(openmpi, tmp_path, "disturbed")
    found = totals(trace, "posix")
    assert found["parent.dat"] == (0, 40_004) and "child.dat" not in found
    assert only(calls(trace, "parent.dat", site=trace.site("resumed")))["offset"] == 40_003
    assert not any(columns(trace.table("io", "calls"), "unfinished"))
    unseen = sum(
        map(int, re.findall(r"lack (\d+) calls? by signal", str(trace.query("io")).replace(",", "")))
    )
    assert found["alarms.dat"][1] + unseen == (tmp_path / "alarms.dat").stat().st_size


def test_calls_outside_mpi_count_and_widen_the_trace(mpi, tmp_path):
    trace = record(mpi, tmp_path, "outside")
    assert totals(trace, "posix") == {"early.dat": (0, 40_000), "late.dat": (0, 6)}
    early, late = calls(trace, "early.dat"), calls(trace, "late.dat")
    assert sum(columns(select(early, site=trace.site("early")), "count")) == 20_000
    init, finalize = trace.events()
    assert 0 == early[0]["start_s"] < early[-1]["end_s"] <= init["start_s"]
    assert finalize["end_s"] < late[-1]["end_s"] == trace.summary()["duration_s"]


@pytest.mark.parametrize("options", [["--no-io"], ["--only", "p2p"]])
def test_io_can_be_left_out(openmpi, tmp_path, options):
    assert record(openmpi, tmp_path, "outside", options=options).table("io", "files") == []


def test_a_stored_trace_of_version_1_still_reads(tmp_path):
    trace = Trace(REPOSITORY / "tests/fixtures/v1/files").copy(tmp_path / "files.trace")
    expected = {"plain.dat": (350, 10208), "shared.dat": (0, 98), "replaced.dat": (0, 5), "temporary": (0, 9)}
    assert totals(trace, "posix") == expected
