"""Collectives carry their root and the sizes of their buffers."""

import pytest

RANKS, ROOT = 3, 1
BLOCK = 2 * 4
BLOCKS = RANKS * BLOCK
UNEVEN = (1 + 2 + 3) * 4

# Root, bytes sent and bytes received, summed over the ranks.
EXPECTED = {
    "Barrier": (None, 0, 0),
    "Bcast": (ROOT, BLOCK, (RANKS - 1) * BLOCK),
    "Gather": (ROOT, BLOCKS, BLOCKS),
    "Gatherv": (ROOT, UNEVEN, UNEVEN),
    "Scatter": (ROOT, BLOCKS, BLOCKS),
    "Scatterv": (ROOT, UNEVEN, UNEVEN),
    "Reduce": (ROOT, BLOCKS, BLOCK),
    "Allreduce": (None, BLOCKS, BLOCKS),
    "Allgather": (None, BLOCKS, RANKS * BLOCKS),
    "Allgatherv": (None, UNEVEN, RANKS * UNEVEN),
    "Alltoall": (None, RANKS * BLOCKS, RANKS * BLOCKS),
    "Alltoallv": (None, RANKS * UNEVEN, RANKS * UNEVEN),
    "Alltoallw": (None, RANKS * UNEVEN, RANKS * UNEVEN),
    "Reduce_scatter": (None, RANKS * UNEVEN, UNEVEN),
    "Reduce_scatter_block": (None, RANKS * BLOCKS, BLOCKS),
    "Scan": (None, BLOCKS, BLOCKS),
    "Exscan": (None, BLOCKS, pytest.approx(BLOCKS, abs=BLOCK)),  # Rank 0 has a buffer but gets no result.
    "Neighbor_allgather": (None, BLOCKS, 2 * BLOCKS),
    "Neighbor_allgatherv": (None, BLOCKS, 2 * BLOCKS),
    "Neighbor_alltoall": (None, 2 * BLOCKS, 2 * BLOCKS),
    "Neighbor_alltoallv": (None, 2 * BLOCKS, 2 * BLOCKS),
    "Neighbor_alltoallw": (None, 2 * BLOCKS, 2 * BLOCKS),
}


def assert_collectives(trace, expected):
    rows = [row for row in trace.table("messages", "collectives") if row["function"] in expected]
    found = {row["function"]: (row["root"], row["bytes_sent"], row["bytes_received"]) for row in rows}
    assert found == expected
    assert [row["calls"] for row in rows] == [RANKS] * len(expected)
    assert trace.pairs() == {}


def test_blocking_collectives(mpi):
    trace = mpi.trace("collectives.c", "blocking", ranks=RANKS)
    assert_collectives(trace, {f"MPI_{name}": row for name, row in EXPECTED.items()})


def test_non_blocking_collectives(mpi):
    trace = mpi.trace("collectives.c", "immediate", ranks=RANKS)
    assert_collectives(trace, {f"MPI_I{name.lower()}": row for name, row in EXPECTED.items()})


def test_ignored_arguments_do_not_count(mpi):
    trace = mpi.trace("collectives.c", "ignored_arguments", ranks=RANKS)
    names = ["Gather", "Gatherv", "Scatter", "Scatterv", "Reduce", "Allgather", "Allgatherv"]
    expected = {f"MPI_{name}": EXPECTED[name] for name in names}
    expected |= {f"MPI_Alltoall{form}": EXPECTED["Alltoall"] for form in ("", "v", "w")}
    assert_collectives(trace, expected)
