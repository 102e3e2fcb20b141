"""Predicted gains and ideal-network efficiencies, of runs that are written down to the nanosecond."""

import pytest
from harness.traces import Trace, columns, only, select
from pytest import approx

MS = 1_000_000
STEPS = 20
LABELS = "EVENT_TYPE\n9 50000002 MPI Collective Comm\nVALUES\n0 End\n8 MPI_Barrier\n"


@pytest.fixture
def planted(tmp_path):
    """Four ranks compute for `work(rank, step)` ms, and meet in a barrier that then takes `barrier` ms."""

    def write(work, barrier=1, first_step=0):
        now, records = 0, []
        for step in range(first_step, STEPS):
            end = now + (max(work(rank, step) for rank in range(4)) + barrier) * MS
            for rank in range(4):
                who, done = f"{rank + 1}:1:{rank + 1}:1", now + work(rank, step) * MS
                records += [
                    (now, f"1:{who}:{now}:{done}:1"),
                    (done, f"2:{who}:{done}:50000002:8:50100004:1"),
                    (end, f"2:{who}:{end}:50000002:0"),
                ]
            now = end
        header = f"#Paraver (01/01/24 at 00:00):{now}_ns:1(4):1:4(1:1,1:1,1:1,1:1),1\nc:1:1:4:1:2:3:4\n"
        (tmp_path / "t.prv").write_text(header + "".join(line + "\n" for _, line in sorted(records)))
        (tmp_path / "t.pcf").write_text(LABELS)
        return Trace(tmp_path / "t.prv")

    return write


def steady(rank, step):
    return 50 if rank == 2 else 10


def in_turn(rank, step):
    return 50 if rank == step % 4 else 10


def once(rank, step):
    return 810 if (rank, step) == (1, 7) else 10


@pytest.mark.parametrize("work", [steady, in_turn, once])
def test_a_planted_imbalance_has_its_gain(planted, work):
    # The excess is 800 ms in all. Shared among four, a quarter of it remains.
    # The code before the first MPI call is a place of its own, so a step with no excess comes first.
    trace = planted(lambda rank, step: work(rank, step) if step >= 0 else 10, first_step=-1)
    answer = trace.query("report", "--gains")
    rows = select(answer["tables"]["gains"], finding=0)
    assert dict(columns(rows, "fix", "gain_s")) == {"trimmed": approx(0.8), "balanced": approx(0.6)}
    assert rows[0]["baseline_s"] == approx(1.031)
    assert "600 ms (58.2%) if this work were shared evenly" in answer["findings"][0]["message"]


def test_gains_are_on_the_page_and_only_given_if_asked_for(planted, tmp_path):
    trace = planted(steady)
    trace.text("report", "--gains", "--html", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "if this work were shared evenly" in page and "<h2>Predicted gains" in page
    assert "gains" not in trace.query("report")["tables"]


@pytest.mark.parametrize("window", [(), ("--from", "240ms", "--to", "720ms")])
def test_taking_turns_is_serialisation(planted, window):
    # In four steps each rank computes for 80 ms; they take 200 ms on an ideal network, and 240 as recorded.
    row = only(planted(in_turn, barrier=10).table("efficiency", "efficiency", *window))
    assert (row["serialisation"], row["transfer"]) == approx((80 / 200, 200 / 240))


def test_nothing_is_predicted_without_partners(tmp_path):
    rows = [f"{t},{kind},MPI_Recv,{rank}\n" for rank in (0, 1) for t, kind in ((rank, "Enter"), (3, "Leave"))]
    (tmp_path / "t.csv").write_text("Timestamp (s),Event Type,Name,Process\n" + "".join(rows))
    answer = Trace(tmp_path / "t.csv").query("report", "--gains")
    assert answer["tables"]["gains"] == [] and only(answer["tables"]["efficiency"])["transfer"] is None
    assert any("no gains are predicted" in warning for warning in answer["warnings"])
