"""How near a chain that was fitted on small runs comes to real larger ones, beside the last measurement.

The programs sleep in place of work, so that 40 threads or ranks can be busy on few cores.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from figures import Row
from workbench import Workbench

ROUNDS = 3


@dataclass(frozen=True)
class Program:
    name: str
    sizes: tuple[int, ...]
    larger: tuple[int, ...]
    quantities: tuple[str, ...]
    command: Callable[[Path, int, str], Sequence[str | Path]]  # Given the build, the size and the seconds.
    most_error: float = 10


PROGRAMS = (
    Program(
        "philosophers",
        (3, 4, 5, 6, 7, 8),
        (32,),
        ("throughput:eating", "share:waiting"),
        lambda build, size, time: [build / "examples" / "philosophers", str(size), time],
        15,
    ),
    Program(
        "with a butler",
        (5, 6, 7, 8, 10),
        (40,),
        ("throughput:eating", "share:queueing"),
        lambda build, size, time: [build / "examples" / "philosophers", str(size), time, "2"],
        15,
    ),
    Program(
        "tickets",
        (4, 5, 6, 7, 9),
        (12, 16),
        ("share:working", "share:waiting"),
        lambda build, size, time: [build / "mpirun", "-n", str(size + 1), build / "examples/tickets", time],
    ),
)


def errors(bench: Workbench, program: Program) -> dict[tuple[str, str], tuple[float, float]]:
    """By quantity and size, in per cent: the error of the prediction, and that of the last measurement."""
    sizes = (*program.sizes, *program.larger)
    traces = [bench.scratch / f"run{size}" for size in sizes]
    for trace, size in zip(traces, sizes):
        command = program.command(bench.build, size, "1" if bench.quick else "3")
        bench.execute(bench.rankscope, "record", "-o", trace, "--force", "--tag", f"N={size}", "--", *command)
    held_out = "N=" + ",".join(map(str, program.larger))
    options = ["--parameter", "N", "--hold-out", held_out, "--format", "json"]
    tables = json.loads(bench.execute(bench.rankscope, "scaling", *traces, *options).stdout)["tables"]
    return {
        (row["quantity"], row["at"]): (
            100 if row["error"] is None else 100 * abs(row["error"]),
            100 * abs(row["no_change"] / row["measured"] - 1),
        )
        for row in tables["held_out"]
        if row["quantity"] in program.quantities
    }


def measure(bench: Workbench) -> Iterator[Row]:
    for program in PROGRAMS:
        rounds = [errors(bench, program) for _ in range(ROUNDS)]
        for quantity, at in rounds[0]:
            ours, last = zip(*(one[quantity, at] for one in rounds))
            name = f"{program.name}: error in {quantity} at {at}"
            yield Row(name, "%", list(ours), "last measurement", list(last), at_most=program.most_error)
