"""What timing a mesh element costs, alone and in a batch of 64, against two reads of the clock."""

import json
from collections.abc import Iterator

from figures import Row
from workbench import Workbench

STEPS = 100
ROUNDS = 5


def measure(bench: Workbench) -> Iterator[Row]:
    record = [str(bench.rankscope), "record", "-o", "run.trace", "--force", "--"]
    program = [bench.build / "mpirun", "-n", "1", bench.build / "bench" / "mesh_timing"]
    command = [*record, *map(str, program), str(max(1, bench.scaled(STEPS)))]
    runs = [json.loads(bench.execute(*command).stdout) for _ in bench.rounds([command], ROUNDS)]
    clocks = [run["clocks"] for run in runs]
    beyond = [run["each"] - run["clocks"] for run in runs]
    batched = [run["batched"] for run in runs]
    yield Row("timing an element, beyond two clock reads", "ns", beyond, "two reads", clocks, at_most=20)
    yield Row("timing an element in a batch", "ns", batched, "two reads", clocks, at_most=5)
