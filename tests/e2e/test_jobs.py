"""Jobs that spawn or connect to each other are read as one."""

import re

import pytest
from harness.traces import columns, only

SOURCE = "jobs.c"


@pytest.fixture
def record(mpi):
    if mpi.name not in ("openmpi", "openmpi5", "mpich5", "standard"):
        pytest.skip("this build of it cannot spawn")
    # Shared memory does not reach another job.
    loopback = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo", "UCX_TLS": "self,tcp"}
    loopback |= {"UCX_NET_DEVICES": "lo"}
    return lambda case, ranks: mpi.record(
        mpi.launch(mpi.compile(SOURCE), case, ranks=ranks), SOURCE, env=loopback
    )


def assert_messages_as_printed(trace, ranks):
    trace.assert_whole(ranks)
    assert trace.table("info", "unseen", kind="other_jobs") == []
    pids = dict(columns(trace.table("info", "ranks"), "rank", "pid"))
    found = [
        (pids[row["source"]], pids[row["destination"]], row["tag"])
        for row in trace.messages()
        if row["tag"] < 9
    ]
    printed = [
        tuple(map(int, line)) for line in re.findall(r"message (\d+) (\d+) (\d+)", trace.result.stdout)
    ]
    assert printed and sorted(found) == sorted(printed)


def test_children_follow_their_parents_and_are_waited_for(record, tmp_path):
    trace = record("merges", 2)
    assert_messages_as_printed(trace, ranks=4)
    times = trace.measured("barrier")
    waited = trace.waited(rank=0, site=trace.site("barrier"))
    assert waited == pytest.approx(max(time.enter for time in times.values()) - times[0].enter, abs=0.08)

    orphaned = trace.copy(tmp_path / "run.trace")
    for pid in columns(trace.table("info", "ranks"), "pid")[2:]:
        only(list(orphaned.path.glob(f"*-{pid}-*.log"))).unlink()
    assert only(orphaned.table("info", "unseen", kind="other_jobs"))["ranks"] == [0, 1]


def test_parents_that_spawn_at_the_same_time(mpi, record):
    if mpi.family != "openmpi":
        pytest.skip("nothing tells MPICH's children apart")
    assert_messages_as_printed(record("workers", 2), ranks=6)


def test_jobs_that_connect(record):
    assert_messages_as_printed(record("connects", 1), ranks=3)
