"""`record --max-size`, against what programs/long_run.c does in its 100,000 steps."""

import pytest
from harness.jobs import scratch_in
from harness.paths import BUILD
from harness.traces import columns, only, rankscope, select

SOURCE = "long_run.c"
FLAGS = (f"-I{BUILD}/include", f"-L{BUILD}/lib", "-lrankscope", "-fopenmp", "-pthread")
STEPS = 100_000
PATIENT = {"OMPI_MCA_mpi_yield_when_idle": "1", "OMP_WAIT_POLICY": "passive"}


def record(mpi, case, *options, size=4_000_000, **how):
    command = mpi.launch(mpi.compile(SOURCE, *FLAGS), case)
    env = PATIENT | scratch_in(mpi.new_directory())
    trace = mpi.record(command, SOURCE, ["--max-size", size, *options], env=env, **how)
    assert (
        sum(path.stat().st_size for path in trace.path.iterdir() if path.suffix in (".log", ".recent"))
        <= size
    )
    return trace


@pytest.fixture(scope="module")
def hybrid(installed_mpi):
    return record(installed_mpi("openmpi"), "hybrid")


def totals(trace):
    return dict(columns(trace.table("profile", "whole_run"), "site", "calls"))


def assert_has_totals(trace):
    expected = {"send": 2 * STEPS, "poll": 2 * STEPS, "wait": 2 * STEPS, "barrier": STEPS // 5, "last": 2}
    found = totals(trace)
    assert {name: found[trace.site(name)] for name in expected} == expected


def total_at(trace, function, mark):
    return only(trace.table("profile", "whole_run", function=function, site=trace.site(mark)))


def test_totals_are_of_the_whole_run_and_the_rest_says_what_it_covers(hybrid):
    assert_has_totals(hybrid)
    assert hybrid.calls()["MPI_Send"] < STEPS and hybrid.summary()["complete"]
    assert columns(hybrid.table("info", "unseen"), "kind", "ranks") == [("middle", [0, 1])]
    assert "only the run's first" in only(hybrid.query("waits")["warnings"])


def test_files_and_threads_have_totals_too(hybrid):
    writes = total_at(hybrid, "pwrite", "write")
    assert writes["calls"] == writes["file_bytes"] == 2 * STEPS // 10
    for function, threads in (("omp fork", 1), ("omp parallel", 2), ("omp end parallel", 2)):
        assert total_at(hybrid, function, "region")["calls"] == 2 * threads * STEPS // 10
    # On each rank, one thread sleeps for 0.2 s in the dropped middle, and the other waits for it.
    assert not hybrid.events("--site", hybrid.site("uneven"))
    assert total_at(hybrid, "omp parallel", "uneven")["total_s"] > 0.39
    assert 0.2 < total_at(hybrid, "omp end parallel", "uneven")["total_s"] < hybrid.summary()["duration_s"]
    assert only(hybrid.table("profile", "whole_run", function="omp barrier"))["calls"] == 4


def test_a_slowdown_is_explained(mpi):
    answer = record(mpi, "slows_down").query("report")
    finding = only(select(answer["findings"], kind="decline"))
    assert "late_work" in finding["message"].partition("extra time")[2]


def test_another_stage_of_the_program_is_no_slowdown(openmpi):
    findings = record(openmpi, "changes_stage").query("report")["findings"]
    assert "Slower than at the start" not in columns(findings, "title")


def test_the_start_and_the_end_are_matched_rightly(hybrid):
    """Each end knows a message's size by itself, and one in 61 is empty."""
    empty = ("--max-bytes", 0)
    messages = sorted(
        hybrid.table("messages", "messages", "--each", *empty, source=0), key=lambda row: row["send_start_s"]
    )
    sends = columns(hybrid.events(*empty, rank=0, function="MPI_Send"), "start_s")
    waits = columns(hybrid.events(*empty, rank=1, function="MPI_Wait"), "end_s")
    pairs = columns(messages, "send_start_s", "receive_end_s")
    assert pairs[:20] == list(zip(sends[:20], waits[:20]))
    assert pairs[-20:] == list(zip(sends[-20:], waits[-20:]))
    assert hybrid.summary()["unmatched"] < STEPS // 10
    assert hybrid.waited(kind="wait_at_barrier", rank=0, site=hybrid.site("last")) > 0.1


def test_files_threads_and_phases_go_on_in_the_last_part(hybrid):
    writes = hybrid.table("io", "calls", rank=0, function="pwrite")
    assert columns(writes[-100:], "offset") == list(range(STEPS - 1000, STEPS, 10))
    assert writes[-1]["path"].endswith("/first.dat")
    barriers = hybrid.events("--ranks", 0, "--site", hybrid.site("barrier"))
    regions = hybrid.events("--ranks", 0, "--function", "omp fork")
    assert barriers[-2]["end_s"] < writes[-2]["start_s"] < regions[-2]["start_s"] < barriers[-1]["start_s"]
    phases = set(columns(hybrid.table("profile", "phases"), "phase"))
    assert phases - {"setup", "iteration", "finish"} == {"all", "all/even", "all/odd"}


def test_a_run_that_just_fits_loses_nothing(openmpi):
    trace = record(openmpi, "plain", size=36_000_000)
    assert list(trace.path.glob("*.recent"))
    trace.assert_whole(2)
    assert trace.summary()["messages"] == 2 * STEPS


def test_a_kill_loses_nothing_of_the_end(openmpi):
    trace = record(openmpi, "killed", status=None)
    assert_has_totals(trace)
    answer = trace.query("hang")
    assert columns(answer["findings"], "kind", "ranks") == [("rank_died", [1])]
    assert only(select(answer["tables"]["blocked"], rank=0))["site"] == trace.site("trapped")


def test_a_hang_is_found_and_explained(openmpi):
    trace = record(openmpi, "stuck", "--hang-timeout", "1s", "--kill-on-hang", status=124)
    blocked = columns(trace.table("hang", "blocked"), "rank", "site", "waits_for")
    assert blocked == [(rank, trace.site("stuck"), [1 - rank]) for rank in (0, 1)]
    finding = only(trace.query("hang")["findings"])
    assert (finding["kind"], finding["ranks"]) == ("likely_deadlock", [0, 1])
    assert "which sent" not in finding["message"]
    assert trace.query("report")["findings"][0]["kind"] == "likely_deadlock"
    assert total_at(trace, "pwrite", "write")["calls"] == 2 * STEPS // 10


def test_calls_of_threads_that_came_and_went_are_counted(mpi):
    trace = record(mpi, "passing_threads")
    assert only(trace.table("profile", "whole_run", function="pthread_join"))["calls"] == 2 * 100
    assert totals(trace)[trace.site("passing")] == 2 * 100 * 5000


def test_too_many_channels_give_no_wrong_match(openmpi):
    trace = record(openmpi, "many_tags")
    answer = trace.query("messages", "--each", "--max-bytes", 0)
    assert any("too many peers and tags" in warning for warning in answer["warnings"])
    matched = [row for row in answer["tables"]["messages"] if row["receive_end_s"] is not None]
    ends = {(row["rank"], row["end_s"]) for row in trace.events("--max-bytes", 0, function="MPI_Wait")}
    assert matched and set(columns(matched, "destination", "receive_end_s")) <= ends
    assert trace.summary()["unmatched"] > 1000


def test_states_end_where_their_room_does(openmpi):
    trace = record(openmpi, "states")
    assert "later_records" in columns(trace.table("info", "unseen"), "kind")
    # The last step is an odd one, and 0.2 s of sleep follow it.
    rows = trace.table("states", "states", "--by", "parity", entity="all")
    assert sum(row["mean_holding_s"] * row["visits"] for row in rows) < 2 * (
        trace.summary()["duration_s"] - 0.2
    )
    assert 1000 < sum(columns(rows, "visits")) < STEPS


def test_a_size_that_is_too_small_is_refused():
    assert "each rank needs 2" in rankscope("record", "--max-size", "1MB", "--", "true", status=2).stderr
