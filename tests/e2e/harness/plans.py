"""Plans random legal MPI programs, which programs/planned.c carries out.

All ranks take a thread's steps in one order, and no step needs buffering, so no plan can deadlock.
Each message has a size of its own, by which a test knows it.
"""

import itertools
import random
from collections import defaultdict, namedtuple

ANY = -1
WORLD, PART, INTER, COPY = range(4)
JOIN_TAG = 100  # Intercommunicators that threads make at once are told apart only by their tags.
LARGE = 70_000  # Above both MPIs' limits for eager sends.

POSTED_SENDS = ["isend", "issend", "send_init"]
POSTED_RECEIVES = ["irecv", "recv_init"]
BLOCKING_SENDS = ["send", "ssend"]
BLOCKING_RECEIVES = ["recv", "probe", "iprobe", "mprobe", "improbe"]
COMPLETIONS = [verb + scope for verb in ("wait", "test") for scope in ("", "any", "some", "all")]

Message = namedtuple("Message", "source destination tag thread")


class ThreadPlan:
    """What one thread does on every rank."""

    def __init__(self, generator, ranks, thread, sizes):
        self.random = generator
        self.ranks = range(ranks)
        self.thread = thread
        self.sizes = sizes
        self.lines = defaultdict(list)
        self.messages = {}
        # For each communicator and rank, the world ranks that it can address there.
        self.peers = {WORLD: {rank: list(self.ranks) for rank in self.ranks}}

    def add(self, rank, name, comm=0, peer=0, tag=0, size=0):
        self.lines[rank].append(f"{name} {comm} {peer} {tag} {size}\n")

    def start_next(self):
        for rank in self.ranks:
            self.add(rank, "start_next")

    def make_communicators(self):
        """Splits the ranks in two, in a new order, and joins the parts by an intercommunicator."""
        order = self.random.sample(self.ranks, len(self.ranks))
        cut = self.random.randrange(1, len(order))
        parts = order[:cut], order[cut:]
        copied = self.random.choice([WORLD, PART, INTER])
        old = [comm for comm in self.peers if comm != WORLD]
        self.peers |= {PART: {}, INTER: {}}
        for colour, part in enumerate(parts):
            for key, rank in enumerate(part):
                for comm in old:
                    self.add(rank, "free", comm)
                self.add(rank, "split", PART, colour, key)
                self.add(rank, "join", INTER, parts[1 - colour][0], JOIN_TAG + self.thread)
                self.add(rank, "dup", COPY, copied)
                self.peers[PART][rank], self.peers[INTER][rank] = part, parts[1 - colour]
        self.peers[COPY] = self.peers[copied]

    def complete(self, rank):
        self.add(rank, self.random.choice(COMPLETIONS), tag=self.random.randrange(2))

    def collective(self):
        comm = self.random.choice(list(self.peers))
        rooted = ["bcast", "reduce"] if comm in (WORLD, PART) else []
        name = self.random.choice(["barrier", "ibarrier", "allreduce", "alltoall", *rooted])
        root = self.random.randrange(len(self.ranks))
        for rank in self.ranks:
            self.add(rank, name, comm, root % len(self.peers[comm][rank]))
            self.complete(rank)

    def exchange(self):
        comm = self.random.choice(list(self.peers))
        peers = self.peers[comm]
        any_source, any_tag, sends_first = (self.random.random() < 0.4 for _ in range(3))
        send_calls = POSTED_SENDS + ([] if sends_first else BLOCKING_SENDS)
        receive_calls = POSTED_RECEIVES + (BLOCKING_RECEIVES if sends_first else [])
        sends, receives = defaultdict(list), defaultdict(list)
        for _ in range(self.random.randint(1, 12)):
            source = self.random.choice(self.ranks)
            destination = self.random.choice(peers[source])
            tag = self.random.randrange(3)
            size = next(self.sizes) + (LARGE if self.random.random() < 0.1 else 0)
            self.messages[size] = Message(source, destination, tag, self.thread)
            sends[source].append(
                (self.random.choice(send_calls), comm, peers[source].index(destination), tag, size)
            )
            wanted = ANY if any_source else peers[destination].index(source), ANY if any_tag else tag
            receives[destination].append((self.random.choice(receive_calls), comm, *wanted))
        for rank in self.ranks:
            self.random.shuffle(receives[rank])
            for call in sends[rank] + receives[rank] if sends_first else receives[rank] + sends[rank]:
                self.add(rank, *call)
            self.complete(rank)
            if any_source:  # Or it might take a message of a later step.
                self.add(rank, "barrier", comm)


def write_plans(directory, seed, ranks, threads, steps, creates_at_once):
    """Writes the plans, and gives the messages that they send, by size.

    Without `creates_at_once`, no two threads of a rank make communicators at the same time.
    """
    generator = random.Random(seed)
    sizes = itertools.count(4)
    messages = {}
    for thread in range(threads):
        plan = ThreadPlan(generator, ranks, thread, sizes)
        opening = [plan.start_next, plan.make_communicators]
        weights = [15, 4, 1 if creates_at_once or thread == 0 else 0]  # Thread 0 starts last.
        body = generator.choices([plan.exchange, plan.collective, plan.make_communicators], weights, k=steps)
        for step in (opening if creates_at_once else opening[::-1]) + body:
            step()
        for rank, lines in plan.lines.items():
            (directory / f"plan.{rank}.{thread}").write_text("".join(lines))
        messages |= plan.messages
    return messages
