"""`replay` on a recording of the example. Each check holds however busy the machine was."""

import pytest
from harness.paths import BUILD, REPOSITORY
from harness.traces import Trace, columns, only, rankscope

STEPS = 60
ANY_ERROR = ("--max-error", "inf%")
LINK = (f"-I{BUILD}/include", f"-L{BUILD}/lib", "-lrankscope")


@pytest.fixture
def heat(openmpi):
    return openmpi.record(
        openmpi.launch(openmpi.compile(REPOSITORY / "examples/heat/heat.c"), "--steps", STEPS)
    )


def predicted(trace, *options):
    return dict(columns(trace.table("replay", "prediction", *ANY_ERROR, *options), "case", "predicted_s"))


def test_the_error_comes_first_and_is_against_the_span_of_the_efficiencies(heat):
    assert heat.text("replay").startswith("Replay error: ")
    row = only(heat.table("replay", "prediction", case="recorded"))
    assert row["recorded_s"] == only(heat.table("efficiency", "efficiency"))["time_s"]
    error = pytest.approx(row["predicted_s"] / row["recorded_s"] - 1, abs=1e-6)
    assert row["error"] == (None if "had no core" in heat.query("replay")["summary"][0] else error)


def test_a_sampled_function_made_faster_saves_time_but_no_more_than_it_took(heat):
    times = predicted(heat, "--recorded-on", "ideal", "--faster", "function:relax=2")
    assert times["recorded"] / 2 - 1e-9 <= times["what_if"] < times["recorded"]


def test_balanced_iterations_take_their_mean_computation(heat):
    options = ("--recorded-on", "ideal", "--balance", "iteration", "--phase", "iteration:2-59")
    alone = (*options[:2], *options[-2:], "--faster")
    useful = [predicted(heat, *alone, f"rank:{other}=1e9")["what_if"] for other in (0, 1)]
    times = predicted(heat, *options)
    assert 0.99 * sum(useful) / 2 <= times["what_if"] < times["recorded"]


def test_the_tolerated_latency_slows_the_run_by_5_percent(heat):
    latency = only(heat.table("replay", "tolerance", "--recorded-on", "ideal", "--tolerance", *ANY_ERROR))[
        "added_latency_s"
    ]
    times = predicted(heat, "--recorded-on", "ideal", "--latency", f"{latency}s")
    assert times["what_if"] / times["recorded"] == pytest.approx(1.05, abs=1e-3)


@pytest.mark.parametrize("way", ["barrier", "polls"])
def test_time_without_a_core_is_taken_out_and_sleep_is_not(openmpi, way):
    """Four ranks on one core each compute for 0.1 s by their CPU clocks, and sleep for 0.05 s."""
    trace = openmpi.record(openmpi.launch(openmpi.compile("one_core.c", *LINK), way, ranks=4))
    row = only(trace.table("replay", "prediction", "--recorded-on", "ideal", case="recorded"))
    assert row["recorded_s"] > 0.4 and row["error"] is None
    assert 0.14 < row["predicted_s"] < 0.25
    fitted = only(trace.table("replay", "prediction", case="recorded"))["predicted_s"]
    assert set(columns(trace.table("report", "gains", "--gains"), "baseline_s")) == {fitted}


def test_a_mistyped_function_gets_a_suggestion(heat):
    result = rankscope("replay", heat.path, "--faster", "function:relx=2", status=2)
    assert "did you mean 'relax'?" in result.stderr


def test_a_public_trace_that_cannot_be_replayed_gets_no_prediction(data):
    answer = Trace(data / "otf2/sst-ember").query("replay", "--latency", "5us")
    assert answer["summary"][1].startswith("No prediction: ")
    assert columns(answer["tables"]["prediction"], "predicted_s")[1:] == [None, None]
