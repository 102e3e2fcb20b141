"""What timing a mesh element costs, alone and in a batch of 64, and what the timer of a short one reads."""

import json
import statistics
from collections.abc import Iterator

from figures import Row
from workbench import Workbench

STEPS = 100
ROUNDS = 5


def measure(bench: Workbench) -> Iterator[Row]:
    record = [str(bench.rankscope), "record", "-o", "run.trace", "--force", "--"]
    program = [bench.build / "mpirun", "-n", "1", bench.build / "bench" / "mesh_timing"]
    steps = max(1, bench.scaled(STEPS))
    command = [*record, *map(str, program), str(steps)]
    runs, read = [], []
    for _ in bench.rounds([command], ROUNDS):
        runs.append(json.loads(bench.execute(*command).stdout))
        report = json.loads(bench.execute(bench.rankscope, "mesh", "run.trace", "--format", "json").stdout)
        last = report["tables"]["steps"][-steps:]
        read.append(statistics.mean(1e9 * step["cost_s"] / step["elements"] for step in last))
    clocks = [run["clocks"] for run in runs]
    beyond = [run["each"] - run["clocks"] for run in runs]
    batched = [run["batched"] for run in runs]
    yield Row("timing an element, beyond two clock reads", "ns", beyond, "two reads", clocks, at_most=20)
    yield Row("timing an element in a batch", "ns", batched, "two reads", clocks, at_most=5)
    untimed = [run["untimed"] for run in runs]
    yield Row("what the timer of a short element reads", "ns", read, "the loop without timers", untimed)
    errors = [100 * abs(ours / theirs - 1) for ours, theirs in zip(read, untimed)]
    yield Row("  error", "%", errors, "none", [0], at_most=10)
