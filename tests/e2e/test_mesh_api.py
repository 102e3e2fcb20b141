"""Recording a mesh through mesh.h and its C++ and Fortran faces."""

import re

import pytest
from harness.jobs import scratch_in
from harness.paths import BUILD, REPOSITORY
from harness.traces import Trace, columns, only

LINK = (f"-I{BUILD}/include", f"-L{BUILD}/lib", "-lrankscope", "-pthread")
VERSION_1 = REPOSITORY / "tests/fixtures/v1"


def launch(mpi, case):
    return mpi.launch(mpi.compile("mesh_calls.c", *LINK), case, ranks=1)


def steps(trace, *names):
    """Columns of `mesh`, which must have nothing to warn of."""
    report = trace.query("mesh")
    assert report["warnings"] == []
    return columns(report["tables"]["steps"], *names)


def assert_is_row_of_squares(trace):
    """As tests/fixtures/v1/mesh_program.c has it."""
    loads = [(1 + 2, 3 + 4), (1 + 2 + 3, 4), (1 + 2 + 3, 4), (1 + 2 + 3, 11 + 12)]
    assert steps(trace, "elements", "halo_bytes") == [(4, 16), (4, 16), (5, 16), (4, 16)]
    assert steps(trace, "cost_s") == [sum(pair) for pair in loads]
    assert steps(trace, "imbalance") == pytest.approx([2 * max(pair) / sum(pair) - 1 for pair in loads])


def test_costs_follow_moves_refinement_and_coarsening(mpi):
    assert_is_row_of_squares(mpi.trace(VERSION_1 / "mesh_program.c", flags=LINK))


def test_a_version_1_mesh_can_be_read(tmp_path):
    assert_is_row_of_squares(Trace(VERSION_1 / "mesh").copy(tmp_path / "run.trace"))


def test_a_saved_replay_keeps_the_mesh(tmp_path):
    Trace(VERSION_1 / "mesh").copy(tmp_path / "run.trace").text("replay", "--save", tmp_path / "saved.trace")
    assert_is_row_of_squares(Trace(tmp_path / "saved.trace"))


@pytest.mark.parametrize("source", ["mesh_face.cpp", "mesh_face.F90"])
def test_the_other_faces(openmpi, source):
    trace = openmpi.trace(source, flags=LINK)
    assert steps(trace, "elements", "halo_bytes") == [(4, 32), (6, 32), (4, 32)]
    assert columns(trace.table("mesh", "steps", "--metric", "flops"), "cost_s") == [14, 14, 14]


def test_the_fortran_example(openmpi):
    trace = openmpi.trace(REPOSITORY / "examples/rod/rod.F90", flags=LINK)
    assert steps(trace, "elements", "halo_bytes") == [(32, 16)] * 20
    assert min(steps(trace, "cost_s")) > 0


def test_it_is_active_only_when_recorded(openmpi):
    assert openmpi.run(launch(openmpi, "active")).stdout == "0\n"
    assert openmpi.record(launch(openmpi, "active")).result.stdout == "1\n"


def test_timers_agree_with_the_programs_clock_even_if_the_element_is_refined_meanwhile(openmpi):
    trace = openmpi.record(launch(openmpi, "timers"))
    bounds = re.findall(r"^timed (\S+) (\S+)$", trace.result.stderr, re.MULTILINE)
    for cost, (within, around) in zip(steps(trace, "cost_s"), bounds, strict=True):
        assert 0.99 * float(within) <= cost <= 1.01 * float(around)
    assert len(bounds) == 3


def test_costs_hold_sleep_but_no_time_without_a_core(openmpi):
    """Each of the 8 elements computes for 10 ms and sleeps for 5, while three other ranks want its core."""
    trace = openmpi.record(openmpi.launch(openmpi.compile("one_core.c", *LINK), "barrier", ranks=4))
    assert all(0.99 * 0.12 < cost < 1.5 * 0.12 for cost in steps(trace, "cost_s"))


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("threads", [(100, 40000), (100, 40000)]),
        ("early", [(3, 3), (3, 2)]),
        ("redescribed", [(5, 5), (4, 4), (3, 3)]),
    ],
)
def test_every_cost_is_counted(openmpi, case, expected):
    assert steps(openmpi.record(launch(openmpi, case)), "elements", "cost_s") == expected


def test_elements_that_change_ranks_within_a_step_keep_their_costs(openmpi):
    trace = openmpi.record(openmpi.launch(openmpi.compile("mesh_calls.c", *LINK), "shipped", ranks=2))
    assert steps(trace, "elements", "cost_s", "coarsened") == [(4, 0, 0), (3, 4, 1), (2, 0, 0)]
    rows = trace.table("mesh", "elements", "--table", "elements", "--steps", 1)
    assert columns(rows, "id", "owner", "cost_s") == [("2", 0, 1), ("3", 1, 1), ("9", 0, 2)]
    assert rows[0]["x"] == 6e6 + 0.002
    assert dict(columns(trace.table("mesh", "ranks"), "rank", "cost_s")) == {0: 0, 1: 4}


def read_back(mpi, folder, text, source="partition_face.c"):
    (folder / "p.csv").write_bytes(text.encode())
    return mpi.run([mpi.compile(source, *LINK), folder / "p.csv"])


PARTITION = (
    f"method,policy,parts,step,id,part\nrcb,never,3,0,7,1\nrcb,never,3,2,7,2\nrcb,never,3,2,{2**63 - 1},0\n"
)


@pytest.mark.parametrize("source", ["partition_face.c", "partition_face.F90"])
def test_a_program_reads_a_partition(openmpi, tmp_path, source):
    """It prints the parts, element 7's part in steps 0 to 3, and the last element's in steps 0 and 2."""
    saved = "\ufeff" + PARTITION.replace(",", ";").replace("rcb", '"a;b"').replace("\n", "\r\n") + ";;;\r\n"
    for text in (PARTITION, saved):
        assert read_back(openmpi, tmp_path, text, source).stdout.split() == "3 1 1 2 2 -1 0".split()


@pytest.mark.parametrize(
    "text, message",
    [
        (PARTITION + "metis,never,3,0,7,0\n", "p.csv: it holds several partitions"),
        (PARTITION + "rcb,never,3,0,9.2E+18,0\n", "p.csv:5: step, id, part and parts must be whole"),
        (PARTITION + "rcb,never,3,0,8,3\n", "p.csv:5: parts are numbered from 0"),
        ("method,predicted_s\n", "p.csv:1: it needs the columns"),
    ],
)
def test_a_bad_partition_is_refused_with_its_place(openmpi, tmp_path, text, message):
    result = read_back(openmpi, tmp_path, text)
    assert message in result.stderr and result.stdout.split() == ["0"] + ["-1"] * 6


def test_an_unchanged_step_takes_four_bytes_an_element(openmpi):
    once, steady = (
        only(list(openmpi.record(launch(openmpi, case)).path.glob("*.log"))) for case in ("once", "steady")
    )
    assert 3 < (steady.stat().st_size - once.stat().st_size) / (10 * 10000) < 5


def test_wrong_use_names_the_element_and_the_job_goes_on(openmpi):
    report = openmpi.record_and_compare(launch(openmpi, "misuse")).query("mesh")
    warnings = "\n".join(report["warnings"])
    expected = [
        "element 1 is a duplicate",
        "element 102 was given a cost, but",
        "element 3 was given the cost nan",
        "element 4 was given a cost in metric -1",
        "a metric has no name",
        "element 105 has no position",
        "element 106 has no position",
        "neighbours of element 7",
        "108",
        "element 9 was refined or coarsened without",
        "element 110 was removed",
        "element 11 was moved to rank 1",
        "timer of element 12",
        "a batch of 3",
    ]
    assert [text for text in expected if text not in warnings] == []
    assert columns(report["tables"]["steps"], "elements", "cost_s") == [(22, 20)]  # with the removed 13


def test_a_killed_or_cut_log_keeps_its_whole_steps(openmpi, tmp_path):
    trace = openmpi.record(launch(openmpi, "killed"), env=scratch_in(tmp_path), status=137)
    assert columns(trace.table("mesh", "steps"), "elements", "cost_s") == [(100000, 100000)] * 3
    cut = trace.copy(tmp_path / "cut.trace")
    only(list(cut.path.glob("*.ring"))).unlink()
    log = only(list(cut.path.glob("*.log")))
    log.write_bytes(log.read_bytes()[:-100000])  # the ring held at most 256 KiB of the last step's 400 kB
    assert columns(cut.table("mesh", "steps"), "elements", "cost_s") == [(100000, 100000)] * 2
