"""Planted waits are found at the right rank and line, and last as long as the program itself measured."""

import pytest
from harness.traces import Trace, columns, only, rankscope, select

# A third of the planted delay: room for a rank to lose its core between its own clock and the recorder's.
TOLERANCE_S = 0.08

# For each marked line: the kind of wait, and the ranks that each waiting rank depends on.
EVERYONE = {0: [1, 2], 1: [0, 2], 2: [0, 1]}
PLANTED = {
    "recv": ("late_sender", {0: [1]}),
    "wait": ("late_sender", {0: [1]}),
    "probe": ("late_sender", {0: [1]}),
    "mprobe": ("late_sender", {0: [1]}),
    "ssend": ("late_receiver", {1: [0]}),
    "barrier": ("wait_at_barrier", EVERYONE),
    "allreduce": ("wait_at_nxn", EVERYONE),
    "bcast": ("late_broadcast", {0: [1], 2: [1]}),
    "reduce": ("early_reduce", {2: [0, 1]}),
    "scan": ("early_scan", {1: [0], 2: [0, 1]}),
    "iallreduce": ("wait_at_nxn", EVERYONE),
    "neighbours": ("wait_at_nxn", {0: [1], 1: [0, 2], 2: [1]}),
    "split": ("wait_at_barrier", {0: [2], 2: [0]}),
    "fence": ("wait_at_barrier", EVERYONE),
}


def expected_wait(times, rank, partners):
    last_arrival = max(times[partner].enter for partner in partners)
    return max(0, min(last_arrival, times[rank].leave) - times[rank].enter)


def assert_planted_wait(trace, marker, kind, partners):
    times = trace.measured(marker)
    waits = trace.table("waits", "waits", site=trace.site(marker))

    assert set(columns(waits, "kind")) == {kind}
    assert set(columns(waits, "rank")) <= set(partners)
    found = {rank: sum(columns(select(waits, rank=rank), "seconds")) for rank in partners}
    expected = {rank: expected_wait(times, rank, partners[rank]) for rank in partners}
    assert found == pytest.approx(expected, abs=TOLERANCE_S)


@pytest.mark.parametrize("marker", PLANTED)
def test_planted_wait(mpi, marker):
    assert_planted_wait(mpi.trace("waits.c", "every_kind", ranks=3), marker, *PLANTED[marker])


@pytest.mark.parametrize("marker", ["mrecv", "imrecv"])
def test_a_large_send_waits_until_its_matched_message_is_taken(mpi, marker):
    assert_planted_wait(mpi.trace("waits.c", "late_after_probe"), marker, "late_receiver", {1: [0]})


def test_replay_holds_a_large_send_until_it_is_taken(openmpi):
    trace = openmpi.trace("waits.c", "late_after_probe")
    path = openmpi.new_directory() / "replayed.trace"
    rankscope("replay", trace.path, "--max-error", "inf%", "--machine", "infiniband", "--save", path)
    for marker in "mrecv", "imrecv":
        assert Trace(path).waited(rank=1, site=trace.site(marker), kind="late_receiver") > 0.2


def test_efficiency_of_an_imbalanced_run(mpi):
    trace = mpi.trace("waits.c", "imbalanced")
    useful = [leave - enter for enter, leave in trace.measured("compute").values()]
    row = only(trace.table("efficiency", "efficiency"))
    assert row["load_balance"] == pytest.approx(sum(useful) / len(useful) / max(useful), abs=0.05)
    assert row["parallel"] == pytest.approx(row["load_balance"] * row["communication"], abs=1e-4)
    assert 0.75 < row["communication"] <= 1


def test_report_names_the_costliest_wait(mpi):
    trace = mpi.trace("waits.c", "imbalanced")
    finding = select(trace.query("report")["findings"], kind="wait_at_nxn")[0]
    assert (finding["site"], finding["ranks"]) == (trace.site("step"), [0])
    assert finding["seconds"] == pytest.approx(expected_wait(trace.measured("step"), 0, [1]), abs=TOLERANCE_S)

    text = trace.text("report")
    assert "MPI_Allreduce" in text and trace.site("step").rpartition("/")[2] in text
    assert "nothing significant" not in text.lower()


def test_a_balanced_run_that_sleeps_has_no_other_finding(mpi):
    for _ in range(3):
        trace = mpi.record(mpi.launch(mpi.compile("waits.c"), "balanced"))
        if max(leave - enter for enter, leave in trace.measured("step").values()) < 0.01:
            break
    else:
        pytest.skip("the machine is too busy for a balanced run")
    assert columns(trace.query("report")["findings"], "kind", "ranks") == [("asleep", [0, 1])]
