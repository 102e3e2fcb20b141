"""Predictions from 8 ranks of the p4est example on two cores, against real runs on 2 ranks.

The machine must be otherwise idle. A prediction has no time without a core, so the last row shows how much
of that the real runs had. Each round makes its own recordings, so that a drift in speed meets both sides.
"""

import json
import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from figures import Row
from workbench import BenchError, Workbench

from groups.balance_accuracy import ROUNDS, TOLERANCE, balance, predict, record_front, time_of_steps

REPLAY = "replay of 2 ranks on one core"


def replay(bench: Workbench, trace: Path) -> dict[str, Any]:
    report = json.loads(bench.execute(bench.rankscope, "replay", trace, "--format", "json").stdout)
    return dict(report["tables"]["prediction"][0])


def measure(bench: Workbench) -> Iterator[Row]:
    first, second = map(str, sorted(os.sched_getaffinity(0))[:2])
    partition = bench.scratch / "partition.csv"
    # Every how many steps the prediction balances, and how the real run does.
    settings: dict[str, tuple[int, int, list[str]]] = {
        "never balanced": (0, 0, []),
        "balanced in every step": (1, 1, []),
        "with the exported partition": (1, 0, ["--partition", str(partition)]),
    }
    predicted: dict[str, list[float]] = defaultdict(list)
    real: dict[str, list[float]] = defaultdict(list)
    lost = []
    for order in bench.rounds(list(settings), ROUNDS):
        crowded = record_front(bench, 8, 0, [], f"{first},{second}")
        partition.write_text(balance(bench, crowded, 2, 1, "--table", "partition", "--format", "csv"))
        for name in order:
            period, real_period, mode = settings[name]
            predicted[name].append(predict(bench, crowded, 2, period))
            trace = record_front(bench, 2, real_period, mode)
            real[name].append(time_of_steps(bench, trace))
            row = replay(bench, trace)
            lost.append(100 * (1 - row["predicted_s"] / row["recorded_s"]))
            if period == 0:
                real[REPLAY].append(row["recorded_s"])
        # Not balanced, since the example balances by its own wall clock, and would divide its mesh otherwise.
        row = replay(bench, record_front(bench, 2, 0, [], first))
        if row["error"] is not None:
            raise BenchError("the two ranks did not share a core")
        predicted[REPLAY].append(row["predicted_s"])
    for name in [*settings, REPLAY]:
        error = statistics.median(predicted[name]) / statistics.median(real[name]) - 1
        yield Row(name, "s", predicted[name], "real", real[name])
        yield Row("  error", "%", [100 * abs(error)], "none", [0], TOLERANCE)
    yield Row("the real runs' own replays are shorter by", "%", lost, "none", [0])
