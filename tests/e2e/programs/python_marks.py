"""Marks phases, states, a pause and a probe from Python. Rank 1 comes late to each of three barriers."""

import time
from pathlib import Path

import rankscope
from mpi4py import MPI

world = MPI.COMM_WORLD


@rankscope.in_state("working")
def work():
    time.sleep(0.02 * world.rank)


@rankscope.phase("solve")
def solve(step):
    work()
    with rankscope.phase("halo"), rankscope.state("exchanging"):
        world.Barrier()
        world.Sendrecv_replace(bytearray(8), dest=1 - world.rank, source=1 - world.rank)
    rankscope.probe("step", number=step, residual=0.5**step, name=f"é{step}", huge=2**70)


rankscope.entity(f"worker {world.rank}")
rankscope.state("idle")
for step in range(3):
    solve(step)
try:
    with rankscope.phase("failing"):
        raise ValueError
except ValueError:
    world.Bcast(bytearray(1))
with rankscope.paused():
    with rankscope.paused():
        pass
    world.Allreduce(MPI.IN_PLACE, bytearray(1), MPI.BOR)
world.Scan(MPI.IN_PLACE, bytearray(1), MPI.BOR)
if world.rank == 0:
    rankscope.state("full", variable="level", entity="queue")
    Path("result.txt").write_text(f"recorded: {rankscope.is_recorded()}")
