"""The last calls of a job that is cut short reach the trace from every host, or else are reported as lost."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest
from harness.hosts import two_hosts
from harness.jobs import is_gone, running, scratch_in, wait_until
from harness.processes import descendants, kill_all, run, started
from harness.traces import Trace, columns, only, rankscope, record_command

SOURCE = "endings.c"
SLOT_BYTES = 256 * 1024


def assert_has_every_call(trace):
    """Rank 0 is in the call that follows ten exchanges, and rank 1 has had its message."""
    assert trace.pairs() == {(0, 1): (11, 44), (1, 0): (10, 40)}
    assert only(trace.table("hang", "blocked", rank=0))["site"] == trace.site("trapped")
    assert trace.table("info", "unseen") == []


@pytest.mark.parametrize(
    "case, kind", [("aborts", "aborted"), ("segfaults", "rank_died"), ("is_killed", None)]
)
def test_a_rank_ends_on_another_host_with_the_trace_on_a_network(mpi, tmp_path, case, kind):
    (tmp_path / "server").mkdir()
    with two_hosts(tmp_path) as hosts, hosts.sharing(tmp_path / "server") as network:
        command = record_command(network / "run.trace", hosts.launch(mpi, mpi.compile(SOURCE), case))
        mpi.run(hosts.on("alpha", command), status=None, env=scratch_in(tmp_path))
        for name in hosts.pids:
            wait_until(lambda: ".ring" not in run(hosts.on(name, ["ls", "/dev/shm"])).stdout)
    trace = Trace(tmp_path / "server/run.trace", SOURCE)
    assert_has_every_call(trace)
    assert kind is None or columns(trace.query("hang")["findings"], "kind", "ranks") == [(kind, [1])]


def test_a_log_on_a_network_is_synced_while_the_job_runs(openmpi, tmp_path):
    (tmp_path / "server").mkdir()
    calls = tmp_path / "calls"
    launch = openmpi.launch(openmpi.compile(SOURCE), "sleeps")
    watch = ["strace", "-f", "--seccomp-bpf", "-y", "-e", "trace=fdatasync", "-o", calls]
    with two_hosts(tmp_path) as hosts, hosts.sharing(tmp_path / "server") as network:
        command = hosts.on("alpha", [*watch, *record_command(network / "run.trace", launch)])
        with started(command, env=openmpi.environment | scratch_in(tmp_path)):
            wait_until(lambda: calls.exists() and calls.read_text().count(".log>") >= 6)


def keepers_in(folder):
    found = []
    for words in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if re.search(b"/ring-keeper\0" + re.escape(bytes(folder)) + b"/\0", words.read_bytes()):
                found.append(int(words.parent.name))
    return found


@contextlib.contextmanager
def without_keepers(mpi, directory):
    """A sleeping job's trace, processes and folder of rings. A batch system kills the keepers too."""
    rings = directory / "rings"
    rings.mkdir()
    command = mpi.launch(mpi.compile(SOURCE), "sleeps")
    with running(mpi, command, directory, SOURCE, ["--ring-dir", rings]) as (trace, process):
        assert process.stdout.readline()
        keepers = keepers_in(rings)
        assert len(keepers) == 2
        kill_all(keepers)
        yield trace, descendants(process.pid), rings


def test_sigterm_needs_no_keeper(mpi, tmp_path):
    with without_keepers(mpi, tmp_path) as (trace, family, rings):
        ranks = [pid for pid in family if Path(f"/proc/{pid}/comm").read_text() == "endings\n"]
        for pid in family:  # The launcher would kill one rank as soon as the other has gone.
            os.kill(pid, signal.SIGSTOP if pid not in ranks else 0)
        for pid in ranks:
            os.kill(pid, signal.SIGTERM)
        wait_until(lambda: all(map(is_gone, ranks)))
    assert list(rings.iterdir()) == list(trace.path.glob("*.ring")) == []
    assert_has_every_call(trace)
    assert only(trace.table("hang", "job"))["stopped_by"] == "SIGTERM"


def test_the_next_recording_on_a_node_brings_home_what_was_left(openmpi, tmp_path):
    with without_keepers(openmpi, tmp_path) as (trace, _, rings):
        pass
    assert len(list(rings.iterdir())) == 2
    (rings / "other.ring").write_bytes(bytes(2 * SLOT_BYTES))
    openmpi.record(openmpi.launch(openmpi.compile("ring.c")), options=["--ring-dir", rings])
    wait_until(lambda: list(rings.iterdir()) == [rings / "other.ring"])
    assert_has_every_call(trace)


@pytest.fixture(scope="module")
def killed(installed_mpi, tmp_path_factory):
    mpi = installed_mpi("openmpi")
    command = mpi.launch(mpi.compile(SOURCE), "sleeps")
    with running(mpi, command, tmp_path_factory.mktemp("killed"), SOURCE) as (trace, process):
        pid = process.stdout.readline().strip()
    assert_has_every_call(trace)
    moved = trace.path.rename(trace.path.with_name("moved.trace"))  # so that a copy cannot use its rings
    return Trace(moved, SOURCE), pid


def overwrite_second_slot(ring):
    with ring.open("r+b") as file:
        file.seek(SLOT_BYTES)
        file.write(b"damage")


def assert_loss_is_reported(trace, ranks):
    assert columns(trace.table("info", "unseen"), "kind", "ranks") == [("last_calls", ranks)]
    assert "last half second" in rankscope("hang", trace.path).stderr
    assert only(trace.table("hang", "job"))["state"] != "progressing"


@pytest.mark.parametrize(
    "harm",
    [
        Path.unlink,
        lambda ring: os.truncate(ring, SLOT_BYTES),
        lambda ring: os.truncate(ring, ring.stat().st_size - 1),
        overwrite_second_slot,
    ],
    ids=["missing", "cut between slots", "cut within a slot", "damaged"],
)
def test_a_ring_that_is_not_whole_is_reported(killed, tmp_path, harm):
    trace, pid_of_rank_1 = killed[0].copy(tmp_path / "run.trace"), killed[1]
    harm(only(list(trace.path.glob(f"*-{pid_of_rank_1}-*.ring"))))
    assert_loss_is_reported(trace, [1])


def test_a_ring_that_had_no_room_is_reported(openmpi, tmp_path):
    rings = tmp_path / "rings"
    rings.mkdir()
    small = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        f'mount -t tmpfs -o size=300k tmpfs {rings} && exec "$@"',
        "sh",
    ]
    if run([*small, "true"], status=None).returncode != 0:
        pytest.skip("cannot mount a file system")
    command = openmpi.launch(*small, openmpi.compile(SOURCE), "sleeps")
    with running(openmpi, command, tmp_path, SOURCE, ["--ring-dir", rings]) as (trace, process):
        assert process.stdout.readline()
    wait_until(lambda: len(list(trace.path.glob("*.ring"))) == 2)
    assert_loss_is_reported(trace, [0, 1])
