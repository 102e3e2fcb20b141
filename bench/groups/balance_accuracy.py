"""Predictions from one unbalanced recording of the p4est example, against real runs of other settings.

Past two ranks the example sleeps in place of computing. The machine must be otherwise idle.
"""

import itertools
import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import Workbench

STEPS = 16
ROUNDS = 3
TOLERANCE = 10
# Ranks, and every how many steps to rebalance. The first of each is the recording.
COMPUTING = [(2, 0), (1, 0), (2, 1), (2, 4)]
SLEEPING = [(4, 0), (4, 1), (8, 0), (8, 4), (16, 1), (16, 4)]


def record_front(bench: Workbench, ranks: int, period: int, mode: list[str], cores: str = "") -> Path:
    trace = bench.scratch / ("crowded.trace" if cores else "front.trace")
    example = str(bench.build / "examples" / "front2d")
    program = [example, "--steps", str(STEPS), "--rebalance", str(period), *mode]
    launcher = [str(bench.build / "mpirun"), "-n", str(ranks)]
    if cores:
        # Open MPI would bind two ranks to a core each, whatever taskset allows.
        settings = ["OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_hwloc_base_binding_policy=none"]
        launcher = ["taskset", "-c", cores, "env", *settings, *launcher]
    bench.execute(bench.rankscope, "record", "-o", trace, "--force", "--", *launcher, *program)
    return trace


def time_of_steps(bench: Workbench, trace: Path) -> float:
    steps = json.loads(bench.execute(bench.rankscope, "mesh", trace, "--format", "json").stdout)["tables"]
    return float(steps["steps"][-1]["end_s"] - steps["steps"][0]["start_s"])


def balance(bench: Workbench, trace: Path, ranks: int, period: int, *more: str) -> str:
    policy = f"every:{period}" if period else "never"
    options = f"--parts {ranks} --method blocks --policy {policy} --inherit split".split()
    return bench.execute(bench.rankscope, "balance", trace, *options, *more).stdout


def predict(bench: Workbench, trace: Path, ranks: int, period: int) -> float:
    report = json.loads(balance(bench, trace, ranks, period, "--format", "json"))
    return float(report["tables"]["methods"][0]["predicted_s"])


def compare(bench: Workbench, settings: list[tuple[int, int]], mode: list[str]) -> Iterator[Row]:
    trace = record_front(bench, *settings[0], mode)
    predicted = {setting: predict(bench, trace, *setting) for setting in settings}
    times: dict[tuple[int, int], list[float]] = {setting: [] for setting in settings}
    for order in bench.rounds(settings, ROUNDS):
        for setting in order:
            times[setting].append(time_of_steps(bench, record_front(bench, *setting, mode)))
    real = {setting: statistics.median(samples) for setting, samples in times.items()}
    label = "timed sleep" if mode else "computing"
    for (ranks, period), time in predicted.items():
        name = f"{label}, {ranks} ranks, " + (f"every {period}" if period else "never")
        yield Row(name, "s", [time], "real", times[ranks, period])
        yield Row("  error", "%", [100 * abs(time / real[ranks, period] - 1)], "none", [0], TOLERANCE)
    pairs = [
        (a, b) for a, b in itertools.permutations(settings, 2) if real[a] > real[b] * (1 + TOLERANCE / 100)
    ]
    wrong = sum(predicted[a] <= predicted[b] for a, b in pairs)
    yield Row(f"{label}, ranked wrongly", "pairs", [wrong], "that differ", [len(pairs)], 0)


def measure(bench: Workbench) -> Iterator[Row]:
    yield from compare(bench, COMPUTING, [])
    yield from compare(bench, SLEEPING, ["--sleep"])
