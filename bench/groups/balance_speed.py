"""A million elements over 50 steps on 1,024 parts: memory, and our time against the partitioner's."""

import json
from collections.abc import Iterator

from figures import Row
from workbench import Workbench

SIDE, STEPS, PARTS = 100, 50, 1024


def measure(bench: Workbench) -> Iterator[Row]:
    trace, usage = bench.scratch / "mesh.trace", bench.scratch / "usage.txt"
    program = [str(bench.build / "bench" / "large_mesh"), str(SIDE), str(max(2, bench.scaled(STEPS)))]
    bench.execute(bench.rankscope, "record", "-o", trace, "--", bench.build / "mpirun", "-n", "1", *program)
    bench.summary(trace)
    options = f"--parts {PARTS} --method rcb --policy every:1 --machine infiniband --format json".split()
    finished = bench.execute("time", "-o", usage, "-f", "%M", bench.rankscope, "balance", trace, *options)
    inside = json.loads(finished.stdout)["tables"]["methods"][0]["partitioner_cpu_s"]
    yield Row("balance, all but the partitioner", "s", [finished.seconds - inside], "rcb", [inside], None, 1)
    yield Row("balance, the largest process", "GB", [int(usage.read_text()) * 1024 / 1e9], "limit", [2], 2)
