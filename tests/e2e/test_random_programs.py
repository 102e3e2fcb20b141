"""Random legal programs, checked message by message. RANKSCOPE_PLAN_RUNS=50 tries more seeds."""

import bisect
import os
import re
from collections import defaultdict

import pytest
from harness.plans import write_plans
from harness.traces import columns, hazards

# MPICH's ranks spin, so it gets few of them.
SHAPES = {
    "openmpi": [(5, 1, 150), (3, 3, 60), (4, 2, 80)],
    "mpich": [(2, 1, 100), (3, 1, 20), (2, 2, 20)],
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANKSCOPE_PLAN_RUNS", 3))))
def test_every_message_ends_in_the_call_that_got_it(mpi, tmp_path, seed):
    ranks, threads, steps = SHAPES[mpi.family][seed % 3]
    # Open MPI 4.1 can hang, unrecorded too, when threads make communicators at once.
    planned = write_plans(tmp_path, seed, ranks, threads, steps, creates_at_once=mpi.family != "openmpi")
    trace = mpi.record(mpi.launch(mpi.compile("planned.c"), "planned", ranks=ranks), cwd=tmp_path)
    trace.assert_whole(ranks)

    messages = trace.messages()
    sent = columns(messages, "bytes", "source", "destination", "tag", "send_thread")
    assert sorted(sent) == sorted((size, *message) for size, message in planned.items())

    marks = defaultdict(list)
    for event in trace.events(function="MPI_Rsend"):
        marks[event["rank"], event["thread"]].append(event["start_s"])
    received = [
        (size, rank, thread, bisect.bisect_left(marks[rank, thread], end))
        for size, rank, thread, end in columns(
            messages, "bytes", "destination", "receive_thread", "receive_end_s"
        )
    ]
    output = "".join(path.read_text() for path in tmp_path.glob("received.*"))
    got = [tuple(map(int, line.split())) for line in re.findall(r"(?m)^got (.*)$", output)]
    assert sorted(received) == sorted(got)
    assert hazards(trace) == []
