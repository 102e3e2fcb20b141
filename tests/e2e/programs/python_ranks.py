"""Sends a buffer and a pickled object with mpi4py, and prints the MPI libraries in the process."""

import re
import sys
from array import array
from pathlib import Path

from mpi4py import MPI

world = MPI.COMM_WORLD
numbers = array("d", [world.rank] * 5)
if world.rank == 0:
    world.Send(numbers, dest=1, tag=1)
    world.send({"answer": 42}, dest=1, tag=2)
    sys.stdout.write(f"pickled {len(MPI.pickle.dumps({'answer': 42}))}\n")
else:
    world.Recv(numbers, source=0, tag=1)
    sys.stdout.write(f"received {numbers[0]} {world.recv(source=0, tag=2)}\n")
world.Barrier()
libraries = set(re.findall(r"/(libmpi(?:ch)?\.so\S*)", Path("/proc/self/maps").read_text()))
sys.stdout.write(f"loaded {sorted(libraries)}\n")
