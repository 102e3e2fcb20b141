"""One-sided calls, MPI-IO and very large sizes."""

from harness.traces import columns, only

SOURCE = "transfers.c"


def test_one_sided_calls_carry_target_and_size(mpi):
    trace = mpi.trace(SOURCE, "one_sided")
    events = trace.events(rank=0)
    calls = (
        "Win_allocate Win_fence Put Get Accumulate Win_fence Win_lock Rput Wait Win_flush Win_unlock Win_free"
    )
    assert columns(events, "function")[2:-1] == [f"MPI_{name}" for name in calls.split()]
    for function, size in {"MPI_Put": 8, "MPI_Get": 12, "MPI_Accumulate": 16, "MPI_Rput": 20}.items():
        assert columns(trace.events(function=function), "rank", "peer", "bytes") == [(0, 1, size)]
    assert trace.pairs() == {}


def test_file_calls_carry_their_size_and_hide_the_calls_inside_them(mpi):
    events = mpi.trace(SOURCE, "file_io").events(rank=1)[1:-1]
    calls = ["open", "write_at_all", "sync", "read_at", "close"]
    assert columns(events, "function") == [f"MPI_File_{name}" for name in calls]
    assert (events[1]["bytes"], events[3]["bytes"]) == (32, 12)


def test_a_message_of_more_than_2_gib(mpi):
    trace = mpi.trace(SOURCE, "huge_message")
    assert trace.pairs() == {(0, 1): (1, 2**31 + 8)}
    assert only(trace.events(function="MPI_Recv"))["bytes"] == 2**31 + 8


def test_a_type_of_more_than_4_gib(mpi):
    rows = mpi.trace(SOURCE, "huge_type").table("messages", "collectives", function="MPI_Bcast")
    assert sum(columns(rows, "bytes_sent")) == 2 * (2**33 + 8)


def test_large_count_calls(mpich):
    trace = mpich.trace(SOURCE, "large_counts")
    assert trace.pairs() == {(0, 1): (1, 12)}
    gather = trace.table("messages", "collectives", function="MPI_Allgatherv_c")
    assert columns(gather, "bytes_sent", "bytes_received") == [(12, 24)]
    broadcasts = trace.table("messages", "collectives", function="MPI_Bcast_c")
    assert sum(columns(broadcasts, "bytes_sent")) == 2 * (2**32 + 1)
