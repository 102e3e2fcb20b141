"""Counters of events. Software events stand in for the processor's, which a virtual machine may lack."""

import gzip
import json
import re
from collections import Counter, defaultdict

import pytest
from harness.traces import columns, only, rankscope, record_command, select
from pytest import approx

STAND_INS = ["--counters", "instructions=page-faults,cycles=task-clock"]


def recorded(mpi, case, options, **more):
    trace = mpi.record(mpi.launch(mpi.compile("counted.c"), case, ranks=1), options=options, **more)
    if not only(trace.table("info", "run"))["sampling"].endswith("perf"):
        pytest.skip("perf events are forbidden here")
    return trace


def test_each_event_goes_to_the_function_that_causes_it(openmpi):
    trace = recorded(openmpi, "faults", STAND_INS)
    faults = int(re.search(r"faults (\d+)", trace.result.stderr)[1])
    tables = trace.query("counters")["tables"]
    touch, spin = (only(select(tables["functions"], function=name)) for name in ("touch", "spin"))
    assert touch["instructions"] == approx(faults, rel=0.1)
    assert spin["instructions"] == 0
    assert spin["cycles"] == approx(1e9, rel=0.3)
    assert only(tables["ranks"])["instructions"] == approx(faults, rel=0.1)


def test_counters_keep_no_descriptor(openmpi):
    recorded(openmpi, "descriptors", STAND_INS)


def test_the_usual_counters_are_left_to_a_program_that_counts(openmpi):
    papi = openmpi.compile("library.c", "-shared", "-fPIC", "-Dlibrary_barrier=PAPI_library_init")
    trace = recorded(openmpi, "descriptors", [], env={"LD_PRELOAD": str(papi)})
    assert ["PAPI" in detail for detail in columns(trace.table("info", "unseen"), "detail")] == [True, True]
    assert recorded(openmpi, "descriptors", ["--counters", "none"]).table("counters", "ranks") == []


def test_an_event_that_cannot_be_had_is_named(openmpi):
    trace = recorded(openmpi, "descriptors", ["--counters", "stalled-cycles-backend"])
    has_it = bool(trace.table("counters", "ranks"))
    assert columns(trace.table("info", "unseen"), "kind") == ([] if has_it else ["counters"])
    assert ("cannot count stalled-cycles-backend" in trace.result.stderr) != has_it


@pytest.mark.parametrize("events", ["cycle", "cycles,cycles", "=cycles", "rxyz"])
def test_a_mistake_in_the_list_is_refused(tmp_path, events):
    command = record_command(tmp_path / "run.trace", ["true"], ["--counters", events])
    result = rankscope(*command[1:], status=None)
    assert result.returncode == 2 and "--counters" in result.stderr


def counted_while_running(path):
    """Instructions and cycles, from the events at the end of each Running state."""
    ends, counts = defaultdict(set), []
    for line in gzip.open(path, "rt"):
        fields = line.strip().split(":")
        if fields[0] == "1" and fields[7] == "1":
            ends[fields[3]].add(fields[6])
        if fields[0] == "2":
            counts.append((fields[3], fields[5], dict(zip(fields[6::2], fields[7::2]))))
    sums = Counter()
    for task, time, events in counts:
        if time in ends[task]:
            sums.update({kind: int(events.get(kind, 0)) for kind in ("42000050", "42000059")})
    return sums["42000050"], sums["42000059"]


def test_scaling_of_instructions_and_ipc_in_paraver_traces(data):
    paths = [data / f"paraver/epoch/epoch_{ranks}proc.prv.gz" for ranks in (1, 2)]
    (instructions, cycles), (more_instructions, more_cycles) = map(counted_while_running, paths)
    row = json.loads(rankscope("efficiency", *paths, "--format", "json").stdout)["tables"]["efficiency"][1]
    assert row["ipc"] == approx(more_instructions / more_cycles, rel=1e-3)
    assert row["instruction_scaling"] == approx(instructions / more_instructions, rel=1e-3)
    assert row["ipc_scaling"] == approx(row["ipc"] * cycles / instructions, rel=1e-3)
    factors = row["instruction_scaling"] * row["ipc_scaling"] * row["frequency_scaling"]
    assert factors == approx(row["computation_scaling"])
