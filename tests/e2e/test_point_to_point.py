"""Every message has one start and one end, however the program sends and completes it."""

from harness.traces import columns, only

SOURCE = "point_to_point.c"


def test_only_live_requests_complete(mpi):
    trace = mpi.trace(SOURCE, "null_requests")
    assert columns(trace.messages(), "tag", "bytes") == [(0, 0), (1, 1)]
    waitall = only(trace.events(site=trace.site("live_waitall")))
    assert columns(trace.messages(), "receive_end_s") == [waitall["end_s"]] * 2


def test_wildcards_give_the_real_source_tag_and_size(mpi):
    messages = mpi.trace(SOURCE, "wildcards", ranks=3).messages(destination=0)
    expected = [(1, 100, 10), (1, 101, 11), (2, 200, 20), (2, 201, 21)]
    assert sorted(columns(messages, "source", "tag", "bytes")) == expected


def test_the_null_process_sends_and_receives_nothing(mpi):
    pairs = mpi.trace(SOURCE, "open_ends", ranks=3).pairs()
    assert pairs == {(0, 1): (1, 8), (1, 2): (1, 8), (1, 0): (1, 3), (2, 1): (1, 3)}


def test_each_wait_and_test_call_completes_its_message(mpi):
    trace = mpi.trace(SOURCE, "completions")
    messages = trace.messages()
    assert columns(messages, "tag", "bytes") == [(tag, tag) for tag in range(8)]
    ended_at = dict(columns(trace.events(rank=1), "end_s", "function"))
    calls = [f"MPI_{verb}{which}" for verb in ("Wait", "Test") for which in ("", "all", "any", "some")]
    assert [ended_at[message["receive_end_s"]] for message in messages] == calls


def test_sends_that_share_a_handle_stay_distinct(mpi):
    messages = mpi.trace(SOURCE, "shared_handles").messages()
    assert columns(messages, "bytes") == list(range(8))
    assert columns(sorted(messages, key=lambda row: -row["receive_end_s"]), "bytes") == list(range(8))


def test_every_send_mode_and_a_freed_request(mpi):
    assert columns(mpi.trace(SOURCE, "send_modes").messages(), "tag", "bytes") == [(n, n) for n in range(8)]


def test_persistent_requests_give_a_message_for_each_start(mpi):
    assert mpi.trace(SOURCE, "persistent").pairs() == {(0, 1): (100, 500)}


def test_a_cancelled_receive_matches_nothing(mpi):
    trace = mpi.trace(SOURCE, "cancelled_receive")
    assert only(trace.messages())["receive_site"] == trace.site("after_cancel")


def test_matching_follows_the_order_of_probes(mpi):
    messages = mpi.trace(SOURCE, "probes").messages()
    assert columns(messages, "bytes") == [1, 2, 3, 4]
    assert columns(sorted(messages, key=lambda row: row["receive_end_s"]), "bytes") == [4, 3, 2, 1]


def test_failed_calls_are_recorded_without_messages(mpi):
    trace = mpi.trace(SOURCE, "failures")
    assert trace.pairs() == {(0, 1): (1, 1)}
    assert trace.calls()["MPI_Send"] == 2 * 4 + 1


def test_a_truncated_receive_consumes_its_message(mpi):
    trace = mpi.trace(SOURCE, "truncation")
    assert only(trace.messages(receive_site=trace.site("after_truncation")))["bytes"] == 2
