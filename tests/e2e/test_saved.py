"""`replay --save`: the simulated run as a trace."""

from pathlib import Path

import pytest
from harness.traces import Trace, columns, only, rankscope
from pytest import approx

FIXTURES = Path(__file__).parents[1] / "fixtures"
COMMANDS = "report info events profile messages patterns waits causes efficiency hang counters replay".split()


def save(trace, path, *options):
    prediction = trace.table("replay", "prediction", "--save", path, "--max-error", "inf%", *options)
    return Trace(path), [row for row in prediction if row["case"] != "ideal_network"][-1]["predicted_s"]


@pytest.mark.parametrize("source, arguments", [("ring.c", []), ("point_to_point.c", ["completions"])])
def test_the_saved_run_lasts_as_predicted(openmpi, tmp_path, source, arguments):
    trace = openmpi.trace(source, *arguments)
    saved, predicted = save(trace, tmp_path / "s", "--latency", "1ms")
    start = min(row["end_s"] for row in saved.events() if row["function"].startswith("MPI_Init"))
    end = max(columns(saved.events(function="MPI_Finalize"), "start_s"))
    assert end - start == approx(predicted, abs=1e-8)
    assert (saved.pairs(), saved.calls()) == (trace.pairs(), trace.calls())
    assert only(saved.table("info", "run"))["format"] == "simulated"
    assert rankscope("diff", trace.path, saved.path).stdout


@pytest.mark.parametrize("name", ["v1/trace", "paraver/small.prv", "chrome/small.json", "csv/small.csv"])
def test_every_command_takes_a_saved_run_of_any_format(tmp_path, name):
    source = Trace(FIXTURES / name)
    trace = source.copy(tmp_path / "copy") if source.path.is_dir() else source
    saved, _ = save(trace, tmp_path / "s", "--machine", "ideal")
    assert sorted(map(str, columns(saved.events(), "rank", "function", "site"))) == sorted(
        map(str, columns(trace.events(), "rank", "function", "site"))
    )
    for command in COMMANDS:
        assert saved.query(command)["command"] == command


def test_no_file_is_lost(ring, tmp_path):
    def refusal(trace, path, *options):
        return rankscope("replay", trace, "--save", path, *options, status=2).stderr

    (tmp_path / "s").write_text("mine")
    assert "add --force" in refusal(ring.path, tmp_path / "s")
    assert (tmp_path / "s").read_text() == "mine"
    save(ring, tmp_path / "s", "--force")
    assert "the trace is read from it" in refusal(tmp_path / "s", tmp_path / "s", "--force")
    assert "it is a folder" in refusal(ring.path, tmp_path, "--force")
    assert "cannot write" in refusal(ring.path, tmp_path / "absent/s")
    assert [path.name for path in tmp_path.iterdir()] == ["s"]
