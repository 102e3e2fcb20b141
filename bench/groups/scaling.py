"""How well `scaling` predicts the largest points of real series from their smaller ones.

Each series is fitted without its largest point, and again without its two largest. The method was designed,
and its intervals were set, on the series called `design`; those that are held out played no part.
"""

import json
import math
import os
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import growing_programs
from figures import Row
from workbench import Workbench

COLLECTIVES = ["label=mpi", "label=variable", "parameter=Ranks", "quantity=median"]


@dataclass(frozen=True)
class Case:
    row: dict[str, Any]  # Of the table held_out.
    is_last_doubling: bool
    power_law: float | None


def power_law_at(points: list[tuple[float, float]], size: float) -> float | None:
    """A straight line through the logarithms."""
    logs = [(math.log(x), math.log(y)) for x, y in points if y > 0]
    if len(logs) < 2:
        return None
    mean_x, mean_y = statistics.fmean(x for x, _ in logs), statistics.fmean(y for _, y in logs)
    slope = sum((x - mean_x) * (y - mean_y) for x, y in logs) / sum((x - mean_x) ** 2 for x, _ in logs)
    return math.exp(mean_y + slope * (math.log(size) - mean_x))


def cases_of(
    bench: Workbench, operands: Sequence[str | Path], name: str, largest: Sequence[int]
) -> Iterator[Case]:
    """`largest` are the last values of the parameter `name`, which comes first in a setting."""
    for count in range(1, len(largest) + 1):
        sizes = name + "=" + ",".join(map(str, largest[-count:]))
        answer = bench.execute(bench.rankscope, "scaling", *operands, "--hold-out", sizes, "--format", "json")
        tables = json.loads(answer.stdout)["tables"]
        for row in tables["held_out"]:
            size, *rest = row["at"].split("=", 1)[1].split(",")
            points = [
                (float(point["at"].split("=")[1].split(",")[0]), point["measured"])
                for point in tables["points"]
                if point["quantity"] == row["quantity"] and point["at"].split(",")[1:] == rest
            ]
            if row["measured"] > 0:
                yield Case(row, count == 1, power_law_at(points, float(size)))


def program_cases(bench: Workbench, program: growing_programs.Program) -> Iterator[Case]:
    series = growing_programs.measure_series(program, bench.scratch)
    table = bench.scratch / "series.csv"
    table.write_text("size,time (s)\n" + "".join(f"{size},{time:.6f}\n" for size, time in series))
    return cases_of(bench, [table], "size", [program.largest // 2, program.largest])


def figures(name: str, cases: list[Case], has_targets: bool) -> Iterator[Row]:
    def error(value: float | None, case: Case) -> float:
        """A prediction that was withheld counts as the worst."""
        return 1e4 if value is None else float(100 * abs(value / case.row["measured"] - 1))

    last = [case for case in cases if case.is_last_doubling]
    ours = [statistics.median(error(case.row["predicted"], case) for case in last)]
    no_change = [statistics.median(error(case.row["no_change"], case) for case in last)]
    power_law = [statistics.median(error(case.power_law, case) for case in last)]
    given = [case.row for case in cases if case.row["predicted"]]
    missed = 100 * sum(not row["held"] for row in given) / len(given)
    width = statistics.median(100 * (row["high"] - row["low"]) / row["predicted"] for row in given)
    one, ten = (1, 10) if has_targets else (None, None)
    errors = f"{name}: median error of {len(last)} at twice the size"
    yield Row(errors, "%", ours, "no change", no_change, ratio_at_most=one)
    yield Row(errors, "%", ours, "a power law", power_law, ratio_at_most=one)
    if has_targets:
        yield Row(errors, "%", ours, "none", [0], at_most=ten)
        yield Row(f"{name}: intervals that held", "%", [100 - missed], "as stated", [95], at_most=99)
    yield Row(f"{name}: intervals that missed, of {len(given)}", "%", [missed], "as stated", [5], at_most=ten)
    yield Row(f"{name}: median width of an interval", "%", [width], "none", [0])
    yield Row(f"{name}: withheld, of {len(cases)}", "%", [100 - 100 * len(given) / len(cases)], "none", [0])


def public_file(name: str) -> Path | None:
    path = Path(os.environ.get("RANKSCOPE_TEST_DATA", "")).resolve() / name
    if not path.exists():
        print(f"note: RANKSCOPE_TEST_DATA has no {name}, so that is left out", file=sys.stderr)
    return path if path.exists() else None


def measure_design(bench: Workbench) -> Iterator[Row]:
    cases = [case for program in growing_programs.DESIGN for case in program_cases(bench, program)]
    yield from figures("design, programs", cases, False)
    if epoch := public_file("paraver/epoch"):
        yield from figures(
            "design, EPOCH", list(cases_of(bench, sorted(epoch.glob("*.gz")), "p", [8])), False
        )
    if relearn := public_file("scaling/relearn_data.txt"):
        yield from figures("design, RELeARN", list(cases_of(bench, [relearn], "p", [256, 512])), False)


def measure(bench: Workbench) -> Iterator[Row]:
    cases = [case for program in growing_programs.HELD_OUT for case in program_cases(bench, program)]
    yield from figures("held out, programs", cases, False)
    if file := public_file("scaling/mpi_data.csv"):
        operands: list[str | Path] = [file, *(word for role in COLLECTIVES for word in ("--column", role))]
        collectives = list(cases_of(bench, operands, "Ranks", [256, 512]))
        yield from figures("held out, collectives", collectives, False)
        cases += collectives
    yield from figures("held out, all", cases, True)
