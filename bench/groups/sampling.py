"""What sampling adds to run time: the CPU time of one sample, times the default number in a second.

A sample costs an interrupt and the helper thread's unwinding. Both are in the CPU time that sampled.c could
not use itself, which is compared between the highest rate and none.
"""

import json
from collections.abc import Iterator

from figures import Row
from workbench import BenchError, Workbench

WORK_MS = 5000
ROUNDS = 5
HIGH_RATE = 250
DEFAULT_RATE = 100


def lost_s(bench: Workbench, work_s: float, *options: str) -> float:
    record = [str(bench.rankscope), "record", "-o", "run.trace", "--force", *options, "--"]
    program = bench.build / "bench" / "sampled"
    return float(bench.execute(*record, bench.build / "mpirun", "-n", "1", program, str(work_s)).stdout)


def recorded_samples(bench: Workbench, sampler: str, work_s: float) -> float:
    """Those of the last run, having checked that they were taken as asked."""
    info = json.loads(bench.execute(bench.rankscope, "info", "run.trace", "--format", "json").stdout)
    if not info["tables"]["run"][0].get("sampling", "").endswith(sampler):
        raise BenchError(f"the {sampler} sampler is not available here")
    command = ["profile", "run.trace", "--format", "json"]
    rows = json.loads(bench.execute(bench.rankscope, *command).stdout)["tables"]["computation"]
    samples = HIGH_RATE * float(sum(row["seconds"] for row in rows))
    if samples < HIGH_RATE * work_s / 4:
        raise BenchError(f"{sampler} took only {samples:.0f} samples in {work_s} s")
    return samples


def measure(bench: Workbench) -> Iterator[Row]:
    work_s = bench.scaled(WORK_MS) / 1000
    for sampler in ("perf", "timer"):
        lost: dict[int, list[float]] = {0: [], HIGH_RATE: []}
        counts = []
        for order in bench.rounds(list(lost), ROUNDS):
            for rate in order:
                lost[rate].append(lost_s(bench, work_s, "--sampler", sampler, "--sample-rate", str(rate)))
                if rate:
                    counts.append(recorded_samples(bench, sampler, work_s))
        each_s = [(high - none) / count for high, none, count in zip(lost[HIGH_RATE], lost[0], counts)]
        added = [100 * DEFAULT_RATE * seconds for seconds in each_s]
        anyway = [100 * seconds / work_s for seconds in lost[0]]
        yield Row(f"run time added by sampling, {sampler}", "%", added, "lost unsampled", anyway, at_most=1)
