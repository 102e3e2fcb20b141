"""The adaptive example's recorded mesh is the one that it prints, on any number of ranks."""

import re
from collections import namedtuple

import pytest

from harness.paths import BUILD
from harness.traces import columns

Step = namedtuple("Step", "fuel elements by_rank")
STEPS = 6


@pytest.fixture(params=[("front2d", 5), ("front3d", 4)], ids=["2d", "3d"])
def front(request):
    name, level = request.param
    if not (BUILD / "examples" / name).exists():
        pytest.skip("p4est is not installed")
    return [BUILD / "examples" / name, "--steps", STEPS, "--level", level]


def printed_steps(result):
    lines = re.findall(r"(?m)^step \d+: fuel (\S+), (\d+) elements: (.*)$", result.stdout)
    assert len(lines) == STEPS
    return [Step(float(fuel), int(total), list(map(int, counts.split()))) for fuel, total, counts in lines]


def test_the_recorded_mesh_is_the_programs_own(openmpi, front):
    trace = openmpi.record(openmpi.launch(*front, "--rebalance", 2, ranks=3))
    trace.assert_whole(3)
    printed = printed_steps(trace.result)
    report = trace.query("mesh")
    assert report["warnings"] == [] and "warning" not in trace.result.stderr
    assert columns(report["tables"]["steps"], "elements") == [step.elements for step in printed]
    for number, step in enumerate(printed):
        held = dict(columns(trace.table("mesh", "ranks", "--steps", number), "rank", "last_elements"))
        assert held == dict(enumerate(step.by_rank))

    alone = printed_steps(openmpi.run(openmpi.launch(*front, ranks=1)))
    assert [step.elements for step in alone] == [step.elements for step in printed]
    assert [step.fuel for step in alone] == pytest.approx([step.fuel for step in printed], abs=2e-6)


def test_it_runs_with_the_partition_that_balance_predicted(openmpi, front, tmp_path):
    trace = openmpi.record(openmpi.launch(*front, ranks=2))
    options = ("--parts", 3, "--policy", "every:2", "--table", "partition")
    file = tmp_path / "partition.csv"
    file.write_text(trace.text("balance", *options, "--method", "blocks", "--format", "csv"))
    rerun = openmpi.record(openmpi.launch(*front, "--partition", file, ranks=3))
    planned = trace.table("balance", "partition", *options, "--method", "blocks")
    elements = rerun.table("mesh", "elements", "--table", "elements")
    assert columns(elements, "step", "id", "owner") == columns(planned, "step", "id", "part")
    assert len(planned) == sum(step.elements for step in printed_steps(trace.result))

    file.write_text(trace.text("balance", *options, "--method", "greedy", "--format", "csv"))
    assert (
        "--method blocks"
        in openmpi.run(openmpi.launch(*front, "--partition", file, ranks=3), status=2).stderr
    )
