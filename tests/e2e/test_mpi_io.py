"""The MPI-IO layer of `io`, under each implementation of MPI-IO."""

import re
from itertools import accumulate, product

import pytest
from harness.paths import REPOSITORY
from harness.traces import columns, only, select

SOURCE = "mpi_files.c"
BLOCKS = REPOSITORY / "examples" / "blocks" / "blocks.F90"
RANKS = (0, 1)


class Recorded:
    """Records programs on two ranks in one folder, and asks for the calls on their file."""

    def __init__(self, mpi, component, folder):
        self.mpi, self.component, self.folder = mpi, component, folder.resolve()
        self.path = str(self.folder / "data")

    def record(self, *arguments, source=SOURCE):
        command = self.mpi.launch(self.mpi.compile(source), *arguments)
        self.trace = self.mpi.record(command, source, cwd=self.folder, env={"OMPI_MCA_io": self.component})
        self.trace.assert_whole(2)
        self.rows = self.trace.table("io", "calls")

    def calls(self, **where):
        return select(self.rows, **({"layer": "mpiio", "path": self.path} | where))

    def totals(self, layer="mpiio"):
        rows = self.trace.table("io", "files", layer=layer, path=self.path)
        return sorted(columns(rows, "rank", "bytes_read", "bytes_written"))

    def assert_posix_calls_are_children(self):
        below = self.calls(layer="posix")
        assert select(below, action="write") and select(below, action="open")
        assert all((row["parent"] or "").startswith("MPI_") for row in below), below


@pytest.fixture(
    params=[("openmpi", "ompio"), ("openmpi", "^ompio"), ("mpich", "")], ids=["ompio", "romio", "mpich"]
)
def job(request, installed_mpi, tmp_path):
    name, component = request.param
    return Recorded(installed_mpi(name), component, tmp_path)


def test_every_form_of_access_has_its_offset_and_size(job):
    job.record("forms")
    forms = "{} {}_all i{} i{}_all {}_all_begin {}_at {}_at_all i{}_at i{}_at_all {}_at_all_begin".split()
    if job.component == "^ompio":
        forms = [form.removeprefix("i") if "_all" in form else form for form in forms]
    sizes = [4 * n for n in range(1, 11)]
    for rank in RANKS:
        for verb in ("write", "read"):
            offsets = accumulate(sizes, initial=1000 * rank)
            expected = [
                ("MPI_File_" + form.format(verb), offset, size, "_all" in form)
                for form, offset, size in zip(forms, offsets, sizes)
            ]
            rows = job.calls(rank=rank, action=verb)
            assert columns(rows, "function", "offset", "bytes", "collective") == expected
    metadata = [row for row in job.calls(rank=1) if row["action"] not in ("read", "write")]
    assert columns(metadata, "action") == ["open", "other", "seek", "sync", "seek", "close"]
    assert job.totals() == [(0, 220, 220), (1, 220, 220)]
    job.assert_posix_calls_are_children()


def test_the_system_call_that_serves_an_access_lies_within_it(job):
    job.record("forms")
    for rank, verb in product(RANKS, ("write", "read")):
        above = only(job.calls(rank=rank, function=f"MPI_File_{verb}_at"))
        below = only(job.calls(rank=rank, layer="posix", action=verb, parent=above["function"]))
        assert columns([below], "offset", "bytes", "site") == columns([above], "offset", "bytes", "site")
        assert above["start_s"] < below["start_s"] < below["end_s"] < above["end_s"]


def test_the_shared_pointer(job):
    job.record("shared_pointer")
    for verb in ("write", "read"):
        names = [f"{verb}_ordered", f"{verb}_ordered_begin", f"{verb}_shared", f"i{verb}_shared"]
        expected = [(f"MPI_File_{name}", 4 * n, n < 3) for n, name in enumerate(names, start=1)]
        assert columns(job.calls(rank=1, action=verb), "function", "bytes", "collective") == expected
    assert job.totals() == [(0, 40, 40), (1, 40, 40)]
    # 24 bytes were written in order, and then each rank wrote 12 bytes and 16.
    offsets = sorted(columns(job.calls(function="MPI_File_write_shared"), "offset"))
    assert offsets in ([24, 36], [24, 52])
    job.assert_posix_calls_are_children()
    assert {row["path"] for row in job.rows if row["path"].startswith(str(job.folder))} == {job.path}


def test_offsets_through_a_view_with_holes(job):
    job.record("holes")
    for rank in RANKS:
        byte_of = [100 + 8 * rank + 16 * (position // 2) + 4 * (position % 2) for position in range(15)]
        writes = job.calls(rank=rank, action="write")
        expected = [(byte_of[3], 4), (byte_of[4], 20), (byte_of[9], 12), (byte_of[14], 8)]
        assert columns(writes, "offset", "bytes") == expected
        assert columns(job.calls(rank=rank, action="seek"), "offset") == [byte_of[4], byte_of[14]]
        child = job.calls(rank=rank, layer="posix", action="write")[0]
        assert (child["parent"], child["offset"], child["bytes"]) == ("MPI_File_write_at", byte_of[3], 4)
        assert writes[0]["site"] == child["site"] == job.trace.site("explicit")


def test_what_mpi_writes_within_polls_is_not_counted_twice(mpi, tmp_path):
    job = Recorded(mpi, "ompio", tmp_path)
    job.record("polled")
    assert job.totals() == [(0, 0, 256), (1, 0, 256)]
    assert all(row["parent"] for row in job.calls(layer="posix"))
    assert sum(columns(job.trace.table("io", "ranks"), "bytes_written")) == 512


def test_a_collective_write_where_one_view_is_empty(job):
    job.record("empty_view")
    assert columns(job.calls(rank=0, action="write"), "offset", "bytes") == [(40, 64), (104, 64)]
    assert columns(job.calls(rank=1, action="write"), "offset", "bytes") == [(None, 0), (None, 0)]
    assert sum(columns(job.calls(layer="posix", action="write"), "bytes")) == 128
    job.assert_posix_calls_are_children()
    assert sum(columns(job.trace.table("io", "ranks"), "bytes_written")) == 128


def test_reads_that_meet_the_end_of_the_file(job):
    job.record("short_reads")
    waited, split = map(int, re.findall(r"rank 0 was told of (\d+) bytes", job.trace.result.stdout))
    expected = [(60, 40), (200, 0), (80, waited), (88, split)]
    assert columns(job.calls(rank=0, action="read"), "offset", "bytes") == expected


def test_failed_calls(job):
    job.record("failures")
    absent = only(job.calls(rank=0, path=str(job.folder / "absent" / "data")))
    assert (absent["function"], absent["failed"]) == ("MPI_File_open", True)
    names = ["open", "close", "open", "write_at", "close", "delete"]
    expected = [(f"MPI_File_{name}", name == "write_at") for name in names]
    assert [(row["function"], bool(row["failed"])) for row in job.calls(rank=0)] == expected
    assert job.totals() == [(0, 0, 0), (1, 0, 0)]


def test_a_prefixed_name_and_a_large_offset(job):
    job.record("prefix")
    job.path = str(only(list(job.folder.glob("*data"))))  # To OMPIO, the prefix is a part of the name.
    assert sorted(columns(job.calls(action="write"), "offset", "bytes")) == [
        (5 * 10**9, 8),
        (5 * 10**9 + 8, 8),
    ]
    job.assert_posix_calls_are_children()


@pytest.mark.parametrize("mode", ["simple", "collective"])
def test_the_fortran_example(job, mode):
    job.record("--io", mode, "--size", "4", "--steps", "5", "--file", "data", source=BLOCKS)
    assert job.trace.result.stdout == "verified 1 snapshots in data\n"
    half_row, half = 2 * 5 * 8, 4**3 * 5 * 8 // 2
    assert job.totals() == [(0, half, half), (1, half, half)]
    for rank in RANKS:
        rows = [((2 * row + rank) * half_row, half_row) for row in range(16)]
        expected = rows if mode == "simple" else [(rank * half_row, half)]
        assert columns(job.calls(rank=rank, action="write"), "offset", "bytes") == expected
    line = 1 + BLOCKS.read_text().partition("call MPI_File_write_at" + ("(" if mode == "simple" else "_all"))[
        0
    ].count("\n")
    assert set(columns(job.calls(action="write"), "site")) == {f"{BLOCKS}:{line}"}
    job.assert_posix_calls_are_children()
