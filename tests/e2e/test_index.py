"""The index under pressure: little memory, few descriptors, a full disk, rivals and interruptions."""

import json
import os
import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from harness.generated import generated
from harness.paths import RANKSCOPE
from harness.processes import run, started
from harness.traces import rankscope


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """1.15 million calls."""
    return generated(tmp_path_factory.mktemp("large") / "run.trace", "halo2d", 16, 8000)


@pytest.fixture
def trace(large, tmp_path):
    return large.copy(tmp_path / "run.trace")


def tables(output):
    return json.loads(output)["tables"]


def strangers(trace):
    return [path.name for path in trace.path.iterdir() if path.suffix not in (".log", ".json")]


@pytest.mark.parametrize("shape", ["ping-pong", "ring", "halo3d", "collectives", "master-worker"])
def test_it_takes_at_most_24_bytes_a_call(tmp_path, shape):
    trace = generated(tmp_path / "run.trace", shape, 8, 5000)
    assert trace.summary()["calls"] * 24 >= (trace.path / "index").stat().st_size


@pytest.mark.parametrize("command", ["report", "waits", "profile", "patterns"])
def test_past_the_budget_of_memory_the_answer_is_the_same(large, trace, tmp_path, command):
    spilled = rankscope(command, trace.path, "--format", "json", env={"RANKSCOPE_MEMORY": "0"})
    assert spilled.stdout.replace(str(trace.path), str(large.path)) == large.text(command, "--format", "json")


def test_more_ranks_than_descriptors(tmp_path):
    trace = generated(tmp_path / "run.trace", "ring", 256, 3)
    result = run(["prlimit", "--nofile=32", RANKSCOPE, "messages", trace.path, "--format", "json"])
    assert len(tables(result.stdout)["pairs"]) == 256


def test_commands_that_index_at_once(large, trace):
    with ExitStack() as stack:
        rivals = [
            stack.enter_context(started([RANKSCOPE, "waits", trace.path, "--format", "json"]))
            for _ in range(4)
        ]
        answers = [tables(rival.communicate()[0]) for rival in rivals]
    assert answers == [large.query("waits")["tables"]] * 4
    assert strangers(trace) == ["index"]
    assert trace.query("waits")["tables"] == answers[0]


def is_writing(process, folder):
    with suppress(OSError):
        files = [link.readlink() for link in Path(f"/proc/{process.pid}/fd").iterdir()]
        return any(file.parent == folder and file.name.startswith(("#", "index.")) for file in files)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_while_it_is_written(large, trace, number):
    with started([RANKSCOPE, "info", trace.path]) as process:
        while process.poll() is None and not is_writing(process, trace.path):
            time.sleep(0.001)
        process.send_signal(number)
        process.communicate()
    assert trace.query("waits")["tables"] == large.query("waits")["tables"]


def test_a_full_disk(large, tmp_path):
    logs = sum(path.stat().st_size for path in large.path.glob("*.log"))
    mount = f"mount -t tmpfs -o size={logs + 2**20} tmpfs {tmp_path}"
    if run(["unshare", "--mount", "sh", "-c", mount], status=None).returncode != 0:
        pytest.skip("cannot mount a small disk")
    script = f"""{mount} && cd {tmp_path} && mkdir run && cp {large.path}/*.log {large.path}/*.json run &&
        "$@" && find . -type f ! -name '*.log' ! -name '*.json' >&2"""
    everything_there = {"XDG_CACHE_HOME": str(tmp_path), "TMPDIR": str(tmp_path), "RANKSCOPE_MEMORY": "0"}
    command = [RANKSCOPE, "waits", "run", "--format", "json"]
    result = run(["unshare", "--mount", "sh", "-c", script, "sh", *command], env=everything_there)
    assert (tables(result.stdout), result.stderr) == (large.query("waits")["tables"], "")


@pytest.mark.parametrize(
    "memory, warned",
    [
        ("0", "TMPDIR"),
        ("1mb", "TMPDIR"),
        ("1G", ""),
        ("1.5G", "RANKSCOPE_MEMORY"),
        ("-5", "RANKSCOPE_MEMORY"),
    ],
)
def test_settings_that_cannot_be_used_are_named(large, tmp_path, memory, warned):
    """TMPDIR is missing, which shows only if the budget is small enough to need it."""
    settings = {"RANKSCOPE_MEMORY": memory, "TMPDIR": str(tmp_path / "missing")}
    result = rankscope("causes", large.path, "--format", "json", env=settings)
    assert tables(result.stdout) == large.query("causes")["tables"]
    assert [line.split()[1] for line in result.stderr.splitlines()] == warned.split()


def test_what_a_killed_command_left_is_removed_a_day_later(trace):
    trace.summary()
    old, fresh, foreign = (trace.path / name for name in ("exchange.1.part", "index.2.part", "notes.part"))
    for path in (old, fresh, foreign):
        path.touch()
    for path in (old, foreign):
        os.utime(path, (0, time.time() - 25 * 3600))
    trace.summary()
    assert sorted(strangers(trace)) == ["index", fresh.name, foreign.name]
