"""What recording adds to a 4 KiB write through the page cache, from C and from Fortran."""

import json
import statistics
from collections import defaultdict
from collections.abc import Iterator

from figures import Row
from workbench import BenchError, Workbench

BATCHES = 100
BATCH_BYTES = 256 * 4096
ROUNDS = 5
WAYS = {
    "file_writes": {"write": "4 KiB write() from C", "fwrite": "4 KiB fwrite() from C"},
    "unit_writes": {"unit": "4 KiB write from Fortran", "flushed": "4 KiB write and flush from Fortran"},
}


def run_once(bench: Workbench, program: str) -> dict[tuple[str, str], float]:
    """The median batch of each way of writing, plain and recorded."""
    batches = bench.scaled(BATCHES)
    output = bench.execute(
        *(bench.rankscope, "record", "-o", "run.trace", "--force", "--"),
        *(bench.build / "mpirun", "-n", "1", bench.build / "bench" / program, str(batches)),
    ).stdout
    report = json.loads(bench.execute(bench.rankscope, "io", "run.trace", "--format", "json").stdout)
    recorded = sum(row["bytes_written"] for row in report["tables"]["files"])
    if recorded != (written := len(WAYS[program]) * batches * BATCH_BYTES):
        raise BenchError(f"the trace holds {recorded} bytes of {program}'s, and not {written}")
    samples = defaultdict(list)
    for way, side, nanoseconds in map(str.split, output.splitlines()):
        samples[way, side].append(float(nanoseconds))
    return {key: statistics.median(values) for key, values in samples.items()}


def measure(bench: Workbench) -> Iterator[Row]:
    for program, ways in WAYS.items():
        runs = [run_once(bench, program) for _ in bench.rounds([program], ROUNDS)]
        for way, name in ways.items():
            recorded, plain = ([run[way, side] for run in runs] for side in ("recorded", "plain"))
            yield Row(name, "ns", recorded, "plain", plain, ratio_at_most=1.25)
