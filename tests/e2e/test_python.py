"""The Python package, as docs/python.md describes it."""

import importlib.util
import os
import pickle
import re
import shutil
import sys
from datetime import timedelta
from pathlib import Path

import pytest
import rankscope

from harness import traces
from harness.paths import PROGRAMS, RANKSCOPE, REPOSITORY
from harness.processes import run

pytestmark = pytest.mark.filterwarnings("ignore::rankscope.TraceWarning")
needs_mpi4py = pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
PACKAGE = REPOSITORY / "python"
EXAMPLES = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RANKSCOPE", str(RANKSCOPE))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def known(tmp_path):
    """The recording of tests/fixtures/v1/program.c, under a name that looks like an option."""
    traces.Trace(REPOSITORY / "tests/fixtures/v1/trace").copy(tmp_path / "--ranks")
    return rankscope.open("--ranks")


def one_call(path, function, milliseconds):
    rows = f"0,Enter,{function},0\n{milliseconds},Leave,{function},0\n"
    Path(path).write_text("Timestamp (ms),Event Type,Name,Process\n" + rows)
    return rankscope.open(path)


def python(code, path=PACKAGE, flags=(), status=0, **env):
    return run([sys.executable, *flags, "-c", code], env={"PYTHONPATH": str(path), **env}, status=status)


def test_tables_are_found_by_name_and_as_attributes(known):
    result = known.messages()
    assert result["pairs"] is result.pairs is result.tables["pairs"]
    sent = result.pairs.set_index(["source", "destination"])["bytes"].to_dict()
    assert sent == {(0, 1): 4 + 8 + 12, (1, 0): 8 + 32}
    assert result.pairs.attrs["units"]["bytes"] == "bytes"
    assert pickle.loads(pickle.dumps(result)) == result
    assert "['pairs'] 2 rows" in repr(result) and "destination" in repr(result)
    with pytest.raises(KeyError, match="messages has no table 'pair'; it has .*pairs"):
        result["pair"]
    assert not hasattr(result, "pair")


def test_integers_stay_integers_beside_unknown_values(known):
    events = known.events().events
    assert events.dtypes[["rank", "tag", "start_s"]].tolist() == ["int64", "Int64", "float64"]
    assert events[events.function == "MPI_Send"].tag.tolist() == [1, 2, 3]
    assert events[events.function == "MPI_Init"].tag.isna().tolist() == [True, True]


def test_an_empty_table_keeps_its_columns_and_the_warning_is_issued(known):
    with pytest.warns(rankscope.TraceWarning, match="past the end") as issued:
        result = known.messages(from_=timedelta(minutes=1), to="2min")
    assert issued[0].filename == __file__
    assert result.pairs.empty and "past the end" in result.warnings[0]
    assert result.pairs.dtypes[["source", "destination", "count", "bytes"]].tolist() == ["int64"] * 4
    assert list(result.pairs) == list(known.messages().pairs)
    assert result.findings.empty and result.findings.seconds.sum() == 0


@pytest.mark.parametrize("ranks, kept", [(1, {1}), ("0-1", {0, 1}), (range(2), {0, 1}), ({0}, {0})])
def test_ranks_in_any_form(known, ranks, kept):
    assert set(known.events(ranks=ranks).events["rank"]) == kept


@pytest.mark.parametrize(
    "keywords, typed",
    [
        ({"ranks": range(100_000)}, ["--ranks", "0-99999"]),
        ({"ranks": []}, ["--ranks", ""]),
        ({"from_": -1}, ["--from", "-1s"]),
        ({"phase": "--help"}, ["--phase=--help"]),
    ],
)
def test_an_error_keeps_the_message_of_the_command(known, keywords, typed):
    expected = traces.rankscope("waits", *typed, "--", "--ranks", status=2).stderr
    with pytest.raises(rankscope.Error) as raised:
        known.waits(**keywords)
    assert (f"error: {raised.value}\n", raised.value.status) == (expected, 2)


def test_a_missing_trace_fails_at_once_and_an_opened_one_outlives_a_change_of_folder(known, monkeypatch):
    with pytest.raises(rankscope.Error, match="missing.trace"):
        rankscope.open("missing.trace")
    monkeypatch.chdir("/")
    assert known.info().summary.ranks[0] == 2


def test_a_failed_check_still_gives_its_tables():
    before, after = one_call("a.csv", "solve", 1000), one_call("b.csv", "solve", 1200)
    assert not before.diff(after, fail_over=0.25).check_failed
    failed = before.diff("b.csv", fail_over=0.15)
    assert failed.check_failed and "sites" in failed and "the check failed" in repr(failed)


def test_text_from_a_trace_stays_text():
    result = one_call("a.csv", "<b>\x1b[2J", 1).profile()
    assert "<b>\x1b[2J" in result.functions.function.tolist()
    assert "\x1b" not in repr(result) and "<b>" not in result._repr_html_()


def test_a_program_that_is_missing_or_dies_is_named(known, tmp_path):
    with pytest.raises(rankscope.ProgramNotFound, match="program=/no/such"):
        rankscope.open(program="/no/such")
    dying = tmp_path / "dying"
    dying.write_text("#!/bin/sh\necho last words >&2\nkill -KILL $$\n")
    dying.chmod(0o755)
    with pytest.raises(rankscope.Error, match="waits was ended by a signal .*\nlast words"):
        rankscope.open(*known.paths, program=dying).waits()


@pytest.mark.parametrize(
    "packages, programs", [("lib/python3/dist-packages", "bin"), ("python", "build/bin")]
)
def test_the_program_beside_the_package_comes_before_the_path(tmp_path, packages, programs):
    shutil.copytree(PACKAGE / "rankscope", tmp_path / packages / "rankscope")

    def found(path, **options):
        code = "import rankscope; print(rankscope.open().program, end='')"
        return python(code, tmp_path / packages, RANKSCOPE="", PATH=str(path), **options)

    assert "put it on PATH" in found(tmp_path, status=1).stderr
    assert found(RANKSCOPE.parent).stdout == str(RANKSCOPE)
    (tmp_path / programs).mkdir(parents=True)
    (tmp_path / programs / "rankscope").symlink_to(RANKSCOPE)
    assert found(RANKSCOPE.parent).stdout == str(tmp_path / programs / "rankscope")


def test_pip_installs_a_typed_package_that_works_without_pandas(known, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    run([*pip, "--target", "site", "./source"])
    assert (tmp_path / "site/rankscope/py.typed").exists()
    code = """import rankscope
with rankscope.phase("x"): result = rankscope.open("--ranks").messages()
print("rankscope", rankscope.__version__, len(result.json["tables"]["pairs"]), "2 rows" in repr(result))
result.pairs"""
    result = python(code, tmp_path / "site", flags=["-S"], status=1)
    assert result.stdout == f"{traces.rankscope('--version').stdout.strip()} 2 True\n"
    assert "tables need pandas" in result.stderr


def test_phases_nest_and_end_with_an_exception(marked):
    opened = rankscope.open(marked.path)

    def calls(**keywords):
        return dict(opened.profile(**keywords).functions[["function", "calls"]].values)

    assert calls(phase="solve/halo")["MPI_Barrier"] == 6
    assert calls(phase="solve:2")["MPI_Barrier"] == 2
    assert calls()["MPI_Bcast"] == 2 and "MPI_Bcast" not in calls(phase="failing")
    assert calls()["MPI_Scan"] == 2 and "MPI_Allreduce" not in calls()


def test_a_state_gives_way_to_the_one_before(marked):
    opened = rankscope.open(marked.path)
    visits = opened.states(by="state", entity="worker 1").visits
    after_pause = ["idle"]
    assert visits.state.tolist() == ["idle"] + ["working", "idle", "exchanging", "idle"] * 3 + after_pause
    assert visits[visits.state == "working"].holding_s.min() >= 0.019
    assert opened.states(by="level").visits[["entity", "state"]].values.tolist() == [["queue", "full"]]


def test_a_probe_keeps_the_types_of_its_values(marked):
    records = rankscope.open(marked.path).probes(ranks=0)["probe.step"]
    expected = [[0, 1.0, "é0"], [1, 0.5, "é1"], [2, 0.25, "é2"]]
    assert records[["number", "residual", "name"]].values.tolist() == expected
    assert records.number.dtype == "int64"
    assert set(records.huge) == {str(2**70)}


@needs_mpi4py
def test_marks_do_nothing_unrecorded(openmpi, tmp_path):
    command = openmpi.launch(sys.executable, PROGRAMS / "python_marks.py")
    openmpi.run(command, env={"PYTHONPATH": str(PACKAGE)}, cwd=tmp_path)
    assert os.listdir(tmp_path) == ["result.txt"]
    assert (tmp_path / "result.txt").read_text() == "recorded: False"


@needs_mpi4py
def test_the_examples_of_the_manual_run(openmpi, monkeypatch, tmp_path):
    for name, value in (openmpi.environment | {"PYTHONPATH": str(PACKAGE)}).items():
        monkeypatch.setenv(name, value)
    analysis, program = EXAMPLES
    command = openmpi.launch(sys.executable, "-c", program + "assert rankscope.is_recorded()")
    recorded = rankscope.record(command, output="run.trace", tag={"n": 1, "m": 2}, no_io=True)
    assert set(recorded.states(by="state").states.state) == {"computing", "exchanging"}
    again = rankscope.record(command, output="run.trace", note="the second")
    assert "the second" in str(again.info()) and "the second" not in str(recorded.info())
    with pytest.raises(rankscope.Error, match="runs unrecorded.*trace.json"):
        rankscope.record(["true"], output="run.trace/trace.json/run.trace")
    shutil.copytree("run.trace", "other.trace")
    assert "other.trace" in python(analysis).stdout
