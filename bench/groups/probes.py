"""What one hit of a probe costs, with all counters and with the wall time alone."""

import json
from collections.abc import Iterator
from pathlib import Path

from figures import Row
from workbench import BenchError, Workbench

HITS = 5000
ROUNDS = 5
COUNTERS = "cpu_time minor_faults major_faults resident bytes_read bytes_written context_switches cpu".split()
KINDS = ("function", "statement", "macro")


def probe_file(fields: list[str]) -> str:
    lines = (Path(__file__).parent.parent / "probed.c").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if text.endswith("// probed"))
    targets = {"function": "function", "statement": f"probed.c:{line}", "macro": "macro"}
    return "".join(
        f'[[probe]]\nname = "{kind}"\n{kind} = "{targets[kind]}"\nfields = {json.dumps(fields)}\n'
        for kind in KINDS
    )


def costs(bench: Workbench, fields: list[str]) -> dict[str, float]:
    (bench.scratch / "probes.toml").write_text(probe_file(fields))
    hits = bench.scaled(HITS)
    record = ["record", "-o", "run.trace", "--force", "--probes", "probes.toml", "--"]
    program = [str(bench.build / "mpirun"), "-n", "1", str(bench.build / "bench" / "probed"), str(hits)]
    result = json.loads(bench.execute(bench.rankscope, *record, *program).stdout)
    report = json.loads(bench.execute(bench.rankscope, "probes", "run.trace", "--format", "json").stdout)
    if [row["records"] for row in report["tables"]["definitions"]] != [hits] * len(KINDS):
        raise BenchError(f"not every hit was recorded: {report['warnings']}")
    left = {
        f"left in {row['probe']}": 1e9 * row["mean"]
        for row in report["tables"]["summary"]
        if row["field"] == "wall_time"
    }
    return dict(result) | left


def measure(bench: Workbench) -> Iterator[Row]:
    runs: dict[bool, list[dict[str, float]]] = {False: [], True: []}
    for order in bench.rounds([False, True], ROUNDS):
        for is_full in order:
            runs[is_full].append(costs(bench, ["wall_time", *(COUNTERS if is_full else [])]))
    for kind in KINDS:
        full, bare = ([run[kind] for run in runs[is_full]] for is_full in (True, False))
        yield Row(f"a hit of a {kind} probe, all counters", "ns", full, "wall time alone", bare)
        key = f"left in {kind}"
        full, bare = ([run[key] for run in runs[is_full]] for is_full in (True, False))
        yield Row(
            "  what its records say of nearly empty code", "ns", full, "wall time alone", bare, at_most=2000
        )
