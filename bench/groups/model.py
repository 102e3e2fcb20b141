"""`model` on a CSV of state changes that has no index: its growth in CPU time, and its memory."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import BenchError, Workbench

TRANSITIONS = 10_000_000
ENTITIES = 8
STATES = 12
ROUNDS = 3


def drawn(bench: Workbench, transitions: int) -> Path:
    """Each state has three successors. The entities take turns, so rows are in order of time."""
    path = bench.scratch / f"states-{transitions}.csv"
    rng = random.Random(1)
    states, time = [0] * ENTITIES, 0.0
    with path.open("w") as out:
        out.write("time,entity,state\n")
        for row in range(transitions + ENTITIES):
            entity = row % ENTITIES
            states[entity] = (states[entity] + 1 + int(3 * rng.random())) % STATES
            time += 1e-5 + 1e-3 * rng.random()
            out.write(f"{time:.6f},{entity},s{states[entity]}\n")
    return path


def fit(bench: Workbench, path: Path, transitions: int) -> tuple[float, float]:
    """CPU seconds and peak gigabytes."""
    usage = bench.scratch / "usage"
    path.touch()  # Any index is now stale.
    timed = ("/usr/bin/time", "-f", "%U %S %M", "-o", str(usage))
    report = json.loads(bench.execute(*timed, bench.rankscope, "model", path, "--format", "json").stdout)
    counted = sum(row["count"] for row in report["tables"]["transitions"])
    if counted != transitions:
        raise BenchError(f"the model holds {counted} transitions, but {path.name} has {transitions}")
    user, system, kilobytes = map(float, usage.read_text().split())
    return user + system, kilobytes * 1024 / 1e9


def measure(bench: Workbench) -> Iterator[Row]:
    most = bench.scaled(TRANSITIONS)
    paths = {size: drawn(bench, size) for size in (most, most // 10)}
    seconds: dict[int, list[float]] = {size: [] for size in paths}
    peaks: dict[int, list[float]] = {size: [] for size in paths}
    for order in bench.rounds(list(paths), ROUNDS):
        for size in order:
            cpu, peak = fit(bench, paths[size], size)
            seconds[size].append(cpu)
            peaks[size].append(peak)
    name, tenth = f"model, {most / 1e6:g}M transitions", "1/10 of the size"
    # Half as much again as linear growth allows for caches.
    yield Row(f"{name}, CPU time", "s", seconds[most], tenth, seconds[most // 10], ratio_at_most=15)
    yield Row("  its peak memory", "GB", peaks[most], tenth, peaks[most // 10], at_most=1)
