"""The record command: where it stands, what it says, and what it leaves behind."""

import json
import os

import pytest
from harness.hosts import two_hosts
from harness.installations import copy_of_build
from harness.jobs import is_gone, running, wait_until
from harness.mpis import sorted_lines
from harness.processes import descendants, kill_all, kill_tree, run, started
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
    assert (manifest["format"], manifest["version"]) == ("rankscope", 2)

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


def test_naming_an_mpi_changes_nothing(openmpi):
    openmpi.record(openmpi.launch(openmpi.compile("ring.c")), options=["--mpi", "mpich"]).assert_whole(
        ranks=2
    )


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
    for name in "old-2.trace", "old-3.trace":
        result = openmpi.run(recording(openmpi, place, trace.path, program, ranks=4))
        assert result.stderr.count(f"--force replaces, so this run goes to {tmp_path / name}") == 1
        Trace(tmp_path / name).assert_whole(ranks=4)
    assert contents(trace.path) == before

    openmpi.run(recording(openmpi, place, trace.path, program, ["--force"], ranks=3))
    trace.assert_whole(ranks=3)
    assert trace.pairs() == {}


def test_force_never_deletes_other_files(openmpi, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("keep me")
    openmpi.run(record_command(tmp_path, openmpi.launch(openmpi.compile("ring.c")), ["--force"]))
    assert notes.read_text() == "keep me"
    Trace(tmp_path / "rankscope.trace").assert_whole(ranks=2)


@pytest.mark.parametrize("stage", ["before MPI_Init", "in MPI", "in MPI, with record killed"])
def test_force_leaves_a_run_that_is_going_on(openmpi, tmp_path, stage):
    hang = openmpi.launch(openmpi.compile("process.c"), "hang")
    command = ["sh", "-c", "echo hanging; exec sleep 600"] if stage == "before MPI_Init" else hang
    with running(openmpi, command, tmp_path) as (trace, process):
        assert process.stdout.readline() == "hanging\n"
        names, family = set(trace.path.iterdir()), descendants(process.pid)
        try:
            if "killed" in stage:
                process.kill()
                process.wait()
            again = record_command(trace.path, openmpi.launch(openmpi.compile("ring.c")), ["--force"])
            assert "may still be going on" in openmpi.run(again).stderr
            assert set(trace.path.iterdir()) == names
        finally:
            kill_all(family)
    Trace(tmp_path / "run-2.trace").assert_whole(ranks=2)

    wait_until(lambda: all(map(is_gone, family)))
    openmpi.run(again)
    trace.assert_whole(ranks=2)


def test_a_trace_that_cannot_be_made_does_not_stop_the_job(mpi, tmp_path):
    (tmp_path / "file").touch()
    result = mpi.run(
        recording(mpi, "inside", tmp_path / "file/run.trace", [mpi.compile("ring.c"), 3]), status=3
    )
    assert result.stderr.count("runs unrecorded") == 1 and str(tmp_path / "file") in result.stderr


@pytest.mark.parametrize("kept_bytes", [None, 20_000])
def test_a_missing_or_damaged_recorder_does_not_stop_the_job(openmpi, tmp_path, kept_bytes):
    installation = copy_of_build(tmp_path / "prefix")
    recorder = installation.parts / "librankscope-recorder.so"
    recorder.unlink() if kept_bytes is None else os.truncate(recorder, kept_bytes)
    trace, result = installation.record(openmpi, openmpi.compile("ring.c"))
    assert sorted_lines(result) == sorted_lines(openmpi.run(openmpi.launch(openmpi.compile("ring.c"))))
    assert "runs unrecorded" in result.stderr and not trace.exists()


def test_hydra_with_a_port_for_pmi(mpich, tmp_path):
    mpich.run(mpich.launch("-pmi-port", *record_command(tmp_path / "run.trace", [mpich.compile("ring.c")])))
    Trace(only(list(tmp_path.iterdir()))).assert_whole(ranks=2)


@pytest.mark.parametrize(
    "rank, job",
    [
        ("PALS_RANKID", "PALS_APID"),
        ("ALPS_APP_PE", "ALPS_APP_ID"),
        ("FLUX_TASK_RANK", "FLUX_JOB_ID"),
        ("JSM_NAMESPACE_RANK", "PMIX_NAMESPACE"),
        ("MV2_COMM_WORLD_RANK", "MPIRUN_ID"),
        ("MVP_COMM_WORLD_RANK", "MPIRUN_ID"),
    ],
)
def test_ranks_of_other_launchers_share_a_folder_with_their_own_job(tmp_path, rank, job):
    command = record_command(tmp_path / "run.trace", ["printenv", "RANKSCOPE_TRACE"])
    places = [(1, "a"), (0, "b"), (0, "a"), (1, "b")]
    folders = [run(command, env={rank: str(number), job: name}).stdout.strip() for number, name in places]
    assert folders == [str(tmp_path / name) for name in ("run.trace", "run-2.trace")] * 2


def test_jobs_of_a_flux_under_another_launcher_are_told_apart(tmp_path):
    """Its jobs inherit the variables that jsrun gave to Flux itself."""
    command = record_command(tmp_path / "run.trace", ["printenv", "RANKSCOPE_TRACE"])
    outer = {"JSM_NAMESPACE_RANK": "0", "PMIX_RANK": "0", "PMIX_NAMESPACE": "outer"}
    places = [(1, "a"), (0, "b"), (0, "a"), (1, "b")]
    ranks = [
        run(command, env=outer | {"FLUX_TASK_RANK": str(rank), "FLUX_JOB_ID": job}) for rank, job in places
    ]
    assert [rank.stdout.strip() for rank in ranks] == [
        str(tmp_path / name) for name in ("run.trace", "run-2.trace")
    ] * 2
    assert ["nothing was recorded" in rank.stderr for rank in ranks] == [False, True, True, False]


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


@pytest.mark.parametrize("way", ["file", "option", "variable", "-x", "tuning file"])
def test_open_mpi_passes_on_the_users_variables_and_ours(openmpi, tmp_path, way):
    (tmp_path / "parameters").write_text("mca_base_env_list = MINE\n")
    (tmp_path / "tuning").write_text("-x MINE\n")
    options, env = {
        "file": ([], {"OMPI_MCA_mca_base_param_files": str(tmp_path / "parameters")}),
        "option": (["--mca", "mca_base_env_list", "MINE"], {}),
        "variable": ([], {"OMPI_MCA_mca_base_env_list": "MINE"}),
        "-x": (["-x", "MINE"], {}),
        "tuning file": (["--tune", tmp_path / "tuning"], {}),
    }[way]
    trace = Trace(tmp_path / "a, b.trace")
    with two_hosts(tmp_path) as hosts:
        launch = hosts.launch(
            openmpi, *options, "sh", "-c", 'echo "$MINE"; exec "$0"', openmpi.compile("ring.c")
        )
        result = openmpi.run(
            hosts.on("alpha", record_command(trace.path, launch)), env=env | {"MINE": "mine"}
        )
    assert result.stdout.count("mine\n") == 2
    trace.assert_whole(ranks=2)


@pytest.mark.parametrize("options", [["-genvnone"], ["-envnone"], ["-genvlist", "HOME"]], ids=" ".join)
def test_hydra_that_passes_on_little(mpich, tmp_path, options):
    trace = Trace(tmp_path / "run.trace")
    with two_hosts(tmp_path) as hosts:
        launch = hosts.launch(mpich, *options, mpich.compile("ring.c"))
        mpich.run(hosts.on("alpha", record_command(trace.path, launch)))
    trace.assert_whole(ranks=2)


@pytest.mark.parametrize("prefix", ["a:b", "a b", "a: b"])
def test_a_prefix_that_the_loader_would_split(openmpi, tmp_path, prefix):
    installation = copy_of_build(tmp_path / prefix)
    trace, _ = installation.record(openmpi, openmpi.compile("ring.c"))
    Trace(trace).assert_whole(ranks=2)


def test_the_recorders_tables_grow_outside_the_programs_heap(openmpi):
    """A block that lives on at the heap's top changes how often the program faults."""
    trace = openmpi.trace("own_heap.c", "new_sites", ranks=1)
    assert trace.calls()["MPI_Barrier"] == 1001 and "0 blocks" in trace.result.stdout.splitlines()
