"""Every analysis gives the same answer on the command line, over HTTP and in Python."""

import json
import shlex
from dataclasses import dataclass, field
from urllib.parse import urlencode

import pandas
import pytest
import rankscope as package

from harness.paths import RANKSCOPE, REPOSITORY
from harness.traces import Trace, rankscope
from harness.viewer import viewing

pytestmark = pytest.mark.filterwarnings("ignore::rankscope.TraceWarning")
COMMANDS = json.loads(rankscope("reference", "--format", "json").stdout)["commands"]


@dataclass
class Case:
    """The same options as they are typed, and as keywords. Results quote them, so the units are alike."""

    typed: str = ""
    keywords: dict = field(default_factory=dict)
    traces: tuple = ("marked",)
    writes: str = ""


TWO = ("marked", "ring")
FILTERED = Case("--ranks 0 --from 0.001s --phase solve", {"ranks": [0], "from_": 0.001, "phase": "solve"})
# A command that is not named here gets the plain case and the filtered one.
CASES = {
    "report": [Case("--gains", {"gains": True}), Case("--html out", {"html": "out"}, writes="out")],
    "efficiency": [FILTERED, Case(traces=TWO)],
    "diff": [Case("--fail-over 900000%", {"fail_over": 9000}, TWO)],
    "patterns": [FILTERED, Case("--list", {"list": True})],
    "replay": [
        Case(
            "--latency 5e-06s --bandwidth 1000000000B/s --sweep cpu_speed=1,2",
            {"latency": 5e-6, "bandwidth": 1e9, "sweep": {"cpu_speed": [1, 2]}},
        ),
        Case("--save out", {"save": "out"}, writes="out"),
    ],
    "mesh": [Case(traces=("mesh",))],
    "balance": [
        Case(
            "--method blocks --method greedy --parts 2,3 --partition-time 1ms",
            {"method": ["blocks", "greedy"], "parts": [2, 3], "partition_time": 0.001},
            ("mesh",),
        )
    ],
    "states": [
        FILTERED,
        Case("--vector counts --save out", {"vector": "counts", "save": "out"}, writes="out"),
    ],
    "model": [Case(traces=TWO), Case("--save out.json", {"save": "out.json"}, writes="out.json")],
    "scaling": [Case("--values N=2,4 --at N=8", {"values": {"N": [2, 4]}, "at": {"N": 8}}, TWO)],
    "export": [Case("--as chrome --output out", {"as_": "chrome", "output": "out"}, writes="out")],
}


def every_case():
    for name in (command["name"] for command in COMMANDS if command["is_analysis"]):
        for case in CASES.get(name, [Case(), FILTERED]):
            yield pytest.param(name, case, id=f"{name} {case.typed}".strip())


def query_of(typed):
    options = (shlex.split(option) for option in typed.split("--")[1:])
    return urlencode([(words[0], words[1] if words[1:] else "1") for words in options])


def repeatable(answer):
    """Without the one column that is measured afresh each time."""
    tables = {
        name: [row | {"partitioner_cpu_s": None} if "partitioner_cpu_s" in row else row for row in rows]
        for name, rows in answer["tables"].items()
    }
    return answer | {"tables": tables}


def rows_of(table):
    def plain(value):
        return None if pandas.isna(value) is True else value

    return [dict(zip(table.columns, map(plain, row))) for row in table.astype(object).values]


@pytest.fixture
def traces(marked, ring, tmp_path):
    mesh = Trace(REPOSITORY / "tests/fixtures/v1/mesh").copy(tmp_path / "mesh.trace")
    return {"marked": marked, "ring": ring, "mesh": mesh}


@pytest.mark.parametrize("name, case", every_case())
def test_the_three_front_ends_agree(name, case, traces, tmp_path, monkeypatch):
    paths = [traces[trace].path for trace in case.traces]
    folders = {front_end: tmp_path / front_end for front_end in ("shell", "http", "python")}
    for folder in folders.values():
        folder.mkdir()

    printed = rankscope(name, *paths, "--format", "json", *shlex.split(case.typed), cwd=folders["shell"])
    expected = repeatable(json.loads(printed.stdout))
    assert expected["command"] == name and expected["tables"]

    monkeypatch.chdir(folders["python"])
    result = getattr(package.open(*paths, program=RANKSCOPE), name)(**case.keywords)
    assert repeatable(result.json) == expected
    assert {table: rows_of(result[table]) for table in result} == result.json["tables"]
    assert rows_of(result.findings) == expected["findings"]

    with viewing(Trace(paths[0]), *paths[1:], cwd=folders["http"]) as viewer:
        status, body = viewer.get(f"/api/command/{name}?{query_of(case.typed)}")
    if case.writes:
        assert status == 400 and "offers no command" in json.loads(body)["error"]
        assert not (folders["http"] / case.writes).exists()
        assert (folders["python"] / case.writes).read_bytes() == (folders["shell"] / case.writes).read_bytes()
    else:
        assert status == 200 and repeatable(json.loads(body)) == expected


def test_a_saved_model_takes_the_place_of_the_viewers_trace(ring, tmp_path):
    saved = tmp_path / "model.json"
    rankscope("model", ring.path, "--save", saved)
    expected = json.loads(rankscope("model", "--load", saved, "--format", "json").stdout)
    with viewing(ring, cwd=tmp_path) as viewer:
        text = json.dumps(json.loads(saved.read_text()), separators=(",", ":"))
        status, body = viewer.get(f"/api/command/model?{urlencode({'trace': 0, 'load': text})}")
    assert status == 200 and json.loads(body)["tables"] == expected["tables"]


def test_http_offers_nothing_but_analyses_of_its_traces(ring, tmp_path):
    others = [command["name"] for command in COMMANDS if not command["is_analysis"]]
    assert {"record", "calibrate", "view", "reference"} <= set(others)
    with viewing(ring, cwd=tmp_path) as viewer:
        for route in [*others, f"probes?list={tmp_path}/app", f"balance?method={tmp_path}/plugin.so"]:
            status, body = viewer.get(f"/api/command/{route}")
            assert status == 400 and "offers no command" in json.loads(body)["error"], route


def test_doctor_makes_the_same_checks_in_python(tmp_path):
    printed = json.loads(rankscope("doctor", tmp_path, "--format", "json", status=None).stdout)
    result = package.doctor(tmp_path, program=RANKSCOPE)
    first_columns = {name: table.iloc[:, 0].tolist() for name, table in result.items()}
    assert first_columns == {
        name: [[*row.values()][0] for row in rows] for name, rows in printed["tables"].items()
    }
    assert any(first_columns.values())


def test_python_has_every_command_that_answers_and_ends():
    for name in {command["name"] for command in COMMANDS} - {"view", "reference"}:
        assert hasattr(package.Trace, name) or name in package.__all__, name
