#!/usr/bin/env python3
"""Measures rankscope beside its peers, and compares the figures with the project's targets.

The exit status is 1 if a target is missed, and 2 if a measurement could not be made.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from figures import Row, render
from groups import (
    balance_accuracy,
    balance_crowded,
    balance_speed,
    busy_programs,
    causes,
    chain_scaling,
    diagnosis,
    file_system,
    first_waits,
    growth,
    io,
    kills,
    large,
    log_size,
    memory,
    mesh_timing,
    model,
    otf2,
    overhead,
    pattern_faults,
    patterns,
    probes,
    processes,
    pytorch,
    replay_accuracy,
    replay_speed,
    sampling,
    scaling,
    threads,
    time_use,
    viewer,
)
from workbench import BenchError, Workbench

GROUPS: dict[str, Callable[[Workbench], Iterator[Row]]] = {
    "overhead": overhead.measure,
    "requests": busy_programs.measure_requests,
    "threads": threads.measure,
    "file-system": file_system.measure,
    "kills": kills.measure,
    "log-size": log_size.measure,
    "memory": memory.measure,
    "first-waits": first_waits.measure,
    "large": large.measure,
    "growth": growth.measure,
    "processes": processes.measure,
    "causes": causes.measure,
    "diagnosis": diagnosis.measure,
    "patterns": patterns.measure,
    "pattern-faults": pattern_faults.measure,
    "replay-speed": replay_speed.measure,
    "replay-accuracy": replay_accuracy.measure,
    "sampling": sampling.measure,
    "io": io.measure,
    "small-io": busy_programs.measure_small_io,
    "time": time_use.measure,
    "probes": probes.measure,
    "mesh-timing": mesh_timing.measure,
    "balance-speed": balance_speed.measure,
    "balance-accuracy": balance_accuracy.measure,
    "balance-crowded": balance_crowded.measure,
    "model": model.measure,
    "scaling": scaling.measure,
    "scaling-design": scaling.measure_design,
    "chain-scaling": chain_scaling.measure,
    "otf2": otf2.measure,
    "pytorch": pytorch.measure,
    "gloo": pytorch.measure_gloo,
    "viewer": viewer.measure,
}


def parse_options() -> argparse.Namespace:
    build = os.environ.get("RANKSCOPE_BUILD", Path(__file__).resolve().parents[1] / "build")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="run this group; may be repeated")
    parser.add_argument("--quick", action="store_true", help="a tenth of the work, for a rough look")
    parser.add_argument("--build", type=Path, default=build, help="the build to measure (%(default)s)")
    parser.add_argument("--scratch", type=Path, help="where traces go, about 1 GB (default: the build)")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    build = options.build.resolve()
    rows: list[Row] = []
    failed = False
    if len(os.sched_getaffinity(0)) < 2:
        print("warning: two ranks share one core, so times mostly measure the scheduler", file=sys.stderr)
    # Not /tmp, which is often in memory: writing to disk is part of the cost.
    scratch_parent = (options.scratch or build).resolve()
    if not scratch_parent.is_dir():
        print(f"error: {scratch_parent} is not a directory", file=sys.stderr)
        return 2
    for name in options.only or GROUPS:
        print(f"measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="bench-", dir=scratch_parent) as scratch:
            try:
                rows.extend(GROUPS[name](Workbench(build, Path(scratch), options.quick)))
            except BenchError as error:
                print(f"error: {name}: {error}", file=sys.stderr)
                failed = True
    if rows:
        print(render(rows))
    return 2 if failed else 1 if any(row.met is False for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
