"""Meshes that need no recording: DARMA/vt load files, METIS graphs and tables of elements."""

import ctypes
import json
import re
from pathlib import Path

import pytest
from harness.traces import Trace, columns, only, rankscope
from pytest import approx

FIXTURES = Path(__file__).parents[1] / "fixtures/loads"
ELEMENTS = (FIXTURES / "elements.csv").read_text()
LOADS = (FIXTURES / "data.0.json").read_text()


@pytest.fixture
def written(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Trace(tmp_path / name)

    return write


def steps(trace, *names, options=()):
    return columns(trace.table("mesh", "steps", *options), *names)


def brotli(text):
    size, packed = ctypes.c_size_t(1 << 16), ctypes.create_string_buffer(1 << 16)
    compress = ctypes.CDLL("libbrotlienc.so.1").BrotliEncoderCompress
    assert compress(5, 22, 0, ctypes.c_size_t(len(text)), text.encode(), ctypes.byref(size), packed)
    return packed.raw[: size.value]


def loads(*tasks, **more):
    return json.dumps({"phases": [{"id": 0, "tasks": [{"entity": e, "time": t} for e, t in tasks]}], **more})


@pytest.mark.parametrize("name", ["", "data.17.json"])
def test_the_imbalances_of_a_real_vt_run(data, name):
    expected = [0.992946, 4.946724, 0.224330, 0.040500, 0.041967, 0.043018]
    expected += [0.038872, 0.049216, 0.042889, 1.453636, 0.097706]
    assert steps(Trace(data / "loads/vt-32-ranks" / name), "imbalance") == approx(expected, abs=1e-6)


def test_the_best_placement_of_blocks_is_found(data):
    blocks = Trace(data / "loads/synthetic-blocks")
    assert (blocks.summary()["ranks"], steps(blocks, "cost_s")) == (4, [8])
    assert only(blocks.table("balance", "steps", "--method", "greedy", "--foresight"))["computation_s"] == 2


@pytest.mark.parametrize("parts, cut_by_gpmetis", [(16, 1120), (64, 2816)])
def test_the_cut_is_that_of_gpmetis(data, parts, cut_by_gpmetis):
    rows = Trace(data / "graphs/4elt.graph").table("balance", "steps", "--method", "metis", "--parts", parts)
    assert only(rows)["cut"] == approx(cut_by_gpmetis, rel=0.05)


def test_a_graphs_weights_are_no_times_until_they_get_a_unit():
    graph, method = Trace(FIXTURES / "path.graph"), ("--method", "static", "--parts", 1)
    row = only(graph.table("balance", "methods", *method))
    assert (row["predicted_s"], row["load"]) == (None, only(steps(graph, "cost_s")))
    timed = only(graph.table("balance", "methods", *method, "--cost-unit", "1ms"))
    assert timed["predicted_s"] == approx(row["load"] / 1000)


def test_an_element_with_empty_coordinates_has_no_position(written):
    trace = written("t.csv", "id,cost,x,y\n1,2,6000000.001,0\n2,1,,\n")
    assert columns(trace.table("mesh", "elements"), "x") == [6000000.001, None]


def test_one_vt_file_brings_in_its_run_whether_packed_or_not(written):
    written("other.1.json", loads(({"id": 7}, 100)))
    written("data.1.json.br", brotli(LOADS.replace('"id": 1', '"id": 5').replace('"id": 2', '"id": 6')))
    trace = written("data.0.json", LOADS.replace('"to": {"id": 2}', '"to": {"id": 6}'))
    assert steps(trace, "step", "elements", "cost_s", "cut", "halo_bytes") == [(3, 4, 8, 1, 16)]


@pytest.mark.parametrize("migratable, longest", [(True, 1), (False, 2)])
def test_a_task_that_may_not_migrate_stays(written, migratable, longest):
    written("d.1.json", loads())
    trace = written("d.0.json", loads(*(({"id": n, "migratable": migratable}, 1) for n in (1, 2))))
    row = only(trace.table("balance", "steps", "--method", "greedy", "--foresight"))
    assert row["computation_s"] == longest


def test_collections_number_their_tasks_apart_and_phases_may_repeat(written):
    tasks = [({"seq_id": 0, "collection_id": n}, n) for n in (3, 4)]
    metadata = {"phases": {"identical_to_previous": {"list": [1], "range": [[2, 3]]}}}
    trace = written("d.0.json", loads(*tasks, metadata=metadata))
    assert steps(trace, "step", "elements", "cost_s") == [(step, 2, 7) for step in range(4)]


@pytest.mark.parametrize("code", ["000", "001", "010", "011", "100", "101", "110", "111"])
def test_every_format_of_a_graph(written, code):
    size, weight, edge = (text * int(digit) for text, digit in zip(["9 ", "4 ", " 5"], code))
    written("g.part.2", "0\n1\n1\n")
    start = size + weight
    trace = written("g", f"% a pair and a loner\n3 1 {int(code)}\n{start}2{edge}\n{start}1{edge}\n{start}\n")
    assert steps(trace, "cost_s", "cut", "halo_bytes") == [(12 if weight else 3, 1, 10 if edge else 2)]


def test_further_weights_are_metrics_and_two_partitions_are_none(written):
    for parts in (2, 3):
        written(f"g.part.{parts}", "0\n1\n1\n")
    trace = written("g", (FIXTURES / "path.graph").read_text())
    assert steps(trace, "cost_s", "cut", options=["--metric", "weight2"]) == [(7 + 8 + 9, 0)]
    assert "2 partitions" in only(trace.query("mesh")["warnings"])


FORMS = {
    "plain": ELEMENTS,
    "spreadsheet": "\ufeffRun 7\r\n" + ELEMENTS.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "rows reversed": "\n".join(ELEMENTS.splitlines()[:1] + ELEMENTS.splitlines()[:0:-1]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_refines_coarsens_and_moves(written, form):
    trace = written("t.csv", FORMS[form])
    assert steps(trace, "elements", "cost_s", "imbalance", "halo_bytes", "refined", "coarsened") == [
        (2, 2, 1.5 / 1 - 1, 64 + 32, 0, 0),
        (3, 4, 2.75 / 2 - 1, 8 + 8, 1, 0),
        (2, 4, 3 / 2 - 1, 64 + 32, 0, 1),
    ]
    assert steps(trace, "migrated") == [0, 1, 1]
    assert steps(trace, "cost_s", options=["--metric", "flops"]) == [40, 40, 40]


def test_the_header_tells_elements_from_events(written):
    assert steps(written("a.csv", "ID,Cost (ms),Rank,Type\n1,250,0,hex\n"), "cost_s") == [0.25]
    events = written("b.csv", "time (s),type,name,id,cost\n0,enter,f,1,1\n1,leave,f,1,1\n")
    assert columns(events.events(), "function") == ["f"]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("t.csv", "step,id\n0,1\n", "t.csv:1: as a table of elements this lacks cost"),
        ("t.csv", "id,cost\n1,2\n1,3\n", "t.csv:3: element 1 is in step 0 already, on line 2"),
        ("t.csv", "id,cost\n1,-2\n", "t.csv:2: cost is '-2'"),
        ("t.csv", 'id,cost\n1,"1,234"\n', "can be read in two ways"),
        ("g.graph", "2 1\n3\n1\n", "g.graph:2: a neighbour is '3'"),
        ("g.graph", "2 1\n2\n\n", "g.graph:2: vertex 1 has an edge to 2, but line 3 lacks it"),
        ("g.graph", "2 2\n2\n1\n", "g.graph:1: announces 2 edges, but there are 1"),
        ("g.graph", "3 1\n2\n1\n", "g.graph:3: the file ends after 2 of 3 vertices"),
        ("d.0.json", LOADS[:100], "d.0.json: parse error at line 2"),
        ("d.0.json", loads(({"id": 1}, "long")), 'd.0.json: .phases[0].tasks[0].time is "long"'),
        ("d.0.json", loads(({"id": 1}, 1), ({"id": 1}, 1)), "d.0.json: phase 0 has task 1"),
    ],
)
def test_an_error_names_the_place_and_the_cause(written, name, content, message):
    assert message in rankscope("mesh", written(name, content).path, status=2).stderr


def test_other_commands_answer_or_refuse():
    trace = Trace(FIXTURES / "elements.csv")
    for command in ("info", "report"):
        assert "rankscope mesh " in " ".join(trace.query(command)["summary"])
    commands = set(re.findall(r"^  ([a-z]+)  ", rankscope("--help").stdout, re.MULTILINE))
    assert "waits" in commands
    for command in commands - {"record", "calibrate", "view", "doctor"}:
        result = rankscope(command, trace.path, status=None)
        assert result.returncode == 0 or (result.returncode == 2 and "error: " in result.stderr), command
