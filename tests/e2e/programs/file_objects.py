"""Writes a file from Python."""

import os

from mpi4py import MPI

os.write(os.open("unit.dat", os.O_CREAT | os.O_WRONLY), bytes(MPI.COMM_WORLD.size))
