"""Failed polls fold into counted records, and the time spent in them is waiting."""

import re

import pytest
from harness.traces import columns, select

POLLING_LINES = {"test": ["test"], "iprobe": ["iprobe"], "in_turn": ["first", "second"]}


def reported(trace, name):
    return float(re.search(rf"^{name} (\S+)$", trace.result.stderr, re.MULTILINE)[1])


def polling_s(trace):
    enter, leave = trace.measured("polling")[0]
    return leave - enter


@pytest.mark.parametrize("case", POLLING_LINES)
def test_every_poll_is_counted_in_a_few_records(mpi, case):
    trace = mpi.trace("polls.c", case)
    events = trace.events(rank=0)
    polls = [event for marker in POLLING_LINES[case] for event in select(events, site=trace.site(marker))]
    assert sum(columns(polls, "count")) == reported(trace, "polls")
    assert len(polls) <= 20
    assert trace.calls()[polls[0]["function"]] == reported(trace, "polls")


@pytest.mark.parametrize("case", POLLING_LINES)
def test_polling_is_waiting_for_the_sender(mpi, case):
    trace = mpi.trace("polls.c", case)
    lines = [trace.site(marker) for marker in POLLING_LINES[case]]
    waited = sum(trace.waited(kind="late_sender", rank=0, site=line) for line in lines)
    # Time without a core may fall between two polls, so only the time on a core is certain to be waiting.
    assert 0.7 * reported(trace, "processor_s") <= waited <= polling_s(trace) + 0.01


def test_work_between_polls_is_not_waiting(mpi):
    trace = mpi.trace("polls.c", "overlapped")
    assert trace.calls()["MPI_Test"] == reported(trace, "polls")
    assert trace.waited(kind="late_sender", rank=0) <= polling_s(trace) - reported(trace, "worked_s") + 0.01


def test_the_size_of_a_run_of_polls_does_not_grow_with_its_requests(openmpi):
    small, large = (openmpi.trace("polls.c", case).path for case in ("small_pool", "large_pool"))
    # A hundred times the requests, and a quarter more calls to post and drain them.
    assert (large / "index").stat().st_size < 2 * (small / "index").stat().st_size
