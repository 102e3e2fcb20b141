"""Large arrays of requests, which the recorder follows by what changes between calls."""

import pytest
from harness.jobs import running, wait_until
from harness.traces import columns, only, rankscope


def test_each_receive_is_completed_by_its_own_call(mpi):
    trace = mpi.trace("pools.c", "churn", ranks=1)
    messages = trace.messages()
    assert len(messages) == 3000 - 3000 // 50
    for message, following in zip(messages, messages[1:]):
        assert message["send_start_s"] < message["receive_end_s"] <= following["send_start_s"]
    assert trace.query("hang")["findings"] == []


def has_posted_all(trace):
    if rankscope("info", trace.path, status=None).returncode != 0 or trace.calls()["MPI_Irecv"] < 400:
        return False
    return trace.table("hang", "blocked", rank=0) != []


@pytest.mark.parametrize("case", ["starved_wait", "starved_poll"])
def test_a_stuck_call_awaits_only_what_is_still_open(openmpi, tmp_path, case):
    with running(openmpi, openmpi.launch(openmpi.compile("pools.c"), case, ranks=3), tmp_path) as (trace, _):
        wait_until(lambda: has_posted_all(trace), pause=0.5)
    assert only(columns(trace.table("hang", "blocked", rank=0), "waits_for")) == [2]
    assert trace.pairs() == {(1, 0): (200, 800)}
