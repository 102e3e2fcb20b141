"""Spends its time in a generator expression. It calls MPI through ctypes, so any interpreter can run it."""

import ctypes
import sys
import time

mpi = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)


def größe() -> int:
    return sum(i * i for i in range(20_000))  # @sum


def bookkeeping() -> None:
    end = time.process_time() + 0.5
    while time.process_time() < end:
        größe()  # @call


mpi.MPI_Init(None, None)  # @init
bookkeeping()
mpi.MPI_Finalize()
