"""Draws the structure of a program, and its fault, from a seed."""

import random
from dataclasses import dataclass

RANKS = 2
RUN_MS = 1200
EXCHANGES = ("sendrecv", "waitall", "allreduce", "barrier", "fence", "pscw")
RANK_FAULTS = ("extra", "extra", "shifted", "rank_io", "rank_sleep", "io", "kernel", "memory", "asleep")
THREAD_FAULTS = ("slow_thread", "serial", "lock")


@dataclass(frozen=True)
class Stage:
    """A kernel and then an exchange. With `trips`, they are a solver's loop of that many trips on average."""

    ms: float
    exchange: str
    trips: int


@dataclass(frozen=True)
class Plan:
    fortran: bool
    steps: int
    stages: list[Stage]
    shared_exchange: bool  # One routine makes all exchanges.
    library: bool  # The kernels are in a shared library.
    roles: bool  # Each rank has a kernel of its own.
    threads: bool  # One rank with two threads, and not two ranks.
    varying_solver: bool
    output_every: int
    fault: str
    size: float  # The share of the faulty run's time that the fix saves.
    stage: int
    rank: int

    @property
    def fault_ms(self) -> float:
        """What the fault adds to a step."""
        return RUN_MS * self.size / self.steps

    @property
    def traits(self) -> list[str]:
        flags = ("fortran", "shared_exchange", "library", "roles", "threads", "varying_solver")
        return [self.fault, f"{self.size:.0%}", *(name for name in flags if getattr(self, name))]


def draw(seed: int) -> Plan:
    chance = random.Random(seed)
    threads = chance.random() < 0.25
    roles = not threads and chance.random() < 0.15
    fault = "shifted" if roles else chance.choice(THREAD_FAULTS if threads else RANK_FAULTS)
    # Work that is shifted to one of two ranks, or serialised between two threads, costs at most half the run.
    size = chance.uniform(0.1, 0.45 if fault in ("shifted", "serial", "lock") else 0.6)
    steps = chance.randint(12, 60)
    count = 1 if roles else chance.randint(2, 4)
    stage = chance.randrange(count)
    weights = [chance.uniform(1, 3) for _ in range(count)]
    # The fixed program holds the work that a fault shifts or serialises.
    moved = size if fault in ("shifted", "serial", "lock") else 0
    step_ms = RUN_MS * (1 - size - moved) / steps
    solver = chance.randrange(count) if chance.random() < 0.4 and not roles else None
    shared = chance.random() < 0.4
    exchange = chance.choice(EXCHANGES)
    stages = [
        Stage(
            step_ms * weight / sum(weights)
            + (RUN_MS * size / steps if fault == "shifted" and k == stage else 0),
            exchange if shared else chance.choice(EXCHANGES),
            chance.randint(6, 20) if k == solver else 0,
        )
        for k, weight in enumerate(weights)
    ]
    return Plan(
        fortran=chance.random() < 0.3,
        steps=steps,
        stages=stages,
        shared_exchange=shared,
        library=chance.random() < 0.25,
        roles=roles,
        threads=threads,
        varying_solver=solver is not None and chance.random() < 0.5,
        output_every=chance.choice((0, 0, 5, 10)),
        fault=fault,
        size=size,
        stage=stage,
        rank=chance.randrange(RANKS),
    )
