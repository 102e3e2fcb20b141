"""`model` on sequences that Python draws from known chains."""

import json
import math
import random
from pathlib import Path

import pytest
from harness.traces import Trace, columns, only, rankscope, select
from pytest import approx

V1 = Path(__file__).parents[1] / "fixtures/model/v1.json"
ODDS = {"a": {"b": 0.7, "c": 0.3}, "b": {"a": 0.5, "c": 0.5}, "c": {"a": 1}}
MEANS = {"a": 1, "b": 2, "c": 0.5}
# For each visit to a there are 0.7 to b and 0.3 + 0.35 to c.
SHARES = {"a": 1 / 2.725, "b": 1.4 / 2.725, "c": 0.325 / 2.725}


def walk(seed, count, odds=ODDS, hold=lambda rng, state: rng.expovariate(1 / MEANS[state]), start="a"):
    """(state, seconds) pairs. The longest key of `odds` that ends the history decides the next state."""
    rng, history, visits = random.Random(seed), start, []
    while len(visits) < count:
        visits.append((history[-1], hold(rng, history[-1])))
        row = next((odds[history[-n:]] for n in (3, 2, 1) if history[-n:] in odds), None)
        if not row:
            break
        history = history[-2:] + rng.choices(list(row), list(row.values()))[0]
    return visits


def unit_time(rng, state):
    return 1


@pytest.fixture
def written(tmp_path):
    def write(*entities):
        lines = ["time,entity,state"]
        for entity, visits in enumerate(entities):
            time = 0
            for state, held in visits:
                lines.append(f"{time:.9f},{entity},{state}")
                time += held
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text("\n".join(lines) + "\n")
        return path

    return write


class Model:
    def __init__(self, *arguments):
        report = json.loads(rankscope("model", *arguments, "--format", "json").stdout)
        self.tables = report["tables"]
        self.kinds = set(columns(report["findings"], "kind"))
        self.states = {row["state"]: row for row in self.tables["states"]}
        self.checks = {row["check"]: row for row in self.tables["checks"]}

    def column(self, name):
        return {state: row[name] for state, row in self.states.items()}


def test_a_known_chain_comes_back(written):
    model = Model(written(walk(1, 30_000)))
    assert model.kinds == set()
    assert all(check["passed"] for check in model.checks.values())
    assert model.column("share") == approx(SHARES, abs=0.01)
    for state, row in model.states.items():
        assert row["mean_holding_s"] == approx(MEANS[state], rel=4 / math.sqrt(row["visits"]))
    assert len(model.tables["transitions"]) == 5
    for row in model.tables["transitions"]:
        error = 0.5 / math.sqrt(model.states[row["from"]]["visits"])
        assert row["probability"] == approx(ODDS[row["from"]][row["to"]], abs=4 * error)


@pytest.mark.parametrize("copies", [1, 8])
def test_intervals_cover_and_checks_stay_quiet_even_if_entities_move_as_one(written, copies):
    models = [Model(written(*[walk(seed, 1000)] * copies)) for seed in range(40)]
    shares = [(row, SHARES[state]) for model in models for state, row in model.states.items()]
    odds = [(row, ODDS[row["from"]][row["to"]]) for model in models for row in model.tables["transitions"]]
    for pairs in (shares, [pair for pair in odds if pair[1] < 1]):
        assert sum(row["low"] <= truth <= row["high"] for row, truth in pairs) >= 0.88 * len(pairs)
        assert sum(row["high"] - row["low"] for row, _ in pairs) < 0.13 * len(pairs)
    assert sum(bool(model.kinds) for model in models) <= 4


def test_cut_off_visits_do_not_count_as_holding_times(written):
    model = Model(written([("a", 0.1), *[("b", 2), ("a", 3)] * 4, ("b", 0)]))
    assert model.column("mean_holding_s") == approx({"a": 3, "b": 2})
    assert model.column("share") == approx({"a": 0.6, "b": 0.4})
    assert model.kinds == {"periodic"}
    assert columns(model.tables["periods"], "period_s", "power") == [approx((5, 1))]
    assert model.checks["memory"]["passed"] is None


@pytest.mark.parametrize("shape, family", [(1, "exponential"), (4, "gamma")])
def test_short_sequences_give_the_true_holding_times(written, shape, family):
    def window(seed):
        visits, left = [], 5
        for state, held in walk(
            seed, 40, hold=lambda rng, state: rng.gammavariate(shape, MEANS[state] / shape)
        ):
            visits.append((state, min(held, left)))
            if (left := left - held) <= 0:
                return [*visits, (state, 0)]

    path = written(*map(window, range(4000)))
    model = Model(path)
    assert model.column("mean_holding_s") == approx(MEANS, rel=0.05)
    assert model.column("deviation_s") == approx({s: m / math.sqrt(shape) for s, m in MEANS.items()}, rel=0.1)
    assert model.column("share") == approx(SHARES, abs=0.015)
    assert model.states["b"]["distribution"] == family
    seen = Trace(path).table("states", "states", entity="all")
    assert dict(columns(seen, "state", "mean_holding_s")) == approx(MEANS, rel=0.05)


def test_a_visit_that_is_cut_off_lasted_at_least_that_long(written):
    # Of the visits to b, one of three ends at 1 s; the one that is cut at 2 s stands for another of 5 s.
    model = Model(written([("a", 1), ("b", 1), ("a", 1), ("b", 5), ("a", 1), ("b", 2), ("b", 0)]))
    assert model.states["b"]["mean_holding_s"] == approx((1 + 5 + 5) / 3)


def test_a_state_that_is_never_left_has_no_holding_time(written):
    assert Model(written([("a", 1), ("b", 1), ("c", 9), ("c", 0)])).column("mean_holding_s")["c"] is None


def test_distributions_are_recognised_and_generated(written, tmp_path):
    draws = {
        "c": lambda rng: 2,
        "e": lambda rng: rng.expovariate(3),
        "g": lambda rng: rng.gammavariate(3, 1),
        "l": lambda rng: rng.lognormvariate(0, 0.8),
        "t": lambda rng: rng.choice([1, 10]),
    }
    ring = {state: {after: 1} for state, after in zip("ceglt", "egltc")}
    path = written(walk(2, 20_000, ring, lambda rng, state: draws[state](rng), "c"))
    first = Model(path, "--generate", "20000", "--save", tmp_path / "again.csv")
    for model in (first, Model(tmp_path / "again.csv")):
        families = ["constant", "exponential", "gamma", "lognormal", "empirical"]
        assert model.column("distribution") == dict(zip("ceglt", families))
        assert (model.states["g"]["shape"], model.states["l"]["shape"]) == approx((3, 0.8), rel=0.12)
        means = {"c": 2, "e": 1 / 3, "g": 3, "l": math.exp(0.32), "t": 5.5}
        assert model.column("mean_holding_s") == approx(means, rel=0.07)


def test_a_second_order_source_is_flagged_fitted_and_generated(written, tmp_path):
    odds = {
        "ba": {"c": 0.9, "b": 0.1},
        "ca": {"b": 0.9, "c": 0.1},
        "a": {"b": 1},
        "b": {"a": 1},
        "c": {"a": 1},
    }
    first = Model(written(walk(3, 20_000, odds)), "--generate", "20000", "--save", tmp_path / "again.csv")
    for model in (first, Model(tmp_path / "again.csv")):
        assert "higher_order" in model.kinds
        assert set(columns(model.tables["contexts"], "order")) == {2}
        assert only(select(model.tables["contexts"], context="b > a", to="c"))["probability"] == approx(
            0.9, abs=0.03
        )
        # Every other transition leaves a, and then takes H(0.9) = 0.469 bits in place of 1.
        assert model.checks["memory"]["effect"] == approx((1 - 0.469) / 2, abs=0.03)


def test_memory_that_skips_a_state_is_found(written):
    odds = {"a": {"b": 0.5, "c": 0.5}, "b": {"d": 1}, "c": {"d": 1}, "d": {"a": 1}, "bda": {"c": 1}}
    model = Model(written(walk(4, 5000, odds, unit_time)))
    assert only(select(model.tables["contexts"], context="b > d > a"))["to"] == "c"


@pytest.mark.parametrize("slower", ["b", "abc"])
def test_drift_is_flagged_even_if_the_shares_stay(written, slower):
    late = [(state, held * (3 if state in slower else 1)) for state, held in walk(6, 2000)]
    model = Model(written(walk(5, 8000) + late))
    assert "not_stationary" in model.kinds
    assert ("poor_prediction" in model.kinds) == (slower == "b")


def test_a_certain_trifle_is_not_flagged(written):
    check = Model(written([("a", 1), ("b", 1)] * 5000 + [("a", 1.02), ("b", 0.98)] * 5000)).checks[
        "stationarity"
    ]
    assert check["p_value"] < 1e-6 and check["passed"]
    assert check["effect"] == approx(0.005, abs=0.001)


def test_runs_are_pooled_by_name_and_compared(written):
    one, alike = written(walk(7, 5000)), written(walk(8, 5000, start="c"))
    pooled = Model(one, alike)
    assert pooled.checks["pooling"]["passed"]
    assert sum(pooled.column("visits").values()) == 10_000
    assert "runs_differ" in Model(one, written(walk(9, 5000, {**ODDS, "a": {"b": 0.3, "c": 0.7}}))).kinds


def test_an_absorbing_state_takes_the_long_run(written):
    odds = {"a": {"b": 0.9, "z": 0.1}, "b": {"a": 1}}
    model = Model(written(*(walk(seed, 1000, odds, unit_time) for seed in range(50))), "--generate", "2000")
    assert "absorbing" in model.kinds
    assert model.column("share") == {"a": 0, "b": 0, "z": 1}
    assert len(model.tables["generated"]) == 2000


def test_a_last_moment_in_a_new_state_does_not(written):
    model = Model(written([("a", 1), ("b", 3)] * 100 + [("tidy", 0.5), ("exit", 0)]))
    assert "absorbing" in model.kinds
    assert model.column("share") == approx({"a": 0.25, "b": 0.75, "tidy": 0, "exit": 0})


def test_disconnected_parts_are_weighted_by_their_time(written):
    left, right = [("a", 1), ("b", 3)] * 100 + [("a", 0)], [("x", 2), ("y", 2)] * 100 + [("x", 0)]
    model = Model(written(left, left, left, right), "--generate", "400")
    assert "disconnected" in model.kinds
    assert model.column("share") == approx({"a": 3 / 16, "b": 9 / 16, "x": 1 / 8, "y": 1 / 8})
    assert columns(model.tables["generated"], "state").count("y") == 50


@pytest.mark.parametrize("reach", [1, 1000])
def test_thousands_of_states_balance(written, reach):
    rng, at, visits = random.Random(10), 0, []
    for _ in range(20):
        for step in range(3000):
            visits.append((f"s{at}", 1))
            at = (at + (1 if reach == 1 else rng.randint(1, reach))) % 3000
    model = Model(written([*visits, ("s0", 1), *visits[1:1500]]))
    inflow = dict.fromkeys(model.states, 0)
    for row in model.tables["transitions"]:
        inflow[row["to"]] += model.states[row["from"]]["share"] * row["probability"]
    assert len(inflow) == 3000 and sum(inflow.values()) == approx(1)
    assert model.column("share") == approx(inflow, abs=1e-10)


def test_a_saved_model_gives_the_same_tables_and_sequence(written, tmp_path):
    path, saved = written(walk(11, 3000, {**ODDS, "ba": {"c": 1}})), tmp_path / "m.json"
    fitted = Model(path, "--save", saved, "--generate", "100", "--seed", "5")
    assert Model("--load", saved, "--generate", "100", "--seed", "5").tables == fitted.tables
    assert Model("--load", saved, "--generate", "100").tables["generated"] != fitted.tables["generated"]
    assert "already exists" in rankscope("model", "--load", V1, "--save", saved, status=2).stderr
    assert Model("--load", V1, "--save", saved, "--force").tables == Model("--load", saved).tables
    second = written(walk(12, 10))
    refused = rankscope("model", path, second, "--generate", "5", "--save", second, "--force", status=2)
    assert "the trace is read from it" in refused.stderr


def test_version_1_is_read_and_its_composites_generate_their_parts(tmp_path):
    model = Model("--load", V1)
    assert model.column("share") == approx({"think": 0.4, "wait": 0.3, "meal": 0.3})
    assert columns(model.tables["composites"], "part", "mean_s") == [("bite", 0.5), ("chew", 1)]
    assert columns(model.tables["periods"], "period_s", "power") == [approx((1.5, 0.3))]
    (tmp_path / "g.csv").write_text(
        rankscope("model", "--load", V1, "--generate", "30000", "--format", "csv").stdout
    )
    shares = {"think": 0.4, "wait": 0.3, "bite": 0.1, "chew": 0.2}
    assert Model(tmp_path / "g.csv").column("share") == approx(shares, abs=0.015)


def test_graphviz_names_are_escaped(tmp_path):
    (tmp_path / "m.json").write_text(V1.read_text().replace('"wait"', json.dumps('say "x" \\N &lt;')))
    Model("--load", tmp_path / "m.json", "--save", tmp_path / "m.dot")
    text = (tmp_path / "m.dot").read_text()
    assert r's1 [label="say \"x\" \\N &amp;lt;\n30.0%' in text
    assert 's0 -> s1 [label="0.75"' in text


@pytest.mark.parametrize(
    "old, new, complaint",
    [
        ('"version": 1', '"version": 2', "version 2"),
        ('"to":1', '"to":3', "/states/0/next/0/to must be a number from 0 to 2"),
        ("0.75", "0.5", "add up to 1, not 0.75"),
        ('"shape":4.0', '"shape":0', "/states/0/shape"),
        ("[0.5,1.5]", "[]", "/states/1/slices"),
        ('"starts":1', '"starts":0', "starts"),
        ('"memory"', '"Memory"', "/checks/0/check must be stationarity, memory"),
        ("[2,2]", "[2,-1]", "/contexts/1/history/1"),
        ('"checks": [', '"checks": ', "line 10"),
    ],
)
def test_a_damaged_model_is_refused_with_the_place(tmp_path, old, new, complaint):
    (tmp_path / "m.json").write_text(V1.read_text().replace(old, new))
    assert complaint in rankscope("model", "--load", tmp_path / "m.json", status=2).stderr


def test_the_time_before_absorption_leads(written):
    path = written([("a", 1), ("b", 3)] * 10 + [("done", 5), ("done", 0)])
    rows = Model(path).tables["before_absorption"]
    assert columns(rows, "state") == ["b", "a"]
    assert columns(rows, "share", "expected_s") == [approx((0.75, 30)), approx((0.25, 10))]
    assert "absorbed after 40.0 s" in rankscope("model", path).stdout.split("semi-Markov")[0]


def test_a_large_effect_within_the_scatter_is_no_pass(written):
    steady = [("a", 1), ("b", 1)] * 225
    path = written(steady + [("c", 100)] + steady * 3)
    check = Model(path).checks["stationarity"]
    assert check["effect"] > 0.2 and check["passed"] is None
    assert "every check" not in " ".join(rankscope("model", path).stdout.split())


def test_an_edited_model_loses_its_intervals_and_checks(tmp_path):
    edited, again = tmp_path / "m.json", tmp_path / "again.json"
    edited.write_text(V1.read_text().replace('"mean_holding_s":1.5', '"mean_holding_s":6.5'))
    assert "do not follow" in rankscope("model", "--load", edited, "--save", again).stderr
    for model in (Model("--load", edited), Model("--load", again)):
        assert model.column("share") == approx({"think": 0.2, "wait": 0.15, "meal": 0.65})
        assert set(model.column("low").values()) == {None} and not model.checks
