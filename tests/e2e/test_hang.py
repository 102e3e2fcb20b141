"""`hang` on running and dead jobs, `record --hang-timeout`, and the hazards of finished jobs."""

import shutil

import pytest
from harness.jobs import running, wait_until
from harness.traces import columns, hazards, only, rankscope, select

SOURCE = "stuck.c"


def start(mpi, case, directory, *options, source=SOURCE):
    return running(mpi, mpi.launch(mpi.compile(source), case), directory, source, options)


def has_stood_still(trace):
    """Has every rank been past MPI_Init, and in one place, for a second?"""
    if rankscope("info", trace.path, status=None).returncode != 0:
        return False
    places = trace.table("hang", "places")
    return all(
        place["function"] not in (None, "MPI_Init_thread") and place["shortest_s"] > 1 for place in places
    )


def diagnose(mpi, case, directory, state, lose_rings=False, source=SOURCE):
    """The trace and the answer of `hang` after a kill, which must agree with that for the running job."""
    rings = directory / "rings"
    rings.mkdir()
    with start(mpi, case, directory, "--ring-dir", rings, source=source) as (trace, _):
        wait_until(lambda: has_stood_still(trace), pause=0.3)
        alive = trace.query("hang")
    if lose_rings:
        shutil.rmtree(rings)
    dead = trace.query("hang")
    assert columns(alive["tables"]["job"], "state", "running") == [(state, True)]
    assert columns(dead["tables"]["job"], "state", "running") == [(state, False)]
    assert blocked(alive) == blocked(dead)
    return trace, dead


def blocked(answer):
    return columns(answer["tables"]["blocked"], "rank", "function", "site", "waits_for")


def finding(answer, kind):
    return only(select(answer["findings"], kind=kind))


def test_a_wrong_tag(mpi, tmp_path):
    trace, answer = diagnose(mpi, "wrong_tag", tmp_path, "deadlock")
    assert blocked(answer) == [(rank, "MPI_Recv", trace.site("receive"), [1 - rank]) for rank in (0, 1)]
    assert "for tag 7 from rank 1, which sent tag 8" in finding(answer, "deadlock")["message"]


@pytest.mark.parametrize(
    "case, reason",
    [("crossed_locks", "the lock on rank 1's window"), ("nobody_posts", "has not called MPI_Win_post")],
)
def test_a_deadlock_of_one_sided_calls(mpi, case, reason, tmp_path):
    _, answer = diagnose(mpi, case, tmp_path, "deadlock", source="epochs.c")
    assert columns(answer["tables"]["blocked"], "rank", "waits_for") == [(0, [1]), (1, [0])]
    assert reason in finding(answer, "deadlock")["message"]


def test_both_send_large_messages_first(mpi, tmp_path):
    trace, answer = diagnose(mpi, "large_sends_first", tmp_path, "deadlock")
    assert blocked(answer) == [(rank, "MPI_Send", trace.site("send"), [1 - rank]) for rank in (0, 1)]
    assert "0 -> 1 -> 0" in finding(answer, "deadlock")["message"]


def test_mismatched_collectives(openmpi, tmp_path):
    trace, answer = diagnose(openmpi, "mismatch", tmp_path, "deadlock")
    assert blocked(answer) == [
        (0, "MPI_Barrier", trace.site("barrier"), [1]),
        (1, "MPI_Bcast", trace.site("bcast"), [0]),
    ]
    assert finding(answer, "collective_mismatch")["ranks"] == [0, 1]


def test_a_rank_that_finalises_early(mpi, tmp_path):
    _, answer = diagnose(mpi, "leaves_early", tmp_path, "deadlock")
    assert finding(answer, "left_early")["ranks"] == [1]


def test_waiting_for_a_busy_rank_is_no_deadlock(mpi, tmp_path):
    trace, answer = diagnose(mpi, "busy", tmp_path, "slow")
    assert blocked(answer) == [(0, "MPI_Recv", trace.site("receive"), [1])]
    assert columns(answer["findings"], "kind", "ranks") == [("busy", [1])]


def has_waited(trace, seconds):
    if rankscope("info", trace.path, status=None).returncode != 0:
        return False
    rows = [row for row in trace.table("hang", "blocked") if row["function"] != "MPI_Init_thread"]
    return len(rows) == 2 and min(columns(rows, "seconds")) > seconds


@pytest.mark.parametrize("case", ["sleeps", "early,timed", "funneled,polls"])
def test_a_thread_without_mpi_calls_may_end_a_cycle(openmpi, case, tmp_path):
    with start(openmpi, case, tmp_path, source="rescued.c") as (trace, process):
        wait_until(lambda: has_waited(trace, 2), pause=0.5)
        answer = trace.query("hang")
        unseen = trace.table("info", "unseen", kind="other_threads")
        (tmp_path / "go").touch()
        assert process.wait() == 0
    assert 0 in only(unseen)["ranks"]
    assert only(answer["tables"]["job"])["state"] in ("stuck", "slow")
    assert not any(columns(answer["tables"]["blocked"], "deadlocked"))
    if "polls" not in case:  # on a busy machine they may seem to have work between them
        assert "0 -> 1 -> 0" in finding(answer, "likely_deadlock")["message"]


@pytest.mark.parametrize("case", ["early,parked", "funneled"])
def test_a_thread_that_cannot_call_mpi_leaves_a_deadlock(mpi, case, tmp_path):
    with start(mpi, case, tmp_path, source="rescued.c") as (trace, _):
        wait_until(lambda: has_waited(trace, 1), pause=0.5)
        wait_until(lambda: only(trace.table("hang", "job"))["state"] == "deadlock", pause=0.3)


def test_waitall_and_polls_are_named_without_the_rings(mpi, tmp_path):
    trace, answer = diagnose(mpi, "waitall_and_polls", tmp_path, "deadlock", lose_rings=True)
    assert blocked(answer) == [
        (0, "MPI_Waitall", trace.site("waitall"), [1]),
        (1, "MPI_Test", trace.site("test"), [0]),
    ]
    message = finding(answer, "deadlock")["message"]
    assert "tag 2 from rank 1" in message and "tag 3 from rank 0" in message


def test_hang_timeout_explains_and_lets_the_job_go_on(mpi, tmp_path):
    with start(mpi, "waits_for_file", tmp_path, "--hang-timeout", "1s") as (trace, process):
        said = ""
        while "the job goes on" not in said or "MPI_Recv" not in said:
            line = process.stderr.readline()
            assert line, said
            said += line
        (tmp_path / "go").touch()
        assert process.wait() == 0
    assert "no deadlock" in said
    trace.assert_whole(ranks=2)


def test_kill_on_hang_ends_the_job(mpi):
    command = mpi.launch(mpi.compile(SOURCE), "wrong_tag")
    trace = mpi.record(command, options=["--hang-timeout", "1s", "--kill-on-hang"], status=None)
    assert trace.result.returncode != 0
    assert "which sent tag 8" in " ".join(trace.result.stderr.split())
    assert finding(trace.query("hang"), "deadlock")["ranks"] == [0, 1]


def test_retrying_for_a_one_sided_lock_is_a_hang(mpi):
    command = mpi.launch(mpi.compile(SOURCE), "retries")
    trace = mpi.record(command, options=["--hang-timeout", "1s", "--kill-on-hang"], status=124)
    assert "polling MPI_Compare_and_swap" in " ".join(trace.result.stderr.split())


def test_both_send_small_messages_first(mpi):
    trace = mpi.trace(SOURCE, "small_sends_first")
    expected = ("relies_on_buffering", [0, 1], trace.site("send"))
    assert columns(hazards(trace), "kind", "ranks", "site") == [expected]
    assert "rely on buffering" in trace.text("report")
    assert only(trace.table("hang", "job"))["state"] == "finished"


def test_loose_ends(mpi):
    trace = mpi.record(mpi.launch(mpi.compile(SOURCE), "loose_ends"), SOURCE)
    assert sorted(columns(hazards(trace), "kind", "ranks", "site")) == [
        ("uncompleted_request", [1], trace.site("post")),
        ("unreceived_message", [0], trace.site("send")),
    ]
