"""Threads that call MPI at the same time. RANKSCOPE_THREAD_RUNS=100 makes a longer hunt for races."""

import os

from harness.traces import columns, only

WORKERS = 4
TAGS = 10_000


def is_ambiguous(trace):
    return any("ambiguous" in warning for warning in trace.query("messages")["warnings"])


def test_each_end_of_a_message_has_its_own_thread(mpi):
    trace = mpi.trace("threads.c", "many_tags")
    messages = trace.messages()
    assert sorted(columns(messages, "tag")) == list(range(TAGS))
    for end in ("send_thread", "receive_thread"):
        threads_of_workers = {(tag % WORKERS, thread) for tag, thread in columns(messages, "tag", end)}
        assert sorted(thread for _, thread in threads_of_workers) == list(range(1, WORKERS + 1))
    assert not is_ambiguous(trace)


def test_recycled_handles_never_lose_a_message(mpi):
    for _ in range(int(os.environ.get("RANKSCOPE_THREAD_RUNS", 5))):
        trace = mpi.record(mpi.launch(mpi.compile("threads.c"), "many_tags"))
        trace.assert_whole(ranks=2)
        assert trace.pairs() == {(0, 1): (TAGS, 4 * TAGS)}


def test_racing_sends_are_reported_as_ambiguous(mpi):
    trace = mpi.trace("threads.c", "racing_sends")
    assert sorted(columns(trace.messages(), "send_thread")) == [1, 2]
    assert is_ambiguous(trace)


def test_another_thread_may_complete_a_request(mpi):
    trace = mpi.trace("threads.c", "hand_over")
    wait = only(trace.events(rank=1, function="MPI_Wait"))
    assert wait["thread"] == 1
    assert only(trace.messages(source=0))["receive_end_s"] == wait["end_s"]
