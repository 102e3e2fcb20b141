"""Messages on any communicator are reported in world ranks."""

import re

import pytest
from harness.traces import columns, only

SOURCE = "communicators.c"


def trace_of(mpi, case):
    if (mpi.name, case) == ("mvapich", "constructors"):
        pytest.skip("MVAPICH 4.1 hangs in this MPI_Dist_graph_create, also when it is not recorded")
    return mpi.trace(SOURCE, case, ranks=4)


@pytest.mark.parametrize("case", ["constructors", "remade", "intercommunicators"])
def test_messages_join_the_ranks_that_the_program_saw(mpi, case):
    trace = trace_of(mpi, case)
    printed = re.findall(r"message (\d+) (\d+) (\d+)", trace.result.stdout)
    expected = sorted(tuple(map(int, message)) for message in printed)
    assert expected and sorted(columns(trace.messages(), "source", "destination", "tag")) == expected


def test_communicators_name_their_members_and_constructor(mpi):
    rows = trace_of(mpi, "constructors").table("info", "communicators")
    made = {(row["created_by"], tuple(row["ranks"])) for row in rows}
    copies = ["Comm_split", "Comm_dup", "Comm_dup_with_info", "Comm_idup", "Comm_split_type", "Cart_create"]
    copies += ["Dist_graph_create", "Dist_graph_create_adjacent"]
    assert made >= {(f"MPI_{name}", (3, 2, 1, 0)) for name in copies} | {
        ("MPI_Comm_create", (3, 0, 2)),
        ("MPI_Comm_create_group", (3, 0, 2)),
        ("MPI_Cart_sub", (3, 1)),
        ("MPI_Cart_sub", (2, 0)),
        ("MPI_Graph_create", (3, 2, 1)),
    }
    assert all(row["size"] == len(row["ranks"]) and row["remote_ranks"] is None for row in rows)


def test_a_remade_communicator_is_a_new_one(mpi):
    trace = mpi.trace(SOURCE, "remade", ranks=4)
    members = dict(columns(trace.table("info", "communicators"), "communicator", "ranks"))
    assert members[0] == [0, 1, 2, 3]
    used = columns(trace.messages(source=0), "communicator")
    assert len(set(used)) == 3
    assert [members[communicator] for communicator in used] == [[2, 0], [1, 0], [1, 0]]


def test_threads_that_join_the_same_groups_at_once(mpi):
    layer = mpi.compile("joining_threads.c", "-DLAYER", "-shared", "-fPIC")
    trace = mpi.trace("joining_threads.c", "at_once", ranks=3, flags=(layer,))
    assert sorted(columns(trace.messages(), "destination", "bytes")) == [(1, 1), (1, 2), (2, 1), (2, 2)]


def test_an_intercommunicator_has_two_sides(mpi):
    trace = mpi.trace(SOURCE, "intercommunicators", ranks=4)
    inter = only(trace.table("info", "communicators", created_by="MPI_Intercomm_create"))
    assert sorted([inter["ranks"], inter["remote_ranks"]]) == [[1], [3, 2, 0]]
    merged = only(trace.table("info", "communicators", created_by="MPI_Intercomm_merge"))
    assert (merged["ranks"], merged["remote_ranks"]) == ([1, 3, 2, 0], None)

    broadcast = only(trace.table("messages", "collectives", function="MPI_Bcast", root=2))
    assert (broadcast["bytes_sent"], broadcast["bytes_received"]) == (4, 4)
