"""`replay` on a recording of the example. Each check holds however busy the machine was."""

import pytest
from harness.paths import REPOSITORY
from harness.traces import columns, only, rankscope

STEPS = 60


@pytest.fixture
def heat(openmpi):
    return openmpi.record(
        openmpi.launch(openmpi.compile(REPOSITORY / "examples/heat/heat.c"), "--steps", STEPS)
    )


def predicted(trace, *options):
    return dict(columns(trace.table("replay", "prediction", *options), "case", "predicted_s"))


def test_the_error_comes_first_and_is_against_the_span_of_the_efficiencies(heat):
    assert heat.text("replay").startswith("Replay error: ")
    row = only(heat.table("replay", "prediction", case="recorded"))
    assert row["recorded_s"] == only(heat.table("efficiency", "efficiency"))["time_s"]
    assert row["error"] == pytest.approx(row["predicted_s"] / row["recorded_s"] - 1, abs=1e-6)


def test_a_sampled_function_made_faster_saves_time_but_no_more_than_it_took(heat):
    times = predicted(heat, "--recorded-on", "ideal", "--faster", "function:relax=2")
    assert times["recorded"] / 2 - 1e-9 <= times["what_if"] < times["recorded"]


def test_balanced_iterations_take_their_mean_computation(heat):
    options = ("--recorded-on", "ideal", "--balance", "iteration", "--phase", "iteration:2-59")
    useful = columns(heat.table("efficiency", "ranks", *options[-2:]), "useful_s")
    times = predicted(heat, *options)
    assert 0.99 * sum(useful) / 2 <= times["what_if"] < times["recorded"]


def test_the_tolerated_latency_slows_the_run_by_5_percent(heat):
    latency = only(heat.table("replay", "tolerance", "--recorded-on", "ideal", "--tolerance"))[
        "added_latency_s"
    ]
    times = predicted(heat, "--recorded-on", "ideal", "--latency", f"{latency}s")
    assert times["what_if"] / times["recorded"] == pytest.approx(1.05, abs=1e-3)


def test_a_mistyped_function_gets_a_suggestion(heat):
    result = rankscope("replay", heat.path, "--faster", "function:relx=2", status=2)
    assert "did you mean 'relax'?" in result.stderr
