"""Jobs that die, disks that fill, and other mishaps."""

import re
import signal

import pytest
from harness.jobs import scratch_in
from harness.processes import TIMEOUT_S, run, started
from harness.traces import Trace, columns, only, rankscope, record_command, select

SOURCE = "endings.c"
COMMANDS = ["report", "info", "events", "profile", "messages", "waits", "efficiency", "hang"]
MANY_CALLS = 2 * (300_000 + 3)


def launch(mpi, case):
    return mpi.launch(mpi.compile(SOURCE), case)


def assert_usable_but_incomplete(trace):
    assert not trace.summary()["complete"]
    assert trace.pairs()[1, 0][0] >= 10
    for command in COMMANDS:
        assert "incomplete" in rankscope(command, trace.path).stderr, command


@pytest.mark.parametrize(
    "case, kind, marker",
    [
        ("aborts", "aborted", "abort"),
        ("segfaults", "rank_died", "segfault"),
        ("overflows", "rank_died", None),
        ("exits", "left_early", None),
        ("is_killed", "rank_died", None),
        ("is_killed_in_finalize", "rank_died", None),
    ],
)
def test_a_rank_that_ends_badly_is_named(mpi, tmp_path, case, kind, marker):
    options = {"status": None, "env": scratch_in(tmp_path)}
    plain = mpi.run(launch(mpi, case), **options)
    trace = mpi.record(launch(mpi, case), SOURCE, **options)
    # MPICH's launcher reports the rank that left or the one that it killed, whichever it notices first.
    either = {3, 9} if (mpi.family, case) == ("mpich", "exits") else {plain.returncode}
    assert {trace.result.returncode, plain.returncode} <= either - {0}
    assert_usable_but_incomplete(trace)
    finding = only(trace.query("hang")["findings"])
    assert (finding["kind"], finding["ranks"]) == (kind, [1])
    assert marker is None or finding["site"] == trace.site(marker)
    assert ("ran out of stack" in finding["message"]) == (case == "overflows")
    assert only(trace.table("hang", "job"))["stopped_by"] is None


def test_the_code_of_an_abort_and_the_names_of_communicators(mpi, tmp_path):
    trace = mpi.record(
        launch(mpi, "aborts_beside_a_named_communicator"), status=None, env=scratch_in(tmp_path)
    )
    assert "with code 42" in only(trace.query("hang")["findings"])["message"]
    assert "communicator 'ocean'" in only(trace.table("hang", "blocked", rank=0))["arguments"]
    assert columns(trace.table("info", "communicators"), "name") == ["all of us", "ocean"]


def test_a_limit_on_cpu_time(mpi, tmp_path):
    trace = mpi.record(launch(mpi, "runs_out_of_cpu_time"), status=None, env=scratch_in(tmp_path))
    assert only(trace.table("hang", "job"))["stopped_by"] == "cpu_time_limit"


def test_a_job_that_never_gets_through_mpi_init(mpich, tmp_path):
    layer = mpich.compile("failing_start.c", "-shared", "-fPIC")
    trace = mpich.record([mpich.compile(SOURCE, layer), "nothing"], status=None, env=scratch_in(tmp_path))
    assert only(trace.table("hang", "job"))["state"] == "starting"
    for command in "hang", "report":
        assert "no rank returned from MPI_Init" in trace.text(command)


def test_the_program_finds_sigterm_as_it_left_it(mpi):
    mpi.trace(SOURCE, "looks_at_sigterm")


def test_a_rank_that_is_killed_inside_the_launcher(mpi, tmp_path):
    trace = Trace(tmp_path / "run.trace")
    command = mpi.launch(*record_command(trace.path, [mpi.compile(SOURCE), "is_killed"]))
    assert mpi.run(command, status=None, env=scratch_in(tmp_path)).returncode != 0
    assert columns(trace.query("hang")["findings"], "kind", "ranks") == [("rank_died", [1])]


def status_after_signal(mpi, command, number, directory):
    with started(command, env=mpi.environment | scratch_in(directory), cwd=directory) as process:
        assert process.stdout.readline()
        process.send_signal(number)
        process.communicate(timeout=TIMEOUT_S)
        return process.returncode


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name)
def test_a_signal_to_the_launcher(mpi, tmp_path, number):
    command = launch(mpi, "sleeps")
    trace = Trace(tmp_path / "run.trace", SOURCE)
    plain = status_after_signal(mpi, command, number, tmp_path)
    recorded = status_after_signal(mpi, record_command(trace.path, command), number, tmp_path)
    # MPICH's launcher gives either of these by chance, recorded or not.
    assert recorded == plain or (mpi.family == "mpich" and {recorded, plain} == {0, number})
    assert_usable_but_incomplete(trace)
    answer = trace.query("hang")
    assert columns(answer["tables"]["blocked"], "rank", "site", "waits_for") == [
        (0, trace.site("trapped"), [1])
    ]
    assert set(columns(answer["findings"], "kind")) <= {"busy"}


def assert_loss_is_counted(trace, cause):
    assert trace.result.stdout.count("finished") == 2
    assert cause in trace.result.stderr and re.search(r"warning: [\d,]+ calls lost", trace.result.stderr)
    assert "did not finish" not in trace.result.stderr
    summary = trace.summary()
    assert not summary["complete"] and summary["calls"] > 0 and summary["lost_events"] > 0
    assert summary["calls"] + summary["lost_events"] == MANY_CALLS
    assert any(cause in warning for warning in trace.query("report")["warnings"])


def test_a_disk_that_fills(mpi, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=2m tmpfs {disk}"
    if run(["unshare", "--mount", "sh", "-c", mount], status=None).returncode != 0:
        pytest.skip("cannot mount a file system")
    script = f'{mount} && "$@" && cp -r {disk}/run.trace {tmp_path}'
    record = record_command(disk / "run.trace", launch(mpi, "many_calls"))
    result = mpi.run(["unshare", "--mount", "sh", "-c", script, "sh", *record])
    assert_loss_is_counted(Trace(tmp_path / "run.trace", SOURCE, result), "No space left")


def test_a_limit_on_file_size(mpi):
    assert_loss_is_counted(mpi.record(launch(mpi, "limits_file_size")), "File too large")


def test_the_program_may_take_over_the_recorders_descriptors(mpi):
    assert mpi.trace(SOURCE, "reuses_descriptors").summary()["calls"] == MANY_CALLS


def test_the_program_may_close_every_descriptor(mpi):
    assert mpi.trace(SOURCE, "closes_descriptors").pairs() == {(0, 1): (1, 4), (1, 0): (1, 4)}


@pytest.mark.parametrize("case", ["throws", "jumps"])
def test_an_error_handler_that_never_returns(mpi, case):
    trace = mpi.trace("handlers.cpp", case)
    assert trace.pairs() == {(0, 1): (20, 80), (1, 0): (20, 80)}
    assert trace.calls()["MPI_Send"] == 40


def test_a_request_whose_wait_throws_is_over(mpi):
    findings = mpi.trace("handlers.cpp", "throws_in_waits").query("report")["findings"]
    assert select(findings, kind="uncompleted_request") == []


def ranks_of_jobs(trace):
    summaries = [only(trace.table("info", "summary", "--job", job)) for job in (1, 2)]
    assert all(summary["complete"] for summary in summaries)
    assert any("--job" in warning for warning in trace.query("info")["warnings"])
    return columns(summaries, "ranks")


def test_two_jobs_in_one_recording(mpi):
    jobs = [" ".join(map(str, mpi.launch(mpi.compile("ring.c"))))]
    jobs += [" ".join(map(str, mpi.launch(mpi.compile(SOURCE), "nothing", ranks=3)))]
    trace = mpi.record(["sh", "-c", " && ".join(jobs)])
    assert ranks_of_jobs(trace) == [2, 3]
