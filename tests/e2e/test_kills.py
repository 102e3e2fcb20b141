"""SIGKILL at random moments, against the program's own count of calls. RANKSCOPE_KILLS=200 makes more."""

import os
import random
import shutil
import time
from array import array
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

from harness.jobs import running, wait_until
from harness.traces import columns

Counter = namedtuple("Counter", "begun completed tenth history")


def read_counters(directory):
    words = [array("q", path.read_bytes()) for path in sorted(directory.glob("counter.*"))]
    return [Counter(*values[:3], values[3:]) for values in words if values]


def all_ranks(directory, ranks, condition):
    return sum(map(condition, read_counters(directory))) == ranks


def recorded_calls(trace):
    tables = trace.query("info")["tables"]
    assert columns(tables["summary"], "complete", "lost_events") == [(False, 0)]
    assert set(columns(tables["ranks"], "ending")) == {"killed"}
    return columns(tables["ranks"], "calls")


def kill_once(mpi, program, seed):
    generator = random.Random(seed)
    ranks = generator.choice([1, 2])
    directory = mpi.new_directory()
    with running(mpi, mpi.launch(program, "fast", ranks=ranks), directory) as (trace, _):
        wait_until(lambda: all_ranks(directory, ranks, lambda counter: counter.completed > 0))
        # A few live long enough for the recorder's timer to write to the log too.
        time.sleep(generator.uniform(0, 0.7 if seed % 10 == 0 else 0.05))
    for calls, counter in zip(recorded_calls(trace), read_counters(directory), strict=True):
        assert counter.completed <= calls <= counter.begun, f"seed {seed}"
    assert trace.query("hang")["tables"]["job"][0]["state"] != "deadlock", f"seed {seed}"
    shutil.rmtree(directory)


def test_no_completed_call_is_lost(mpi):
    program = mpi.compile("counter.c")
    kills_for_each_mpi = int(os.environ.get("RANKSCOPE_KILLS", 40)) // 2
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda seed: kill_once(mpi, program, seed), range(kills_for_each_mpi)))


def test_a_lost_ring_costs_at_most_a_second(mpi, tmp_path):
    rings = tmp_path / "rings"
    rings.mkdir()
    command = mpi.launch(mpi.compile("counter.c"), "slow")
    with running(mpi, command, tmp_path, options=["--ring-dir", rings]) as (trace, _):
        wait_until(lambda: all_ranks(tmp_path, 2, lambda counter: counter.tenth >= 18), pause=0.05)
    wait_until(lambda: not any(rings.iterdir()))
    assert len([ring.unlink() for ring in trace.path.glob("*.ring")]) == 2
    for calls, counter in zip(recorded_calls(trace), read_counters(tmp_path), strict=True):
        assert 0 < max(counter.history[: counter.tenth - 9]) <= calls <= counter.begun
