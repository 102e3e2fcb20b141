"""A chain that is fitted at a few sizes predicts others; the examples record the states they go through."""

import heapq
import json
import random
import re

import pytest

from harness.paths import BUILD
from harness.traces import Trace, only, rankscope, select


def write_run(path, size):
    """Work of 2 s leads to a queue of `size` s, or with odds 1 / size to a repair of 1 s."""
    draw = random.Random(size)
    lines = ["time,entity,state"]
    for entity in range(size):
        time = 0.0
        for _ in range(4000):
            after = ("repair", 1) if draw.random() < 1 / size else ("queue", size)
            for state, mean in (("work", 2), after):
                lines.append(f"{time:.6f},{entity},{state}")
                time += mean * draw.uniform(0.5, 1.5)
        lines.append(f"{time:.6f},{entity},")
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chains")
    return [*(write_run(folder / f"{size}.csv", size) for size in range(2, 7)), "--values", "N=2,3,4,5,6"]


def test_a_planted_family_of_chains_is_predicted_far_away(runs):
    report = json.loads(
        rankscope("scaling", *runs, "--at", "N=20", "--useful", "work", "--format", "json").stdout
    )
    turn = 2 + 1 / 20 + 19
    expected = {
        "useful_share": 2 / turn,
        "share:queue": 19 / turn,
        "throughput:work": 20 / turn,
        "holding:queue": 20,
    }
    for quantity, value in expected.items():
        row = only(select(report["tables"]["predictions"], quantity=quantity, at="N=20"))
        assert row["value"] == pytest.approx(value, rel=0.05), quantity
        assert row["low"] <= value <= row["high"], quantity
    shares = [row["value"] for row in report["tables"]["predictions"] if row["quantity"].startswith("share:")]
    assert sum(shares) == pytest.approx(1)


def write_queue(path, size, seats):
    """Each thinks for 20 s and then eats for 4 s, on average, in one of so many seats."""
    draw = random.Random(size)
    lines = ["time,entity,state", *(f"0,{entity},think" for entity in range(size))]
    hungry, free = sorted((draw.expovariate(1 / 20), entity) for entity in range(size)), [0.0] * seats
    for _ in range(2500):
        time, entity = heapq.heappop(hungry)
        start = max(time, heapq.heappop(free))
        end = start + draw.expovariate(1 / 4)
        lines += [f"{time:.6f},{entity},queue", f"{start:.6f},{entity},eat", f"{end:.6f},{entity},think"]
        heapq.heappush(free, end)
        heapq.heappush(hungry, (end + draw.expovariate(1 / 20), entity))
    path.write_text("\n".join(lines))
    return path


def queue_at_40(folder, seats):
    sizes = (5, 6, 7, 8, 10)
    paths = [write_queue(folder / f"{size}.csv", size, seats(size)) for size in sizes]
    options = ["--values", "N=5,6,7,8,10", "--at", "N=40", "--format", "json"]
    return json.loads(rankscope("scaling", *paths, *options).stdout)["tables"]


def test_a_resource_is_found_and_bounds_the_throughput(tmp_path):
    tables = queue_at_40(tmp_path, lambda size: 2)
    resource = only(tables["resources"])
    assert (resource["queue"], resource["states"], resource["capacity"]) == ("queue", "eat", 2)
    meals = only(select(tables["predictions"], quantity="throughput:eat"))
    assert meals["value"] == pytest.approx(2 / 4, rel=0.03)
    assert meals["high"] <= resource["limit_per_s"] * (1 + 1e-9) < 1.05 * 2 / 4
    wait = only(select(tables["predictions"], quantity="holding:queue"))
    assert wait["value"] == pytest.approx(40 * 4 / 2 - 24, rel=0.05)


def test_seats_that_grow_with_the_table_bound_nothing(tmp_path):
    assert queue_at_40(tmp_path, lambda size: size // 3)["resources"] == []


def test_an_unknown_useful_state_is_refused(runs):
    result = rankscope("scaling", *runs, "--useful", "wrok", status=2)
    assert "did you mean 'work'" in result.stderr


def test_the_philosophers_meals_are_their_visits_and_five_forks_feed_two(tmp_path):
    result = rankscope("record", "-o", tmp_path / "t", "--", BUILD / "examples" / "philosophers", 5, 0.3)
    trace = Trace(tmp_path / "t")
    meals = int(re.search(r"ate (\d+) meals", result.stdout)[1])
    assert only(trace.table("states", "states", entity="all", state="eating"))["visits"] == meals
    counts = [row["state"] for row in trace.table("states", "states", "--vector", "counts")]
    assert counts and not any(re.search(r"[345] eating", state) for state in counts)


def test_each_ticket_is_one_visit(openmpi):
    trace = openmpi.record(openmpi.launch(BUILD / "examples" / "tickets", 0.3, ranks=4))
    issued = int(re.search(r"issued (\d+) tickets", trace.result.stdout)[1])
    assert only(trace.table("states", "states", entity="all", state="working"))["visits"] == issued


def test_a_useful_state_inside_a_composite_is_explained(runs):
    recipe = ["--transform", "aggregate turn=work,queue"]
    result = rankscope("scaling", *runs, *recipe, "--useful", "queue", status=2)
    assert "part of the composite state 'turn'" in result.stderr


def test_an_end_state_is_left_out_with_a_warning(tmp_path):
    rows = "".join(f"{4 * turn},e,a\n{4 * turn + 1},e,b\n" for turn in range(10))
    paths = [tmp_path / f"{size}.csv" for size in (1, 2, 3)]
    for path in paths:
        path.write_text(f"time,entity,state\n{rows}40,e,done\n50,e,\n")
    report = json.loads(rankscope("scaling", *paths, "--values", "N=1,2,3", "--format", "json").stdout)
    assert "leaves out 'done'" in " ".join(report["warnings"])
    row = only(select(report["tables"]["predictions"], quantity="share:b", at="N=6"))
    assert row["value"] == pytest.approx(0.75)
