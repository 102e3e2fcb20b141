"""Predictions from 8 ranks of the p4est example on two cores, against real runs on 2 ranks.

The machine must be otherwise idle.
"""

import json
import os
import statistics
from collections.abc import Iterator

from figures import Row
from workbench import Workbench

from groups.balance_accuracy import ROUNDS, TOLERANCE, balance, predict, record_front, time_of_steps


def replayed_s(bench: Workbench, cores: str) -> float:
    trace = record_front(bench, 2, 1, [], cores)
    report = json.loads(bench.execute(bench.rankscope, "replay", trace, "--format", "json").stdout)
    return float(report["tables"]["prediction"][0]["predicted_s" if cores else "recorded_s"])


def rows(name: str, predicted: float, real: list[float]) -> Iterator[Row]:
    yield Row(name, "s", [predicted], "real", real)
    yield Row("  error", "%", [100 * abs(predicted / statistics.median(real) - 1)], "none", [0], TOLERANCE)


def measure(bench: Workbench) -> Iterator[Row]:
    first, second = map(str, sorted(os.sched_getaffinity(0))[:2])
    crowded = record_front(bench, 8, 0, [], f"{first},{second}")
    partition = bench.scratch / "partition.csv"
    partition.write_text(balance(bench, crowded, 2, 1, "--table", "partition", "--format", "csv"))
    # Every how many steps the prediction balances, and how the real run does.
    settings: dict[str, tuple[int, int, list[str]]] = {
        "never balanced": (0, 0, []),
        "balanced in every step": (1, 1, []),
        "with the exported partition": (1, 0, ["--partition", str(partition)]),
    }
    times: dict[str, list[float]] = {name: [] for name in settings}
    for order in bench.rounds(list(settings), ROUNDS):
        for name in order:
            times[name].append(time_of_steps(bench, record_front(bench, 2, *settings[name][1:])))
    for name, (period, _, _) in settings.items():
        yield from rows(name, predict(bench, crowded, 2, period), times[name])
    yield from rows("replay of 2 ranks on one core", replayed_s(bench, first), [replayed_s(bench, "")])
