"""Samples, and the causes that they lead to, in real programs."""

import os
import platform
import sys

import pytest
from harness.paths import PROGRAMS
from harness.traces import columns, only, select

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="samples have stacks only on x86-64")


def record(openmpi, case, *options, ranks=1, prefix=()):
    program = openmpi.compile("delays.c", "-fomit-frame-pointer")
    return openmpi.record(openmpi.launch(*prefix, program, case, ranks=ranks), "delays.c", options)


@pytest.fixture(params=["perf", "timer"])
def sampled(request, openmpi):
    """Records a case with each sampler."""

    def record_sampled(case, *options, ranks=1):
        trace = record(openmpi, case, "--sampler", request.param, *options, ranks=ranks)
        used = only(trace.table("info", "run")).get("sampling", "")
        if request.param == "perf" and not used.endswith("perf"):
            assert "forbidden" in record(openmpi, "try_perf").result.stdout
            pytest.skip("perf events are forbidden here")
        assert used.endswith(request.param)
        return trace

    return record_sampled


def sampled_s(trace, function):
    return only(trace.table("profile", "computation", function=function))["seconds"]


def test_a_delay_three_hops_away_is_charged_to_its_rank_and_line(openmpi):
    trace = record(openmpi, "relay", ranks=4)
    delay_ends = trace.measured("delay")[0].leave
    cost = sum(delay_ends - wait.enter for wait in trace.measured("wait").values())
    causes = trace.table("causes", "causes")
    assert (causes[0]["rank"], causes[0]["site"]) == (0, trace.site("delay"))
    assert causes[0]["seconds"] == pytest.approx(cost, rel=0.1)
    assert causes[0]["knock_on_s"] == pytest.approx(cost * 2 / 3, rel=0.15)
    # Four ranks may crowd the machine, which comes first.
    findings = trace.query("report")["findings"]
    first = next(row for row in findings if row["kind"] not in ("descheduled", "shared_core"))
    assert (first["kind"], first["ranks"], first["caller"]) == ("cause", [0], "refine")


def test_stacks_unwind_without_frame_pointers(sampled):
    trace = sampled("nested", ranks=2)
    first = trace.table("causes", "causes")[0]
    assert (first["site"], first["called_from"]) == (trace.site("in_libc"), trace.site("caller"))


def test_threads_that_never_call_mpi_are_sampled(sampled):
    # Each of two spins for 0.6 s, and is found a moment after it starts.
    assert 0.7 < sampled_s(sampled("workers"), "worker") < 1.5


def test_sampling_interrupts_no_system_call(sampled):
    assert sampled_s(sampled("blocking", "--sample-rate", "250"), "blocking") > 0.05


def test_ranks_pinned_to_one_core_are_noticed(openmpi):
    core = min(os.sched_getaffinity(0))
    trace = record(openmpi, "blocking", ranks=4, prefix=["taskset", "-c", core])
    finding = only(select(trace.query("report")["findings"], kind="shared_core"))
    assert "Ranks 0-3 share 1 core" in finding["message"] and f"(CPU {core})" in finding["message"]


def test_mpi4py_calls_have_their_python_line(openmpi):
    script = PROGRAMS / "python_ranks.py"
    trace = openmpi.record(openmpi.launch(sys.executable, script))
    line = script.read_text().splitlines().index("world.Barrier()") + 1
    assert columns(trace.table("profile", "sites", function="MPI_Barrier"), "site") == [f"{script}:{line}"]
