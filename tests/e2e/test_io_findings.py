"""Planted ways of doing I/O badly are found at their ranks and lines, by `io` and by `report`."""

import pytest
from harness.traces import columns, only, rankscope, select

KINDS = {"small_requests", "one_rank_io", "io_straggler", "could_be_collective"}


def record(mpi, case, ranks=2):
    return mpi.record(mpi.launch(mpi.compile("io_faults.c"), case, ranks=ranks), "io_faults.c")


@pytest.mark.parametrize(
    "case, ranks, kind, culprits, marker",
    [
        ("small", 2, "small_requests", [0, 1], "small"),
        ("alone", 2, "one_rank_io", [1], "large"),
        ("straggler", 4, "io_straggler", [1], "large"),
        ("interleaved", 2, "could_be_collective", [0, 1], "interleaved"),
    ],
)
def test_planted_fault(openmpi, case, ranks, kind, culprits, marker):
    trace = record(openmpi, case, ranks)
    for command in "io", "report":
        finding = only(select(trace.query(command)["findings"], kind=kind))
        assert (finding["ranks"], finding["site"]) == (culprits, trace.site(marker))


def test_the_others_wait_is_charged_to_the_slow_write(openmpi):
    record(openmpi, "alone").assert_wait_is_charged("io", "large", "Delay by I/O")


def test_clean_program_gets_no_finding(openmpi):
    trace = record(openmpi, "clean")
    assert not KINDS & set(columns(trace.query("report")["findings"], "kind"))
    parts = [row for row in trace.table("io", "paths") if "/part." in row["path"]]
    assert columns(parts, "ranks", "bytes_written", "access") == [
        ([rank], 65536, "sequential") for rank in range(2)
    ]


def test_an_empty_table_that_was_asked_for_says_so(ring):
    assert rankscope("io", ring.path, "--table", "caused_waits").stdout.endswith("waiting: none\n")
