"""How near a chain that was fitted on small runs comes to real larger ones, beside the last measurement.

Both programs sleep in place of work, so that 16 threads or ranks can be busy on few cores.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from figures import Row
from workbench import Workbench

LARGER = (12, 16)
ROUNDS = 3


@dataclass(frozen=True)
class Program:
    name: str
    sizes: tuple[int, ...]
    states: tuple[str, ...]
    command: Callable[[Path, int], Sequence[str | Path]]


PROGRAMS = (
    Program(
        "philosophers",
        (5, 6, 7, 8, 9),
        ("eating", "waiting"),
        lambda build, size: [build / "examples" / "philosophers", str(size)],
    ),
    Program(
        "tickets",
        (4, 5, 6, 7, 9),
        ("working", "waiting"),
        lambda build, size: [build / "mpirun", "-n", str(size + 1), build / "examples" / "tickets"],
    ),
)


def errors(bench: Workbench, program: Program) -> dict[tuple[str, int], tuple[float, float]]:
    """By state and size, in per cent: the error of the prediction, and that of the last measurement."""
    traces = [bench.scratch / f"{program.name}{size}" for size in (*program.sizes, *LARGER)]
    for trace, size in zip(traces, (*program.sizes, *LARGER)):
        command = [*program.command(bench.build, size), "1" if bench.quick else "3"]
        bench.execute(bench.rankscope, "record", "-o", trace, "--force", "--tag", f"N={size}", "--", *command)
    held_out = "N=" + ",".join(map(str, LARGER))
    options = ["--parameter", "N", "--hold-out", held_out, "--format", "json"]
    tables = json.loads(bench.execute(bench.rankscope, "scaling", *traces, *options).stdout)["tables"]
    rows = {(row["quantity"], row["at"]): row for row in tables["points"] + tables["held_out"]}
    found = {}
    for state in program.states:
        last = rows[f"share:{state}", f"N={program.sizes[-1]}"]["measured"]
        for size in LARGER:
            row = rows[f"share:{state}", f"N={size}"]
            found[state, size] = (100 * abs(row["error"]), 100 * abs(last / row["measured"] - 1))
    return found


def measure(bench: Workbench) -> Iterator[Row]:
    for program in PROGRAMS:
        rounds = [errors(bench, program) for _ in range(ROUNDS)]
        for state, size in rounds[0]:
            ours, last = zip(*(one[state, size] for one in rounds))
            name = f"{program.name}: error in the share of {state} at {size}"
            yield Row(name, "%", list(ours), "last measurement", list(last), at_most=10)
