"""Waits in one-sided epochs, constructors and partitioned messages last as long as the program measured."""

import pytest
from harness.traces import Trace, columns, only, rankscope, select

SOURCE = "epochs.c"
# A third of the planted delay: room for a rank to lose its core between its own clock and the recorder's.
TOLERANCE_S = 0.08

PLANTED = {
    "late_post": "late_post",
    "early_wait": "early_wait",
    "held_lock": "lock_contention",
    "absent_target": "wait_for_progress",
    "new_window": "wait_at_nxn",
    "split": "wait_at_nxn",
    "from_group": "wait_at_nxn",
    "joined_groups": "wait_at_nxn",
    "persistent": "wait_at_nxn",
}


def measured_wait(trace):
    """Nothing if the call did without the other rank, as it may where windows share memory."""
    waiter, release = trace.measured("waits")[0], trace.measured("releases")[1].enter
    return release - waiter.enter if waiter.leave > release else 0


def waits_of_rank_0(trace, kind):
    rows = trace.table("waits", "waits", kind=kind, rank=0)
    return [row for row in rows if row["function"] != "MPI_Win_free"]


@pytest.mark.parametrize("case", PLANTED)
def test_planted_wait(mpi, case):
    trace = mpi.trace(SOURCE, case)
    waits = waits_of_rank_0(trace, PLANTED[case])
    assert sum(columns(waits, "seconds")) == pytest.approx(measured_wait(trace), abs=TOLERANCE_S)
    assert all(row["waits_for"] == [1] for row in waits)
    assert trace.table("info", "unseen") == []


def test_polls_of_an_exposure_wait_for_as_long_as_they_take(mpi):
    trace = mpi.trace(SOURCE, "early_polls")
    wait = only(waits_of_rank_0(trace, "early_wait"))
    assert columns([wait], "function", "waits_for") == [("MPI_Win_test", [1])]
    assert measured_wait(trace) / 4 < wait["seconds"] < measured_wait(trace) + TOLERANCE_S


def test_a_partitioned_send_is_ready_with_its_last_part(mpich):
    trace = mpich.trace(SOURCE, "partitions")
    wait = only(select(waits_of_rank_0(trace, "late_sender"), function="MPI_Wait"))
    assert wait["seconds"] == pytest.approx(measured_wait(trace), abs=TOLERANCE_S)
    each = trace.table("messages", "messages", "--each")
    assert columns(sorted(each, key=lambda row: row["receive_end_s"]), "bytes") == [8, 64]


def test_transfers_are_counted(mpi):
    row = only(mpi.trace(SOURCE, "late_post").table("messages", "transfers"))
    assert columns([row], "origin", "target", "function", "count", "bytes_sent") == [
        (0, 1, "MPI_Put", 1, 800)
    ]


@pytest.mark.parametrize("case", ["late_post", "early_polls", "held_lock", "partitions"])
def test_an_export_to_otf2_keeps_the_waits(mpich, case, tmp_path):
    trace = mpich.trace(SOURCE, case)
    export = rankscope("export", trace.path, "--as", "otf2", "-o", tmp_path / "out", status=None)
    if "built without OTF2" in export.stderr:
        pytest.skip("the binary archive has no OTF2")
    assert export.returncode == 0, export.stderr
    assert Trace(tmp_path / "out").table("waits", "kinds") == trace.table("waits", "kinds")
