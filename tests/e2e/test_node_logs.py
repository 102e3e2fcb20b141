"""On a network file system the ranks of a node share one log, and a kill or a full disk spoils none of it."""

import contextlib
import struct

import pytest
from harness.hosts import two_hosts
from harness.jobs import scratch_in, wait_until
from harness.processes import run
from harness.traces import Trace, columns, only, rankscope, record_command
from test_rings import SOURCE, assert_has_every_call


@contextlib.contextmanager
def on_network(folder):
    """Gives a trace's place on a mount of the folder "server", and what runs a command there."""
    (folder / "server").mkdir(exist_ok=True)
    with two_hosts(folder) as hosts, hosts.sharing(folder / "server") as network:
        yield network / "run.trace", lambda command: hosts.on("alpha", command)


def record(mpi, folder, case, source=SOURCE, options=(), inside=False, ranks=2):
    with on_network(folder) as (path, on_host):
        program = [mpi.compile(source), case]
        if inside:
            command = mpi.launch(*record_command(path, program, options), ranks=ranks)
        else:
            command = record_command(path, mpi.launch(*program, ranks=ranks), options)
        result = mpi.run(on_host(command), status=None, env=scratch_in(folder))
        wait_until(lambda: ".ring" not in run(on_host(["ls", "/dev/shm"])).stdout)
    return Trace(folder / "server/run.trace", source, result)


def the_log(trace):
    return only(list(trace.path.glob("*.log")))


@pytest.mark.parametrize("case", ["many_calls", "reuses_descriptors", "closes_descriptors"])
def test_ranks_write_one_log_at_once(openmpi, tmp_path, case):
    trace = record(openmpi, tmp_path, case)
    assert trace.result.returncode == 0 and the_log(trace).name.startswith("alpha-node-")
    trace.assert_whole(2)
    assert trace.calls() == openmpi.record(openmpi.launch(openmpi.compile(SOURCE), case)).calls()


@pytest.mark.parametrize("inside", [False, True], ids=["around the launcher", "inside it"])
def test_the_rank_that_was_killed_is_named(mpi, tmp_path, inside):
    trace = record(mpi, tmp_path, "is_killed", inside=inside)
    assert the_log(trace).exists()
    assert_has_every_call(trace)
    assert columns(trace.query("hang")["findings"], "kind", "ranks") == [("rank_died", [1])]


def test_a_deadlock_is_found_and_ended(openmpi, tmp_path):
    trace = record(openmpi, tmp_path, "wrong_tag", "stuck.c", ["--hang-timeout", "1s", "--kill-on-hang"])
    assert trace.result.returncode == 124 and "for tag 7 from rank 1" in " ".join(trace.result.stderr.split())


def test_a_write_that_a_kill_cut_short_costs_nothing(openmpi, tmp_path):
    """The killed rank's ring holds what the write would have. Part of a chunk is put before another's."""
    trace = record(openmpi, tmp_path, "is_killed")
    whole = the_log(trace).read_bytes()
    last = whole.rindex(b"CHNK")
    size = 48 + struct.unpack_from("<I", whole, last + 4)[0]
    for kept in (1, 4, 47, 48, size - 1):
        the_log(trace).write_bytes(whole[:last] + whole[last : last + kept] + whole[last:])
        assert_has_every_call(trace)
        assert ".log" not in rankscope("info", trace.path).stderr


def test_a_full_disk_leaves_the_job_running_and_the_lost_calls_counted(openmpi, tmp_path):
    (tmp_path / "server").mkdir()
    with on_network(tmp_path) as (_, on_host):
        script = f"""cd {tmp_path} && mkdir small mount &&
            mount -t tmpfs -o size=600k tmpfs small && bindfs small mount &&
            "$@"; status=$?; umount mount; cp -r small/run.trace {tmp_path}; exit $status"""
        command = record_command(
            tmp_path / "mount/run.trace", openmpi.launch(openmpi.compile(SOURCE), "many_calls")
        )
        openmpi.run(on_host(["sh", "-c", script, "sh", *command]))
    trace = Trace(tmp_path / "run.trace")
    summary = trace.summary()
    assert "-node-" in the_log(trace).name and summary["lost_events"] > 0
    assert summary["calls"] + summary["lost_events"] == openmpi.trace(SOURCE, "many_calls").summary()["calls"]
