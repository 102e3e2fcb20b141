"""Findings on time of which samples show nothing have their line, and their gain."""

import pytest
from harness.traces import only, select

SOURCE = "unsampled.c"


def test_sleep_has_its_line_and_is_all_that_could_be_gained(openmpi):
    trace = openmpi.trace(SOURCE, "all_sleep")
    report = trace.query("report", "--gains")
    asleep = only(select(report["findings"], kind="asleep"))
    assert (asleep["site"], asleep["caller"]) == (trace.site("doze"), "doze")
    assert only(select(report["tables"]["gains"], kind="asleep", fix="removed"))["gain_s"] == pytest.approx(
        10 * 0.08, rel=0.2
    )


def test_one_ranks_sleep_is_one_finding(openmpi):
    trace = openmpi.trace(SOURCE, "one_sleeps")
    delay = select(trace.query("report")["findings"], kind="cause")[0]
    assert (delay["ranks"], delay["site"]) == ([1], trace.site("doze"))
    assert "sleeps in doze" in delay["message"] and "computes" not in delay["message"]
    assert "Asleep" not in trace.text("report")


def test_the_kernels_time_has_the_line_that_faults(openmpi):
    trace = openmpi.trace(SOURCE, "all_fault")
    if not only(trace.table("info", "run"))["sampling"].endswith("perf"):
        pytest.skip("perf events are forbidden here")
    assert only(select(trace.query("report")["findings"], kind="kernel"))["site"] == trace.site("touch")
