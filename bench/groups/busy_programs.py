"""Programs that are hard on a tracer, against themselves unrecorded: many requests, writes or files."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import RANKS, BenchError, Workbench

ROUNDS = 5
REQUESTS = 20_000
ROWS = 20_000  # in each of ten datasets on each rank
FILES = 1_000_000


def record(bench: Workbench, ranks: int, *program: str | Path) -> list[float]:
    launcher: list[str | Path] = [bench.build / "mpirun", "-n", str(ranks)]
    done = bench.execute(bench.rankscope, "record", "-o", "run.trace", "--force", "--", *launcher, *program)
    return [float(word) for word in done.stdout.split()]


def measure_requests(bench: Workbench) -> Iterator[Row]:
    program = bench.build / "bench" / "request_pool"
    for function in ("Waitany", "Testsome"):
        arguments = (function.lower(), str(bench.scaled(REQUESTS)))
        runs = [record(bench, 1, program, *arguments) for _ in bench.rounds([function], ROUNDS)]
        plain, ours = ([run[side] for run in runs] for side in (0, 1))
        yield Row(f"MPI_{function} on {arguments[1]} requests", "s", ours, "plain", plain, ratio_at_most=1.3)


def hdf5_writes(bench: Workbench) -> Iterator[Row]:
    source = Path(__file__).parent.parent / "hdf5_writes.c"
    flags = shlex.split(bench.execute("pkg-config", "--cflags", "--libs", "hdf5-openmpi").stdout)
    bench.execute("mpicc.openmpi", "-O2", "-g", source, "-o", "hdf5_writes", *flags)
    program = ["./hdf5_writes", str(bench.scaled(ROWS))]
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for order in bench.rounds(list(seconds), 2 * ROUNDS):
        for is_recorded in order:
            (bench.scratch / "columns.h5").unlink(missing_ok=True)
            if is_recorded:
                seconds[True] += record(bench, RANKS, *program)
            else:
                seconds[False].append(
                    float(bench.execute(bench.build / "mpirun", "-n", str(RANKS), *program).stdout)
                )
    report = json.loads(bench.execute(bench.rankscope, "io", "run.trace", "--format", "json").stdout)
    writes = 10 * RANKS * bench.scaled(ROWS)
    if sum(row["calls"] for row in report["tables"]["ranks"]) < writes:
        raise BenchError(f"the trace lacks some of {writes} writes")
    yield Row(f"{writes} small HDF5 writes", "s", seconds[True], "plain", seconds[False], ratio_at_most=1.05)


def measure_small_io(bench: Workbench) -> Iterator[Row]:
    yield from hdf5_writes(bench)
    files = bench.scaled(FILES)
    plain, ours = record(bench, 1, bench.build / "bench" / "tiny_files", str(files))
    yield Row(f"{files} tiny files", "s", [ours], "plain", [plain], ratio_at_most=1.25)
