"""rankscope-mpi gives what one process gives, from logs and from its own index."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness.generated import generated
from harness.jobs import is_gone, scratch_in, wait_until
from harness.paths import BUILD, REPOSITORY
from harness.processes import descendants, kill_all, started
from harness.traces import Trace, rankscope

FIXTURES = REPOSITORY / "tests" / "fixtures"
DIAGNOSES = (["report", "--gains"], ["causes"])


# Under AddressSanitizer, the MPIs' own leaks would fail every process.
@pytest.fixture(autouse=True)
def no_check_of_leaks(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


def in_processes(mpi, size, *words, **options):
    return mpi.run(mpi.launch(BUILD / "bin" / "rankscope-mpi", *words, ranks=size), **options)


def assert_same(mpi, size, path, *commands):
    """The processes index afresh for the first command."""
    index = path / "index"
    expected = [rankscope(command, path, *options, "--format", "json") for command, *options in commands]
    if index.is_file():
        index.unlink()
    for (command, *options), alone in zip(commands, expected):
        shared = in_processes(mpi, size, command, path, *options, "--format", "json")
        assert (shared.stdout, shared.stderr) == (alone.stdout, alone.stderr), command


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    """Large enough that the processes hand over their ranks through files."""
    return generated(tmp_path_factory.mktemp("processes") / "halo.trace", "halo2d", 12, 3000)


@pytest.mark.parametrize("size", [1, 2, 3, 8])
def test_analyses_by_rank(openmpi, halo, size):
    assert_same(openmpi, size, halo.path, ["profile"], ["messages"], ["waits"], ["efficiency"], *DIAGNOSES)
    assert not list(halo.path.glob("*.part"))


@pytest.mark.parametrize("size", [1, 2, 3, 8])
def test_sweeps_by_case(openmpi, tmp_path, size):
    trace = generated(tmp_path / "run.trace", "collectives", 5, 50)
    assert_same(
        openmpi,
        size,
        trace.path,
        ["replay", "--machine", "infiniband", "--sweep", "latency=1us..1ms:5", "--max-error", "inf%"],
    )
    mesh = Trace(FIXTURES / "v1" / "mesh").copy(tmp_path / "mesh").path
    # The partitioners' own time is measured anew in each run.
    words = ["balance", mesh, "--parts", "2,3", "--partition-time", "1ms", "--format", "json"]
    shared, alone = (
        json.loads(run.stdout) for run in (in_processes(openmpi, size, *words), rankscope(*words))
    )
    for row in shared["tables"]["methods"] + alone["tables"]["methods"]:
        del row["partitioner_cpu_s"]
    assert shared == alone


def test_its_index_serves_every_other_command(openmpi, halo):
    expected = halo.query("report")
    index = halo.path / "index"
    index.unlink()
    in_processes(openmpi, 3, "info", halo.path)
    written = index.stat()
    assert halo.query("report") == expected
    assert (index.stat().st_ino, index.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)


def test_filters(openmpi, halo):
    filters = ["--ranks", "1,7-9", "--phase", "iteration:5-900", "--from", "10ms"]
    assert_same(
        openmpi, 3, halo.path, *([name, *filters] for name in ("waits", "efficiency", "report", "causes"))
    )


@pytest.mark.parametrize(
    "shape, options", [("collectives", []), ("master-worker", []), ("ring", ["--deadlock"])]
)
def test_diagnoses_of_other_shapes(openmpi, tmp_path, shape, options):
    trace = generated(tmp_path / "run.trace", shape, 5, 300, *options)
    assert_same(openmpi, 3, trace.path, ["efficiency"], *DIAGNOSES)


def test_sends_that_rely_on_buffering(openmpi):
    trace = openmpi.trace("stuck.c", "small_sends_first")
    answer = json.loads(in_processes(openmpi, 3, "report", trace.path, "--format", "json").stdout)
    assert [row["ranks"] for row in answer["findings"] if row["kind"] == "relies_on_buffering"] == [[0, 1]]


@pytest.mark.parametrize("size", [1, 2])
def test_ctrl_c_is_no_success(mpi, halo, size):
    command = mpi.launch(BUILD / "bin" / "rankscope-mpi", "events", halo.path, "--format", "csv", ranks=size)
    with subprocess.Popen(
        list(map(str, command)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.read(1)
        os.killpg(process.pid, signal.SIGINT)
        output, _ = process.communicate(timeout=60)
    # A launcher that buffers the output may let the command finish first.
    assert process.returncode != 0 or output.count(b"\n") > halo.summary()["calls"]


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


@pytest.mark.parametrize("victim", ["courier", "member", "launcher"])
def test_a_kill_leaves_no_process_behind(mpi, halo, tmp_path, victim):
    """The first member is held up by its output, and the other waits for it in MPI."""
    command = mpi.launch(BUILD / "bin" / "rankscope-mpi", "events", halo.path, "--format", "csv")
    with started(command, env=mpi.environment | scratch_in(tmp_path)) as process:
        assert process.stdout.read(1)
        family = descendants(process.pid)
        try:
            courier = max(pid for pid in family if Path(f"/proc/{pid}/comm").read_text() == "courier\n")
            member = parent_of(courier)
            os.kill(
                {"courier": courier, "member": member, "launcher": parent_of(member)}[victim], signal.SIGKILL
            )
            output, errors = process.communicate(timeout=60)
            wait_until(lambda: all(map(is_gone, family)))
        finally:
            kill_all([pid for pid in family if not is_gone(pid)])
    assert "terminate called" not in errors
    # A launcher that buffers the output may let the command finish first.
    assert process.returncode != 0 or output.count("\n") > halo.summary()["calls"]


def test_clocks_that_disagree(openmpi, tmp_path):
    shim = openmpi.compile("skewed_clock.c", "-shared", "-fPIC", "-Wl,--as-needed")
    program = [openmpi.compile("clocks.c"), "ping_pong"]
    skewed = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{shim}" exec "$@"', "sh", *program]
    command = openmpi.launch(*program, ":", "-n", 1, *skewed, ranks=1)
    trace = openmpi.record(command, options=["--clock", "monotonic"], status=None, env=scratch_in(tmp_path))
    assert_same(openmpi, 3, trace.path, ["messages", "--each"], ["info"])


@pytest.mark.parametrize(
    "fixture", sorted(path.parent for path in FIXTURES.glob("v1/*/trace.json")), ids=lambda path: path.name
)
def test_each_kind_of_stream(openmpi, tmp_path, fixture):
    path = Trace(fixture).copy(tmp_path / "run.trace").path
    assert_same(openmpi, 2, path, ["events", "--io"], ["profile"], DIAGNOSES[0])


def test_another_tools_trace(openmpi):
    assert_same(openmpi, 2, FIXTURES / "paraver" / "small.prv", ["waits"], ["report"])


@pytest.mark.parametrize("words, cause", [(["--ranks", "99"], "--ranks"), (["--table", "none"], "none")])
def test_an_error_is_told_once(openmpi, halo, words, cause):
    result = in_processes(openmpi, 3, "waits", halo.path, *words, status=2)
    errors = [line for line in result.stderr.splitlines() if line.startswith("error:")]
    assert len(errors) == 1 and cause in errors[0]


def test_an_error_in_one_process_ends_all(openmpi, halo, tmp_path):
    trace = halo.copy(tmp_path / "run.trace")
    last = max(trace.path.glob("*.log"))
    last.unlink()
    last.mkdir()
    assert f"error: {last}" in in_processes(openmpi, 3, "waits", trace.path, status=2).stderr


def test_with_no_folder_to_share_it_uses_messages(openmpi, halo, tmp_path):
    trace = halo.copy(tmp_path / "run.trace")
    words = ["waits", trace.path, "--format", "json"]
    command = openmpi.launch("prlimit", "--fsize=1000000", BUILD / "bin" / "rankscope-mpi", *words, ranks=3)
    # Shared memory would need larger files too.
    loopback = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    result = openmpi.run(command, env=loopback)
    assert json.loads(result.stdout)["tables"] == halo.query("waits")["tables"]
    assert not (trace.path / "index").exists() and not list(trace.path.glob("*.part"))
