"""One reader serves every kind of table: each way of typing one gives its values, or names the doubt."""

import json
import shutil
from pathlib import Path

import pytest
from harness.traces import Trace, columns, only, rankscope, select
from pytest import approx

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def written(tmp_path):
    def write(text, name="t.csv"):
        (tmp_path / name).write_text(text)
        return Trace(tmp_path / name)

    return write


def holdings(trace, *options):
    return columns(trace.table("states", "visits", *options), "holding_s")


def states_at(*times, title="time", separator=";"):
    """One entity that goes through a and b, and has no state from the last time on."""
    rows = [(title, "entity", "state"), *zip(times, "eee", ["a", "b", ""])]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "times, expected",
    [
        (("0", "1.500", "2.000,5"), [1500, 500.5]),
        (("0,5", "1,500", "2"), [1, 0.5]),
        (("0", "1,500", "2,250"), [1.5, 0.75]),
        (("0", "1 500", "1\u202f500,25"), [1500, 0.25]),
        (("0", "1'500", "1,00,000"), [1500, 98500]),
        (("\u22121", "+1", "1,5e1"), [2, 14]),
        (("0", "250 ms", "1m30.5s"), [0.25, 90.25]),
        (("10:00:00", "10:00:05", "10:00:15.5"), [5, 10.5]),
        (("11:59 AM", "12:01 PM", "1:00:30 PM"), [120, 3570]),
        (("00:00:00", "1-02:00:00", "2 days, 0:00:00"), [26 * 3600, 22 * 3600]),
        (("31.01.2024 23:59", "01.02.2024 00:01", "02.02.2024"), [120, 86340]),
        (("1/2/24 9:00", "1/3/24 9:00", "1/13/24 9:00 AM"), [86400, 864000]),
        (("01/02/2024 10:00", "01/02/2024 10:01", "01/02/2024 10:03"), [60, 120]),
        (("28 Feb 2024", "Feb 29, 2024", "01-Mar-2024 06:00"), [86400, 30 * 3600]),
    ],
)
def test_spellings_of_times(written, times, expected):
    assert holdings(written(states_at(*times))) == approx(expected)


@pytest.mark.parametrize(
    "times, option, readings",
    [
        (("500", "1.500", "2.000"), "--decimal", {"comma": [1000, 500]}),
        (("1", "1,500", "2,250"), "--decimal", {"comma": [0.5, 0.75], "point": [1499, 750]}),
        (("10:00", "10:30", "12:00"), "--unit", {"min": [30, 90], "h": [1800, 5400]}),
        (("45352", "45352.5", "45353.25"), "--unit", {"days": [43200, 64800], "s": [0.5, 0.75]}),
        (("0", "250 ms", "300"), "--unit", {"ms": [0.25, 0.05]}),
        (
            ("01/01/2023", "01/02/2023", "02/02/2023"),
            "--dates",
            {"dmy": [31 * 86400, 86400], "mdy": [86400, 31 * 86400]},
        ),
    ],
)
def test_a_doubt_is_refused_and_an_option_settles_it(written, times, option, readings):
    trace = written(states_at(*times))
    assert option in rankscope("states", trace.path, status=2).stderr
    for value, expected in readings.items():
        assert holdings(trace, option, value) == approx(expected)


@pytest.mark.parametrize(
    "text, options, message",
    [
        (
            states_at("23:59:50", "00:00:05", "00:00:09"),
            [],
            "t.csv:3: time is '00:00:05', which may be on the next",
        ),
        (
            states_at("0.5", "1,5", "2"),
            [],
            "t.csv:3: time is '1,5', but the column's decimal mark is a point",
        ),
        (states_at("5", "2024-01-01", "7"), [], "t.csv:3: time is '2024-01-01', unlike the cells above"),
        ("Timestamp,Event,Name\n1,Enter,a\n", [], "'Timestamp' has no unit; give it with --unit"),
        ("time,a,b,state\n0,x,p,on\n1,y,q,on\n2,x,q,off\n", [], "--column entity=a"),
        ("id,cost,domain\n1,15,0\n2,5,1\n", [], "--column rank=domain"),
        ("id,cost\n1,2\n#REF!,3\n", [], "t.csv:3: id is '#REF!'"),
        ("id,element,cost\n1,7,1\n", [], "'id' and 'element' could each be the id"),
        ("when,what\n0,a\n1,b\n", [], "'when' and 'what' do not say what this table holds"),
        ("time,state\n0,a\n", ["--column", "entity=who"], "there is no such column, only 'time' and 'state'"),
        ("time,state\n0,a\n", ["--column", "clock=time"], "has only the roles"),
        ("time,state\n0,a\n", ["--unit", "weeks"], "--unit: 'weeks' is none of"),
    ],
)
def test_refusals_name_the_cause(written, text, options, message):
    assert message in rankscope("info", written(text).path, *options, status=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        "id,time (ms),worker,state\n1,0,w 1,idle\n2,5,w 1,busy\n7,15,w 1,\n",
        "time (ms)  worker  state\n---------  ------  -----\n        0  w 1     idle\n"
        "        5  w 1     busy\n       15  w 1\n",
        '# time (ms) worker state\n0 "w 1" idle\n5 "w 1" busy\n15 "w 1" ""\n',
        "| time_ms | worker | state |\n|---|---|---|\n| 0 | w 1 | idle |\n| 5 | w 1 | busy |\n"
        "| 15 | w 1 | |\n",
        "time,worker,state\nms,,\n0,w 1,idle\n5,w 1,busy\n15,w 1,\n",
        'time in ms,worker,state,remark\n0,w 1,idle,"said ""a,\nb"""\n5,w 1,busy,\n15,w 1,,done\n',
    ],
)
def test_layouts_of_one_table(written, text):
    visits = written(text).table("states", "visits")
    assert columns(visits, "entity", "state", "holding_s") == [("w 1", "idle", 0.005), ("w 1", "busy", 0.01)]


def test_options_name_the_columns_and_a_line_says_which_were_taken(written):
    trace = written("when,who,what,why\n0,a,idle,x\n5,a,busy,y\n15,a,,z\n")
    options = ["--column", "time=when", "--column", "entity=who", "--column", "state=what", "--unit", "min"]
    assert holdings(trace, *options) == [300, 600]
    assert trace.query("states", *options)["summary"][-1] == (
        "Columns: time from 'when' in min, entity from 'who', state from 'what'; ignored 'why'."
    )


def test_the_index_of_a_large_table_follows_the_options(written):
    trace = written("time,state,note\n" + "".join(f"{n},{n % 2}x,{'.' * 1100}\n" for n in range(1001)))
    for unit, end in (("s", 1000), ("ms", 1)):
        assert only(trace.table("states", "about", "--unit", unit))["end_s"] == end


def test_a_table_with_both_owner_and_rank_as_mesh_gives_it(written):
    table = written("id,step,rank,cost_s,owner\n0,0,0,3,0\n1,0,1,1,1\n")
    assert only(table.table("mesh", "steps"))["imbalance"] == approx(0.5)


@pytest.mark.parametrize("title", ["partition", "Process", "owner"])
def test_titles_of_owners(written, title):
    trace = written(f"id,cost,{title}\n1,15,0\n2,5,1\n")
    assert only(trace.table("mesh", "steps"))["imbalance"] == 15 / 10 - 1


def test_costs_need_a_unit_to_be_weighed_against_a_machine(written):
    trace = written("id,cost,rank\n1,15,0\n2,5,1\n")
    options = ["--method", "greedy", "--machine", "infiniband"]
    assert "--unit" in rankscope("balance", trace.path, *options, status=2).stderr
    assert trace.table("balance", "steps", *options, "--unit", "ms")[0]["computation_s"] == approx(0.015)


@pytest.mark.parametrize(
    "text, quantity, values",
    [
        (
            "JobID|NNodes|Elapsed|State\n7|1|1-02:00:00|COMPLETED\n8|2|13:00:00|COMPLETED\n",
            "Elapsed",
            [93600, 46800],
        ),
        ("```\np,solve\n-,ms\n1,8\n2,4\n```\n", "solve", [0.008, 0.004]),
        ("p,efficiency\n1,100%\n2,95 %\n", "efficiency", [1, 0.95]),
        ("p,time,verdict\n1,8,ok\n2,4,ok\n4,2,slow\n8,1,slow\n", "time", [8, 4, 2, 1]),
        ("p,code,time\n1,old,8\n2,old,4\n1,new,6\n2,new,3\n", "new", [6, 3]),
        ("region,p=2,p=4,Remarks\nsolve,8,4,checked\nhalo,1,2,checked\n", "halo", [1, 2]),
        ("ranks    wall time\n    1    2m0.5s\n    2    900 ms\n", "wall time", [120.5, 0.9]),
        ("started,p,time\n2024-01-01,1,8\n2024-01-02,2,4\n", "time", [8, 4]),
    ],
)
def test_measurements_as_people_type_them(written, text, quantity, values):
    points = written(text).table("scaling", "points")
    assert columns(select(points, quantity=quantity), "measured") == approx(values)


POINTS = [(p, n, value) for p in (1, 2) for n in (10, 20) for value in (n / p - 1, n / p + 1)]
NESTED = [{"point": [p, n], "values": [value]} for p, n, value in POINTS]
EXTRAP = {
    "nested": json.dumps({"parameters": ["p", "n"], "measurements": {"main": {"time": NESTED}}}, indent=1),
    "lines": "\n".join(
        json.dumps({"params": {"p": p, "n": n}, "callpath": "main", "value": [value]})
        for p, n, value in POINTS
    ),
    "numbered": json.dumps(
        {
            "callpaths": [{"id": 4, "name": "main"}],
            "metrics": [{"id": 5, "name": "time"}],
            "parameters": [{"id": 1, "name": "p"}, {"id": 2, "name": "n"}],
            "coordinates": [
                {
                    "id": id,
                    "parameter_value_pairs": [
                        {"parameter_id": 2, "parameter_value": n},
                        {"parameter_id": 1, "parameter_value": p},
                    ],
                }
                for id, (p, n, _) in enumerate(POINTS)
            ],
            "measurements": [
                {"callpath_id": 4, "metric_id": 5, "coordinate_id": id, "value": value}
                for id, (_, _, value) in enumerate(POINTS)
            ],
        }
    ),
}


@pytest.mark.parametrize("form", EXTRAP)
def test_extraps_json(written, form):
    points = written(EXTRAP[form], "t.json").table("scaling", "points", quantity="main", repeats=2)
    found = {frozenset(row["at"].split(",")): row["measured"] for row in points}
    assert found == {frozenset([f"p={p}", f"n={n}"]): n / p for p, n, _ in POINTS}


@pytest.mark.parametrize(
    "text, message",
    [
        (EXTRAP["lines"].replace("[11.0]", '"fast"', 1), 't.json:2: .value must be a number, and is "fast"'),
        (EXTRAP["nested"][:-20], "t.json: parse error at line"),
        (
            EXTRAP["numbered"].replace('"metric_id": 5', '"metric_id": 6'),
            ".measurements[0].metric_id must be an id",
        ),
    ],
    ids=["value", "cut", "id"],
)
def test_faults_in_extraps_json(written, text, message):
    assert message in rankscope("scaling", written(text, "t.json").path, status=2).stderr


@pytest.mark.parametrize("part", ["a.", '"=,".'])
@pytest.mark.parametrize("form", ["{}b = 1", "[{}b]", 'x = {{y = """a"""", {}b = 1}}'])
def test_a_toml_key_of_many_parts_is_refused(written, tmp_path, part, form):
    path = written("# it's deep\n" + form.format(part * 40000), "deep.toml").path
    for command in (
        ["replay", FIXTURES / "csv/small.csv", "--machine", path],
        ["record", "-o", tmp_path / "t", "--probes", path, "--", "true"],
    ):
        assert "deep.toml:2: a key has more than 16 parts" in rankscope(*command, status=None).stderr


def test_the_files_that_macos_adds_are_ignored(tmp_path):
    folder = shutil.copytree(FIXTURES / "v1/states", tmp_path / "t")
    before = Trace(folder).query("info")
    for file in list(folder.iterdir()):
        (folder / f"._{file.name}").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X" + bytes(200))
    assert Trace(folder).query("info") == before
