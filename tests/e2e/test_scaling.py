"""`scaling` on planted laws, in each kind of file and in runs, and on public measurements."""

import json
from pathlib import Path

import pytest
from harness.traces import columns, only, rankscope, select
from pytest import approx

FIXTURES = Path(__file__).parents[1] / "fixtures/measurements"


def scaling(*arguments):
    return json.loads(rankscope("scaling", *arguments, "--format", "json").stdout)


def predicted(answer, quantity, **where):
    return only(select(answer["tables"]["predictions"], quantity=quantity, **where))


@pytest.fixture
def written(tmp_path):
    def write(text, name="times.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def runs(written):
    """Each rank computes for 1 + 24/p seconds, and then spends p/2 in MPI_Allreduce."""

    def run(p):
        work, end = 1 + 24 / p, 1 + 24 / p + p / 2
        steps = [(0, "Enter", "solve"), (work, "Leave", "solve")]
        steps += [(work, "Enter", "MPI_Allreduce"), (end, "Leave", "MPI_Allreduce")]
        rows = [f"{time},{kind},{name},{rank}\n" for rank in range(p) for time, kind, name in steps]
        return written("Timestamp (s),Event Type,Name,Process\n" + "".join(rows), f"{p}.csv")

    return [run(p) for p in (1, 2, 3, 4, 6)]


@pytest.mark.parametrize("name", ["wide.csv", "long.csv", "by_setting.csv", "extrap.txt"])
def test_each_layout_gives_the_planted_laws(name):
    answer = scaling(FIXTURES / name, "--at", "p=64,128")
    formulas = {row["quantity"]: row["formula"] for row in answer["tables"]["models"]}
    assert formulas == {"solve": "1.5 + 64 / p", "halo": "0.25 * p"}
    assert predicted(answer, "solve", at="p=128")["value"] == approx(2)
    assert "halo will take the most" in only(answer["findings"])["message"]
    assert answer["warnings"] == []


def test_a_spreadsheets_table_with_a_parameter_of_its_own(written):
    table = written("Dinner\n\nphilosophers;time [ms];host\n2;2,5;a\n4;4,5;b\n8;8,5;c\n")
    assert predicted(scaling(table, "--at", "16"), "time", at="philosophers=16")["value"] == approx(0.0165)


def test_a_column_can_be_chosen_as_a_second_parameter(written):
    rows = [f"{p},{cells},{cells / p}\n" for p in (1, 2, 4, 8) for cells in (80, 160, 240, 320)]
    table = written("p,cells,time\n" + "".join(rows))
    answer = scaling(table, "--parameter", "p,cells", "--at", "p=16,cells=640")
    assert predicted(answer, "time")["value"] == approx(40)


def test_three_parameters(written):
    values = (1, 2, 4, 8)
    rows = [f"{p},{n},{t},{5 + n * n / (p * t)}\n" for p in values for n in values for t in values]
    answer = scaling(written("p,n,threads,time\n" + "".join(rows)))
    assert predicted(answer, "time", at="p=8,n=16,threads=8")["value"] == approx(9)
    assert predicted(answer, "time", at="p=16,n=16,threads=16")["value"] == approx(6)


def test_extrap_with_two_parameters_metrics_and_call_paths(written):
    grid = [(p, n) for p in (2, 4, 8) for n in (10, 20, 40)]
    text = "PARAMETER p n\nPOINTS " + " ".join(f"({p} {n})" for p, n in grid) + "\n"
    for region, factor in (("main", 4), ("main->a", 1), ("main->b", 3)):
        text += f"REGION {region}\nMETRIC time\n" + "".join(f"DATA {factor * n / p}\n" for p, n in grid)
    text += "METRIC visits\n" + "".join(f"DATA {p}\n" for p, n in grid)
    answer = scaling(written(text, "input.txt"), "--at", "p=16,n=80")
    assert predicted(answer, "main->b: time")["value"] == approx(15)
    assert predicted(answer, "main->b: visits")["value"] == approx(16)
    assert "main->b: time will take the most" in only(answer["findings"])["message"]


def test_runs_give_time_efficiency_and_the_call_that_will_dominate(runs):
    answer = scaling(*runs, "--at", "p=12")
    run_time = predicted(answer, "run_time")
    # The time falls and then rises, but its parts are exact.
    assert run_time["value"] == approx(9) and 6 < run_time["low"] < 9 < run_time["high"] < 12
    assert run_time["no_change"] == approx(1 + 24 / 6 + 6 / 2)
    assert predicted(answer, "MPI_Allreduce")["value"] == approx(6)
    parallel = predicted(answer, "parallel")
    assert parallel["value"] == approx(3 / 9, rel=0.1)
    assert 0.2 < parallel["low"] < 3 / 9 < parallel["high"] < 0.5
    assert "MPI_Allreduce will take the most" in answer["findings"][0]["message"]
    assert "overtakes computation" in answer["findings"][0]["message"]


def test_values_that_move_with_the_ranks_are_one_parameter_with_two_names(runs):
    options = [*runs, "--values", "N=10,20,30,40,60", "--quantity", "allreduce"]
    for at in ("N=120", "ranks=12"):
        row = only(scaling(*options, "--at", at)["tables"]["predictions"])
        assert (row["at"], row["value"]) == (at, approx(6))
    assert "moves with" in rankscope("scaling", *options, "--at", "N=120,p=6", status=2).stderr


def test_tags_are_parameters_and_equal_settings_are_repeats(openmpi):
    command = openmpi.launch(openmpi.compile("ring.c"), ranks=2)
    traces = [openmpi.record(command, options=["--tag", f"N={n}"]).path for n in (2, 2, 4)]
    answer = scaling(*traces)
    points = select(answer["tables"]["points"], quantity="run_time")
    assert columns(points, "at", "repeats") == [("N=2", 2), ("N=4", 1)]
    row = predicted(answer, "run_time", at="N=16")
    assert (row["value"], row["low"], row["withheld"], row["next_run"]) == (
        None,
        None,
        "too_few_points",
        "N=8",
    )
    assert "too few for an interval" in " ".join(answer["warnings"])
    assert any("ring.c:" in row["site"] for row in select(answer["tables"]["models"], kind="site"))


def test_a_run_that_is_held_out_does_not_shape_the_law(written):
    answer = scaling(written("p,time\n1,10\n2,20\n3,30\n4,40\n8,160\n"), "--hold-out", "p=8")
    row = only(answer["tables"]["held_out"])
    assert (row["predicted"], row["error"], row["held"]) == (approx(80), approx(-0.5), False)


def test_a_long_reach_is_warned_of():
    assert "too far" in only(scaling(FIXTURES / "wide.csv", "--at", "p=256")["warnings"])
    rows = scaling(FIXTURES / "wide.csv", "--at", "p=4096")["tables"]["predictions"]
    assert set(columns(rows, "value", "withheld", "next_run")) == {(None, "too_wide", "p=64")}


@pytest.mark.parametrize(
    "text, options, message",
    [
        ("p,time\n1,3\n2,4x\n4,5\n", [], "times.csv:3: time is '4x'"),
        ("p,time\n2,3\n2,4\n", [], "no parameter varies"),
        ("p,time\n1,3\n2,4\n", ["--at", "q=4"], "no parameter 'q'"),
        ("p,time\n1,3\n2,4\n", ["--at", "p=0"], "not a positive number"),
        ("p,time\n1,3\n2,4\n", ["--hold-out", "p=4"], "nothing was measured there"),
        ("p,time\n1,3\n2,4\n", ["--quantity", "tme"], "did you mean 'time'"),
        ("PARAMETER p\nPOINTS 1 2\nREGION a\nDATA 1\nREGION b\n", [], "times.csv:5: region 'a' ends after 1"),
    ],
)
def test_refusals_name_the_cause(written, text, options, message):
    assert message in rankscope("scaling", written(text), *options, status=2).stderr


def test_other_commands_point_to_scaling():
    assert "use 'rankscope scaling" in rankscope("report", FIXTURES / "long.csv", status=2).stderr


def test_epoch_on_8_ranks_from_fewer(data):
    runs = sorted((data / "paraver/epoch").glob("*.prv.gz"))
    rows = scaling(*runs, "--hold-out", "p=8")["tables"]["held_out"]
    assert abs(only(select(rows, quantity="run_time"))["error"]) < 0.05  # A plain 1/p is 18% too low.
    # It is 0.957, and 0.974 on 4 ranks.
    parallel = only(select(rows, quantity="parallel"))["predicted"]
    assert parallel == approx(0.957077, rel=0.07) and parallel < 0.974


def test_relearn_at_its_largest_size_from_the_others(data):
    rows = scaling(data / "scaling/relearn_data.txt", "--hold-out", "n=9000")["tables"]["held_out"]
    row = only(select(rows, quantity="main()", at="p=512,n=9000"))
    assert row["measured"] == 2536.75 and abs(row["error"]) < 0.05


def test_a_steep_rise_that_no_law_fits_is_not_a_constant(written):
    row = predicted(scaling(written("p,time\n1,1\n2,9\n4,300\n"), "--at", "p=8"), "time")
    assert (row["value"], row["withheld"], row["no_change"]) == (None, "too_wide", 300)


@pytest.mark.parametrize("whole", [1, 100])
def test_efficiency_and_speed_up_follow_amdahls_law(written, whole):
    rows = [f"{p},{whole / (0.9 + 0.1 * p)},{p / (0.9 + 0.1 * p)}\n" for p in (1, 2, 4, 8, 16)]
    answer = scaling(written("p,efficiency,speed-up\n" + "".join(rows)), "--at", "p=91")
    assert predicted(answer, "efficiency")["value"] == approx(whole / 10)
    assert predicted(answer, "speed-up")["value"] == approx(9.1)


def test_a_law_that_is_negative_at_the_target_gives_no_prediction(written):
    table = written("p,time\n" + "".join(f"{p},{p - 8}\n" for p in (10, 20, 30, 40, 50)))
    answer = scaling(table, "--at", "p=5")
    assert columns(answer["tables"]["predictions"], "value", "low", "withheld") == [(None, None, "negative")]
    assert "the law is negative there; a run at p=7 would help most" in answer["summary"][0]


def test_a_text_that_is_the_same_in_every_row_names_nothing(written):
    answer = scaling(written("p,machine,time\n1,big,8\n2,big,4\n4,big,2\n"))
    assert columns(answer["tables"]["models"], "quantity", "formula") == [("time", "8 / p")]


def test_a_row_of_totals_is_no_measurement(written):
    rows = "p,time\n1,8\n2,4\n4,2\nTotal,14\n"
    assert "times.csv:5: p is 'Total'" in rankscope("scaling", written(rows), status=2).stderr
    answer = scaling(written("region,p=1,p=2,p=4\na,8,4,2\nb,1,1,1\nTotal,9,5,3\n"))
    assert "Total" not in only(answer["findings"])["message"]


def test_the_line_on_columns_names_a_chosen_parameter(written):
    table = written("edge,cells,time\n1,1,2\n2,8,16\n3,27,54\n4,64,128\n")
    summary = " ".join(scaling(table, "--parameter", "cells", "--at", "cells=128")["summary"])
    assert "--parameter makes 'cells' a parameter" in summary
