"""Loops that are read from a program's machine code. programs/loops.c says how many trips each makes."""

import shutil

import pytest
from harness.traces import Trace, columns, only, rankscope

SHAPES = """output_last output_first threaded entered_twice checks_now_and_then fixed_stages constant_stages
solver either_or only_a_halo rebuilds switches checks_errors three_dimensions only_stages commands""".split()
BUILDS = {
    "plain": ("-O0",),
    "optimised": (),
    "stripped": ("-O3", "-s", "-fno-pie", "-no-pie", "-fno-plt", "-foptimize-sibling-calls"),
}


def recorded(mpi, shape, *flags):
    """One rank is enough to show its loops, and needs no launcher."""
    return mpi.record([mpi.compile("loops.c", *flags), shape], "loops.c")


def loops(trace, *names):
    return columns(trace.table("profile", "loops"), *names)


@pytest.mark.parametrize("build", BUILDS)
def test_main_loops_have_the_trips_of_their_source(mpich, build):
    counts = {shape: loops(recorded(mpich, shape, *BUILDS[build]), "trips")[0] for shape in SHAPES}
    assert counts == dict.fromkeys(SHAPES, 40)


@pytest.mark.parametrize("shape", ["three_dimensions", "unrolled"])
def test_a_loop_that_the_compiler_wrote_out_has_the_trips_of_its_source(mpich, shape):
    assert loops(recorded(mpich, shape, "-O3"), "trips")[0] == 40


def test_every_rank_has_each_steps_own_calls(openmpi):
    trace = openmpi.trace("loops.c", "either_or")
    for step in (0, 3, 4, 5, 39):
        function = "MPI_Allreduce" if step * step % 7 == 2 else "MPI_Sendrecv_replace"
        assert trace.calls("--phase", f"iteration:{step + 1}") == {function: 2}


def test_an_inner_loop_leaves_out_what_lies_between_its_visits(openmpi):
    trace = openmpi.trace("loops.c", "fixed_stages")
    assert loops(trace, "parent", "trips", "function") == [
        (None, 40, "fixed_stages"),
        (1, 480, "fixed_stages"),
    ]
    assert trace.calls("--iteration", 2, "--phase", "iteration") == {"MPI_Sendrecv_replace": 2 * 480}


def test_a_loop_is_chosen_by_the_function_that_holds_it(openmpi):
    trace = openmpi.trace("loops.c", "only_a_halo")
    assert len(trace.table("efficiency", "iterations", "--iteration", "only_a_halo")) == 40
    assert "40 iterations of the loop in only_a_halo" in " ".join(
        rankscope("profile", trace.path).stdout.split()
    )


def test_a_line_chooses_the_innermost_loop_around_it(openmpi):
    trace = openmpi.trace("loops.c", "solver")
    rounds = sum(3 + step * 7 % 5 for step in range(40))
    assert len(trace.table("efficiency", "iterations", "--iteration", trace.site("sum"))) == rounds
    assert len(trace.table("efficiency", "iterations", "--iteration", trace.site("step"))) == 40


def test_a_count_that_calls_cannot_settle_is_not_stated_as_fact(mpich):
    assert loops(recorded(mpich, "rare_output"), "trips", "may_be_more")[0] == (5, True)
    assert loops(recorded(mpich, "fixed_stages"), "trips", "may_be_more")[0] == (40, False)


def test_loops_are_known_without_the_program_and_in_a_saved_trace(mpich, tmp_path):
    program = shutil.copy(mpich.compile("loops.c"), tmp_path)
    trace = mpich.record([program, "output_last"])
    (tmp_path / "loops").unlink()
    rankscope("replay", trace.path, "--save", tmp_path / "saved.rankscope")
    assert only(loops(trace, "trips")) == only(loops(Trace(tmp_path / "saved.rankscope"), "trips")) == 40
