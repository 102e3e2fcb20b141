"""The record command: where it stands, what it says, and what it leaves behind."""

import json

import pytest
from harness.hosts import two_hosts
from harness.mpis import sorted_lines
from harness.processes import kill_tree, started
from harness.traces import Trace, columns, only, rankscope, record_command


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def recording(mpi, place, path, program, options=(), ranks=2):
    """The command that records a program, with record "around" or "inside" the launcher."""
    if place == "inside":
        return mpi.launch(*record_command(path, program, options), ranks=ranks)
    return record_command(path, mpi.launch(*program, ranks=ranks), options)


def test_a_finished_run_leaves_a_tidy_trace_and_says_so(mpi):
    trace = mpi.record(mpi.launch(mpi.compile("ring.c")))
    suffixes = sorted(path.suffix for path in trace.path.iterdir() if path.name != "index")
    assert suffixes == [".json", ".json", ".log", ".log"]
    manifest = json.loads((trace.path / "trace.json").read_text())
    assert (manifest["format"], manifest["version"]) == ("rankscope", 1)

    summary = [line for line in trace.result.stderr.splitlines() if line.startswith("rankscope:")]
    assert any("2 ranks" in line for line in summary)
    assert any(trace.path.name in line for line in summary)


def test_inside_the_launcher(mpi, tmp_path):
    trace = Trace(tmp_path / "inside.trace", "ring.c")
    mpi.run(recording(mpi, "inside", trace.path, [mpi.compile("ring.c")]))
    trace.assert_whole(ranks=2)
    assert only(trace.events(function="MPI_Recv"))["site"] == trace.site("recv")


def test_a_relative_folder_holds_when_ranks_run_elsewhere(mpi, tmp_path):
    command = mpi.launch("-wdir", mpi.new_directory(), mpi.compile("ring.c"))
    mpi.run(record_command("relative.trace", command), cwd=tmp_path)
    Trace(tmp_path / "relative.trace").assert_whole(ranks=2)


def test_the_mpi_can_be_named(mpi):
    mpi.record(mpi.launch(mpi.compile("ring.c")), options=["--mpi", mpi.name]).assert_whole(ranks=2)


def test_an_unknown_mpi_is_refused(tmp_path):
    result = rankscope("record", "-o", tmp_path / "run.trace", "--mpi", "lam", "--", "true", status=2)
    assert "openmpi" in result.stderr and "mpich" in result.stderr


@pytest.mark.parametrize("place", ["around", "inside"])
def test_exit_status_is_the_programs(mpi, tmp_path, place):
    command = recording(mpi, place, tmp_path / "run.trace", [mpi.compile("ring.c"), 3])
    assert mpi.run(command, status=None).returncode == 3


def test_a_missing_program_is_named(tmp_path):
    result = rankscope("record", "-o", tmp_path / "run.trace", "--", tmp_path / "absent", status=None)
    assert result.returncode in (2, 127)
    assert str(tmp_path / "absent") in result.stderr


@pytest.mark.parametrize("place", ["around", "inside"])
def test_a_trace_is_overwritten_only_when_asked(openmpi, ring, tmp_path, place):
    trace = ring.copy(tmp_path / "old.trace")
    program = [openmpi.compile("process.c"), "callback"]
    before = contents(trace.path)
    refusal = openmpi.run(recording(openmpi, place, trace.path, program), status=2)
    assert str(trace.path) in refusal.stderr and "--force" in refusal.stderr
    assert refusal.stdout == "" and contents(trace.path) == before

    openmpi.run(recording(openmpi, place, trace.path, program, ["--force"], ranks=3))
    trace.assert_whole(ranks=3)
    assert trace.pairs() == {}


def test_force_never_deletes_other_files(openmpi, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("keep me")
    openmpi.run(record_command(tmp_path, openmpi.launch(openmpi.compile("ring.c")), ["--force"]), status=None)
    assert notes.read_text() == "keep me"


def test_the_trace_survives_sigkill_of_every_process(mpi, tmp_path):
    trace = Trace(tmp_path / "killed.trace", "process.c")
    command = record_command(trace.path, mpi.launch(mpi.compile("process.c"), "hang"))
    litter = dict.fromkeys(["TMPDIR", "OMPI_MCA_btl_vader_backing_directory"], str(tmp_path))
    with started(command, env=mpi.environment | litter) as process:
        assert process.stdout.readline() == "hanging\n"
        kill_tree(process)

    summary = trace.summary()
    assert (summary["ranks"], summary["complete"], summary["lost_events"]) == (2, False, 0)
    assert len(trace.messages(tag=0)) == 20
    assert columns(trace.events(rank=0), "site")[1:] == [trace.site("exchange")] * 10 + [trace.site("hang")]
    assert trace.events(rank=1)[-1]["function"] == "MPI_Recv"


def test_ranks_on_another_host(mpi, tmp_path):
    with two_hosts(tmp_path) as hosts:
        trace = Trace(tmp_path / "hosts.trace", "ring.c")
        launch = hosts.launch(mpi, mpi.compile("ring.c"))
        plain = mpi.run(hosts.on("alpha", launch))
        recorded = mpi.run(hosts.on("alpha", record_command(trace.path, launch)))

    assert sorted_lines(recorded) == sorted_lines(plain)
    trace.assert_whole(ranks=2)
    assert columns(trace.table("info", "ranks"), "rank", "host") == [(0, "alpha"), (1, "beta")]
    assert only(trace.messages(tag=7))["receive_site"] == trace.site("recv")
