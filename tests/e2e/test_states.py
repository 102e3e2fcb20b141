"""`states` on tables that were drawn from known sources."""

import itertools
import json
import random

import pytest
from harness.traces import columns, only, rankscope, select
from pytest import approx


def write_visits(path, entities):
    """`entities` gives each one's (state, holding time) pairs."""
    lines = ["time,entity,state"]
    for entity, visits in entities.items():
        time = 0
        for state, holding in visits:
            lines.append(f"{time:.9f},{entity},{state}")
            time += holding
        lines.append(f"{time:.9f},{entity},")
    path.write_text("\n".join(lines) + "\n")
    return path


def tables(path, *options):
    answer = rankscope("states", path, "--format", "json", *options)
    return json.loads(answer.stdout)["tables"]


def periods_of(path):
    return tables(path, "--table", "periods")["periods"]


def draw_chain(odds, means, count, seed):
    dice = random.Random(seed)
    state = next(iter(odds))
    for _ in range(count):
        yield state, dice.expovariate(1 / means[state])
        state = dice.choices(list(odds[state]), odds[state].values())[0]


ODDS = {"a": {"b": 0.75, "c": 0.25}, "b": {"a": 1}, "c": {"a": 1}}
MEANS = {"a": 0.01, "b": 0.02, "c": 0.1}


@pytest.fixture
def small(tmp_path):
    entities = {"p": [("on", 1), ("off", 3), ("on", 2), ("off", 4)], "q": [("off", 5), ("on", 5)]}
    return write_visits(tmp_path / "small.csv", entities)


def test_a_known_chain_comes_back(tmp_path):
    found = tables(write_visits(tmp_path / "t.csv", {"e": draw_chain(ODDS, MEANS, 20000, 1)}))
    for state, share in {"a": 0.2, "b": 0.3, "c": 0.5}.items():
        row = only(select(found["states"], state=state))
        assert row["share"] == approx(share, abs=0.025)
        assert row["mean_holding_s"] == approx(MEANS[state], rel=0.07)
        assert sum(columns(select(found["holding"], state=state), "count")) == row["visits"]
        assert select(found["occupancy"], state=state)[-1]["share"] == approx(row["share"])
        assert sum(columns(select(found["spectrum"], state=state), "power")) == approx(1, abs=0.15)
    assert only(select(found["transitions"], to="b"))["probability"] == approx(0.75, abs=0.015)
    assert len(found["visits"]) == 20000 and len(found["order"]) == 500 >= len(found["timeline"])


@pytest.mark.parametrize("count", [40, 400, 20000])
@pytest.mark.parametrize("seed", range(3))
def test_a_memoryless_chain_has_no_period(tmp_path, count, seed):
    assert periods_of(write_visits(tmp_path / "t.csv", {"e": draw_chain(ODDS, MEANS, count, seed)})) == []


@pytest.mark.parametrize(
    "parts, cycles, jitter",
    [
        ([0.5, 0.5], 3.4, 0),
        ([0.1, 0.9], 7.5, 0),
        ([0.3, 0.7], 20, 0.05),
        ([0.02, 0.98], 300, 0),
        ([0.3, 0.7], 1000, 0.2),
        ([0.08, 0.92], 1850, 0),
        ([0.3, 0.7], 40000, 0),
        ([0.2, 0.2, 0.2, 0.4], 200, 0.02),  # the second harmonic is the strongest
    ],
)
def test_a_planted_period_comes_first(tmp_path, parts, cycles, jitter):
    dice = random.Random(1)
    cycle = itertools.cycle(zip(itertools.cycle("ab"), parts))
    visits = [
        (state, 0.037 * part * dice.uniform(1 - jitter, 1 + jitter))
        for state, part in itertools.islice(cycle, round(cycles * len(parts)))
    ]
    found = periods_of(write_visits(tmp_path / "t.csv", {"e": visits}))
    assert columns(found, "period_s") == approx([0.037] * 2, rel=0.02)


def test_entities_in_opposite_phase_do_not_cancel(tmp_path):
    entities = {"p": [("a", 1), ("b", 1)] * 100, "q": [("b", 1), ("a", 1)] * 100}
    assert periods_of(write_visits(tmp_path / "t.csv", entities))[0]["period_s"] == approx(2, rel=0.02)


def test_pooled_rows_come_before_each_entity(small):
    assert columns(tables(small)["states"], "entity", "state", "share") == [
        ("all", "off", 0.6),
        ("all", "on", 0.4),
        ("p", "off", 0.7),
        ("p", "on", 0.3),
        ("q", "off", 0.5),
        ("q", "on", 0.5),
    ]


def test_a_window_clips_the_visits_of_the_chosen_entity(small):
    found = tables(small, "--entity", "p", "--from", "2s", "--to", "5s")
    assert columns(found["timeline"], "entity", "start_s", "end_s", "state") == [
        ("p", 2, 4, "off"),
        ("p", 4, 5, "on"),
    ]


def test_a_long_timeline_gives_each_bins_main_state(small):
    found = tables(small, "--entity", "p", "--points", "2")
    assert columns(found["timeline"], "start_s", "end_s", "state") == [(0, 10, "off")]


def test_a_saved_recipe_gives_the_same_states(small, tmp_path):
    recipe = tmp_path / "r.recipe"
    first = tables(small, "--transform", "clip from=1s", "--vector", "counts", "--save", recipe)
    # Both are off for 3 s, both on for 1 s, and they differ for 5 s.
    assert columns(first["states"], "share") == approx([5 / 9, 3 / 9, 1 / 9])
    assert tables(small, "--recipe", recipe)["states"] == first["states"]
    again = rankscope("states", small, "--vector", "whole", "--save", recipe, status=2)
    assert "already exists" in again.stderr


def test_text_draws_the_states_against_time(small):
    assert (
        "|" + "f" * 32 + "o" * 32 + "|"
        in rankscope("states", small, "--show", "all", "--transform", "merge free=off").stdout
    )


def test_an_empty_selection_says_so(small):
    assert "holds no states" in rankscope("states", small, "--from", "20s", "--show", "all").stdout


@pytest.mark.parametrize(
    "option, value, advice",
    [("--by", "stat", "'state'"), ("--entity", "r", "p and q"), ("--show", "spectra", "'spectrum'")],
)
def test_an_unknown_name_gets_advice(small, option, value, advice):
    assert advice in rankscope("states", small, option, value, status=2).stderr


@pytest.mark.parametrize(
    "text, expected",
    [
        ("start,end,entity,state\n1,2,e,b\n0,1,e,a\n8,20,e,a\n", [("a", 1), ("b", 1), ("a", 12)]),
        ("start,duration (ms),state\n0,1000,a\n1,500,b\n8,2000,a\n", [("a", 1), ("b", 0.5), ("a", 2)]),
        ("time,state\n2024-02-28 23:59:59.5,a\n2024-03-01T01:00+01:00,\n", [("a", 86400.5)]),
        ("time (min),state\n0,a\n1.5,\n", [("a", 90)]),
        ("time (h),state\n0,a\n0.123456789,\n", [("a", approx(444.4444404))]),
        ("time,philosopher,state\n0,p,a\n1,q,b\n3,q,\n", [("a", 3), ("b", 2)]),
    ],
)
def test_layouts_of_a_table(tmp_path, text, expected):
    (tmp_path / "t.csv").write_text(text)
    found = tables(tmp_path / "t.csv")
    assert columns(found["visits"], "state", "holding_s") == expected
    assert columns(found["transitions"], "from", "to") == [("a", "b")] * text.startswith("start")


def test_milliseconds_since_1970_get_advice(tmp_path):
    (tmp_path / "t.csv").write_text("time,state\n1700000000000,a\n1700000001000,b\n")
    assert "--unit ms" in rankscope("states", tmp_path / "t.csv", status=2).stderr


@pytest.mark.parametrize("command", ["states", "model"])
def test_a_misspelt_state_in_a_list_is_a_warning(small, command):
    assert "no state 'offf'" in rankscope(command, small, "--transform", "merge x=on,offf").stderr


def test_one_of_several_variables_is_taken(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("time,variable,state\n0,job,a\n0,use,x\n1,job,b\n4,use,y\n")
    assert columns(tables(path)["states"], "state", "share") == [("b", 0.75), ("a", 0.25)]
    assert "--by also offers use" in rankscope("model", path).stdout


@pytest.fixture
def loop(tmp_path):
    """Each of 200 trips calls three functions of MPI. Only the first has no work before it."""
    rows = ["Timestamp (s),Event Type,Name\n"]
    for trip in range(200):
        for start, end, name in ((0, 1, "MPI_Irecv"), (3, 4, "MPI_Send"), (7, 10, "MPI_Wait")):
            rows += [f"{10 * trip + start},Enter,{name}\n", f"{10 * trip + end},Leave,{name}\n"]
    (tmp_path / "loop.csv").write_text("".join(rows))
    return tmp_path / "loop.csv"


def test_by_site_a_fixed_loop_leaves_no_choice(loop):
    found = tables(loop, "--by", "site")
    assert set(columns(found["transitions"], "probability")) == {1}
    assert dict(columns(found["states"], "state", "mean_holding_s")) == {
        "before MPI_Irecv": 0,
        "MPI_Irecv": 1,
        "before MPI_Send": 2,
        "MPI_Send": 1,
        "before MPI_Wait": 3,
        "MPI_Wait": 3,
    }


@pytest.mark.parametrize("options", [[], ["--by", "function"]])
def test_a_model_finds_the_fixed_loop_unasked(loop, options):
    answer = json.loads(rankscope("model", loop, "--format", "json", *options).stdout)
    assert "100.0% of the transitions leave no choice" in " ".join(answer["summary"])
    assert columns(answer["tables"]["fixed"], "run") == [1] * 6
    assert sum(columns(answer["tables"]["fixed"], "mean_holding_s")) == approx(10)


def test_by_site_names_the_line(ring):
    states = columns(ring.table("states", "states", "--by", "site", "--entity", "0"), "state")
    line = ring.site("send").split("/")[-1]
    assert {f"before MPI_Send at {line}", f"MPI_Send at {line}"} <= set(states)
