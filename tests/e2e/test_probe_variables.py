"""Variables in probes, and the probes' own time, against what programs/variables.* and probed.c plant."""

import json
import statistics

import pytest
from harness.paths import site
from harness.traces import columns, only, rankscope, record_command, select
from test_probe_recording import LINK, record, records, write_probes

LEVELS = pytest.mark.parametrize("level", ["-O0", "-O2"])
PRINT = site("variables.cpp", "print")


def assert_values(openmpi, source, level, expected):
    """`expected` has each probe's target, and each variable's three values."""
    probes = {name: target | {"variables": list(values)} for name, (target, values) in expected.items()}
    trace = record(openmpi, "", probes, source=source, flags=(level,))
    tables = trace.query("probes")["tables"]
    for name, (_, values) in expected.items():
        names = {text: text.replace(":end", "_end").replace(":change", "_change") for text in values}
        assert {text: columns(tables[f"probe.{name}"], names[text]) for text in values} == values
        headings = trace.text("probes", "--table", f"probe.{name}").splitlines()[1].split()
        assert {heading for heading in names.values() if "_" in heading} <= set(headings)
    return trace


@LEVELS
def test_cpp(openmpi, level):
    at_line = {
        "step": [0, 1, 2],
        "residual": [0.5, 1, 1.5],
        "grid.n": [1, 3, 6],
        "grid.kind": [-3] * 3,
        "grid.name": ["fine"] * 3,
        "grid.cells[step].mass": [0.5, 1.5, None],
        "grid.cells[1].level": [-2] * 3,
        "grid.coarser->n": [None] * 3,
        "table[step][2]": [0, 10, 20],
        "model::time_step": [0.25] * 3,
        "own_count": [7] * 3,
    }
    in_function = {
        "sweeps": [1, 2, 3],
        "weight": [0.5] * 3,
        "scheme": ["jacobi"] * 3,
        "*residual": [0, 0.5, 1],
        "*residual:end": [0.5, 1, 1.5],
        "grid.n:change": [1, 2, 3],
    }
    expected = {"line": ({"statement": PRINT}, at_line), "relax": ({"function": "relax"}, in_function)}
    warnings = "\n".join(assert_values(openmpi, "variables.cpp", level, expected).query("probes")["warnings"])
    assert "'grid.cells[step].mass' is null in 1 record, since an index was out of bounds" in warnings
    assert "'grid.coarser->n' is null in 3 records, since a pointer" in warnings


@LEVELS
def test_fortran_on_any_line_of_a_continued_statement(openmpi, level):
    at_line = {
        "STEP": [1, 2, 3],
        "residual": [0.25, 1, 2.25],
        "u(0, 2)": [0.25, 0.5, 0.75],
        "patches(2)%mass(step + 1)": [2, 3, 4],
        "state::scheme": ["euler"] * 3,
        "wave%im": [-2.5] * 3,
        "calls": [10, 20, 30],
        "never(1)": [None] * 3,
    }
    in_function = {"n": [1, 2, 3], "residual:end": [0.25, 1, 2.25]}
    if level == "-O0":
        in_function["field(2, 2)"] = [0.25, 0.5, 0.75]
    expected = {
        "middle": ({"statement": site("variables.F90", "middle")}, at_line),
        "relax": ({"function": "relax"}, in_function),
    }
    assert_values(openmpi, "variables.F90", level, expected)


def test_a_variable_that_will_be_null_is_told_before_the_job_starts(openmpi):
    probes = {"relax": {"function": "relax", "variables": ["sweeps:end"]}}
    trace = record(openmpi, "", probes, source="variables.cpp", flags=("-O2",))
    assert "'sweeps:end' will be null, since it is gone" in trace.result.stderr.splitlines()[0]
    assert records(trace, "relax", "sweeps_end") == [None] * 3


@pytest.mark.parametrize(
    "variable, message",
    [
        ("stpe", "there is no variable 'stpe' there; did you mean 'step'?"),
        ("grid.cels[0]", "Grid has no member 'cels'; did you mean 'cells'?"),
        ("grid", "it is Grid, so name a member"),
        ("table[1]", "takes 2 indexes"),
        ("table[3][0]", "out of the array's bounds"),
        ("step + 1", "expected the end at '+ 1'"),
    ],
)
def test_a_wrong_variable_starts_nothing(openmpi, tmp_path, variable, message):
    options = ("--probes", write_probes(tmp_path, {"p": {"statement": PRINT, "variables": [variable]}}))
    program = openmpi.compile("variables.cpp", *LINK, "-O0")
    error = openmpi.run(record_command(tmp_path / "run.trace", [program], options), status=2).stderr
    assert f"probes.toml:4: variable '{variable}'" in error and message in error


def test_the_list_has_what_is_in_scope(openmpi):
    program = openmpi.compile("variables.cpp", *LINK, "-O0")
    answer = rankscope("probes", "--list", program, "--at", PRINT, "--format", "json").stdout
    found = set(columns(json.loads(answer)["tables"]["variables"], "variable", "kind", "type"))
    assert {("step", "local", "int"), ("argv", "argument", "char**"), ("table", "global", "int[][]")} <= found
    assert "sweeps" not in {name for name, _, _ in found}


def test_the_probes_own_time_is_taken_out(openmpi):
    """`work` does next to nothing, so nearly all of a hit is the probe's."""
    trace = record(openmpi, "calls", {"work": {"function": "work", "fields": ["wall_time", "cpu_time"]}})
    times = records(trace, "work", "wall_time", "cpu_time")
    own = only(trace.table("probes", "definitions"))["own_cost_s"]
    assert statistics.median(wall for wall, _ in times) < own
    assert all(0 <= cpu <= wall for wall, cpu in times)
    assert only(select(trace.table("profile", "time"), category="unrecorded"))["seconds"] > 5 * own


def test_the_recording_of_a_call_within_a_hit_is_taken_out(openmpi):
    """A recorded call holds the recorder's work, and a hit that held all of that could not be shorter."""
    trace = record(openmpi, "sleep", {})
    calls = [row["end_s"] - row["start_s"] for row in trace.events(function="MPI_Barrier")]
    assert statistics.median(records(trace, "around", "wall_time")) < statistics.median(calls)


@pytest.mark.parametrize("encoding, line_end", [("utf-16", "\r\n"), ("latin-1", "\r"), ("utf-8-sig", "\n")])
def test_a_probe_file_loads_however_it_was_saved(openmpi, tmp_path, encoding, line_end):
    lines = ["# Gr\u00f6\u00dfe", "[[probe]]", 'function = "relx"']
    (tmp_path / "p.toml").write_bytes(line_end.join(lines).encode(encoding))
    program = openmpi.compile("variables.cpp", *LINK, "-O0")
    command = record_command(tmp_path / "run.trace", [program], ("--probes", tmp_path / "p.toml"))
    assert "p.toml:3: there is no function 'relx'" in openmpi.run(command, status=2).stderr
