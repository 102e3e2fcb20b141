"""How often `report` names a planted fault and its gain, and how often it finds imbalance in a clean run.

DIAGNOSIS_SEED sets the first seed. The project's figure is for seeds that played no part in tuning.
"""

import json
import math
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diagnosis import debian, generated
from diagnosis.case import Case
from figures import Row
from workbench import BenchError, Workbench

GENERATED, DEBIAN = 92, 12
IMBALANCE = ("cause", "load_imbalance", "thread_imbalance")


@dataclass(frozen=True)
class Verdict:
    is_right: bool
    gain_error: float | None  # In points; None if the fix has no gain.
    is_false_alarm: bool | None
    has_its_trips: bool | None


def record(bench: Workbench, case: Case, folder: Path, rounds: int) -> list[float]:
    """Records both programs in turn, keeps the quickest run of each, and gives their own times."""
    seconds = {"faulty": math.inf, "fixed": math.inf}
    for name, command in rounds * (("faulty", case.faulty), ("fixed", case.fixed)):
        merged = ["sh", "-c", '"$@" 2>&1', "sh", str(bench.rankscope), "record", "-o", "new.trace", "--"]
        timer = re.search(case.timer, bench.execute(*merged, *command, directory=folder).stdout)
        if timer is None:
            raise BenchError(f"{case.name} did not print its time")
        if float(timer[1]) < seconds[name]:
            seconds[name] = float(timer[1])
            shutil.rmtree(folder / f"{name}.trace", ignore_errors=True)
            (folder / "new.trace").rename(folder / f"{name}.trace")
        shutil.rmtree(folder / "new.trace", ignore_errors=True)
    return list(seconds.values())


def judge(bench: Workbench, case: Case, folder: Path, seconds: list[float]) -> Verdict:
    def ask(*words: str) -> Any:
        return json.loads(bench.execute(bench.rankscope, *words, "--format", "json", directory=folder).stdout)

    report = ask("report", "faulty.trace", "--gains")
    first = report["findings"][0] if report["findings"] else {}
    is_right = (
        first.get("kind") in case.kinds
        and first["ranks"] == case.ranks
        and re.search(case.function, first["caller"] or "") is not None
    )
    # Both are shares of the time that the program's timer covers.
    real_gain = 1 - seconds[1] / seconds[0]
    own = [row for row in report["tables"]["gains"] if row["finding"] == 0 and row["fix"] in case.fixes]
    gains = [row["gain_s"] / seconds[0] for row in reversed(own)]
    alarms = [one["kind"] for one in ask("report", "fixed.trace")["findings"] if one["kind"] in IMBALANCE]
    trips = len(ask("efficiency", "fixed.trace")["tables"]["iterations"])
    verdict = Verdict(
        is_right,
        100 * abs(gains[0] - real_gain) if gains else None,
        bool(alarms) if case.is_clean_when_fixed else None,
        abs(trips - case.trips) <= 1 if case.trips else None,
    )
    if not is_right or verdict.gain_error is None or verdict.gain_error > 5 or verdict.is_false_alarm:
        found = [first.get(key) for key in ("kind", "ranks", "caller")]
        print(
            f"{case.name} {case.traits}: {found}, gain {gains} for {real_gain:.3f}, {alarms}", file=sys.stderr
        )
    if verdict.has_its_trips is False:
        print(f"{case.name} {case.traits}: {trips} iterations for {case.trips}", file=sys.stderr)
    return verdict


def rows(verdicts: list[Verdict]) -> Iterator[Row]:
    def share(name: str, misses: list[bool], at_most: float | None) -> Row:
        return Row(name, "%", [100 * sum(misses) / len(misses)], "cases", [len(misses)], at_most=at_most)

    yield share("first findings of a wrong kind, rank or function", [not one.is_right for one in verdicts], 5)
    alarms = [one.is_false_alarm for one in verdicts if one.is_false_alarm is not None]
    yield share("clean runs with a finding of imbalance", alarms, 2)
    gains = [one.gain_error is None or one.gain_error > 5 for one in verdicts]
    yield share("gains that are missing, or over 5 points off", gains, 10)
    trips = [not one.has_its_trips for one in verdicts if one.has_its_trips is not None]
    yield share("runs whose iterations are miscounted", trips, None)


def measure(bench: Workbench) -> Iterator[Row]:
    first = int(os.environ.get("DIAGNOSIS_SEED", "4000"))
    speed = generated.turns_per_ms(bench)
    verdicts = []
    count = bench.scaled(GENERATED)
    for seed in range(first, first + count + bench.scaled(DEBIAN)):
        folder = bench.scratch / str(seed)
        folder.mkdir()
        is_generated = seed < first + count
        case = (
            generated.build(bench, seed, speed, folder) if is_generated else debian.build(bench, seed, folder)
        )
        # Real programs depend on the caches and the memory, whose speed varies from run to run.
        seconds = record(bench, case, folder, rounds=1 if is_generated else 3)
        verdicts.append(judge(bench, case, folder, seconds))
    yield from rows(verdicts)
