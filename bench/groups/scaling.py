"""How well `scaling` predicts public measurements that were held out, against repeating the nearest one."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import Workbench


def held_out(bench: Workbench, name: str, files: list[Path], option: str, at: str, nearest: str) -> list[Row]:
    """The figures of the first quantity, which is the run time, and how many of all intervals held."""
    command = [str(bench.rankscope), "scaling", *map(str, files), "--hold-out", option, "--format", "json"]
    tables = json.loads(bench.execute(*command).stdout)["tables"]
    row = next(row for row in tables["held_out"] if row["at"] == at)
    last = next(point["measured"] for point in tables["points"] if point["at"] == nearest)
    error, naive = 100 * abs(row["error"]), 100 * abs(last / row["measured"] - 1)
    missed = 100 * sum(not one["held"] for one in tables["held_out"]) / len(tables["held_out"])
    return [
        Row(f"{name}: error at {at}", "%", [error], f"repeating {nearest}", [naive], ratio_at_most=1),
        Row(f"{name}: intervals that missed", "%", [missed], "as stated", [5]),
    ]


def measure(bench: Workbench) -> Iterator[Row]:
    folder = os.environ.get("RANKSCOPE_TEST_DATA")
    if not folder:
        print("note: the group 'scaling' needs RANKSCOPE_TEST_DATA, and is left out", file=sys.stderr)
        return
    data = Path(folder).resolve()
    epoch, relearn = sorted(data.glob("paraver/epoch/*.prv.gz")), [data / "scaling/relearn_data.txt"]
    yield from held_out(bench, "EPOCH", epoch, "p=8", "p=8", "p=4")
    yield from held_out(bench, "RELeARN without n=9000", relearn, "n=9000", "p=512,n=9000", "p=512,n=8000")
    yield from held_out(bench, "RELeARN without p=512", relearn, "p=512", "p=512,n=9000", "p=256,n=9000")
