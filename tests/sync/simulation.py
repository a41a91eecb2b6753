"""MPI runs whose true times are known, and archives of them as faulty clocks would stamp them."""

import random
from collections import defaultdict, deque

from handmade import NONE, archive

LATENCY = 5000  # Of the quickest message. All times are nanoseconds.
EPOCH = 10**10
WORK, SEND, RECEIVE, COLLECTIVE = 1, 2, 3, 4
BARRIER, BCAST, ALLREDUCE, REDUCE = 0, 1, 11, 12


class Run:
    def __init__(self, size, seed=1):
        self.ranks = range(size)
        self.random = random.Random(seed)
        self.now = [EPOCH + self.random.randrange(100_000) for _ in self.ranks]
        self.events = [[] for _ in self.ranks]
        self.under_way = defaultdict(deque)

    def add(self, rank, delay, kind, *fields):
        self.now[rank] += delay
        self.events[rank].append((kind, self.now[rank], *fields))

    def delay(self):
        return LATENCY + int(self.random.expovariate(1 / 2000))

    def work(self, rank, calls=3, longest=400_000):
        for _ in range(calls):
            self.add(rank, 200, "Enter", WORK)
            self.add(rank, self.random.randrange(10_000, longest), "Leave", WORK)

    def send(self, rank, to):
        self.add(rank, 200, "Enter", SEND)
        self.add(rank, 500, "MpiSend", to, 0, 7, 64)
        self.under_way[rank, to].append(self.now[rank] + self.delay())
        self.add(rank, 1500, "Leave", SEND)

    def receive(self, rank, sender):
        self.add(rank, 200, "Enter", RECEIVE)
        wait = self.under_way[sender, rank].popleft() - self.now[rank]
        self.add(rank, max(500, wait), "MpiRecv", sender, 0, 7, 64)
        self.add(rank, 1500, "Leave", RECEIVE)

    def collective(self, operation=BARRIER):
        for rank in self.ranks:
            self.add(rank, 200, "Enter", COLLECTIVE)
            self.add(rank, 500, "MpiCollectiveBegin")
        begun = list(self.now)
        for rank in self.ranks:
            awaited = (begun[:1] if operation == BCAST else
                       [] if operation == REDUCE and rank else begun)
            end = max([begun[rank], *awaited]) + self.delay()
            root = 0 if operation in (BCAST, REDUCE) else NONE
            self.add(rank, end - self.now[rank], "MpiCollectiveEnd", operation, 0, root, 8, 8)
            self.add(rank, 500, "Leave", COLLECTIVE)

    def exchange(self, pairs):
        for sender, receiver in pairs:
            self.send(sender, receiver)
        for sender, receiver in pairs:
            self.receive(receiver, sender)

    def play(self, pattern, steps):
        size = len(self.ranks)
        ring = [(rank, (rank + 1) % size) for rank in self.ranks]
        for step in range(steps):
            for rank in self.ranks:
                self.work(rank, calls=9 if pattern == "laggard" and rank == 2 else 3)
            if pattern == "ring":
                self.exchange(ring)
            elif pattern in ("halo", "mixed"):
                self.exchange(ring[:-1] + [(b, a) for a, b in ring[:-1]])
            elif pattern == "farm":
                self.exchange([(rank, 0) for rank in self.ranks[1:]])
                self.exchange([(0, rank) for rank in self.ranks[1:]])
            elif pattern == "rooted":
                self.collective(REDUCE if step % 2 else BCAST)
            if pattern == "laggard" or (pattern == "mixed" and step % 10 == 0):
                self.collective(ALLREDUCE if step % 20 else BARRIER)
        return self

    def write(self, directory, clocks=None, resolution=10**9, **options):
        """A clock is a function from the true time to the one that it shows."""
        with archive(directory, resolution=resolution, **options) as made:
            for region, name in enumerate(["work", "MPI_Send", "MPI_Recv", "collective"], WORK):
                made.region(region, name)
            for rank, events in enumerate(self.events):
                stamped, time = [], 0
                for kind, true_time, *fields in events:
                    shown = clocks[rank](true_time) if clocks else true_time
                    time = max(time, round(shown * resolution / 10**9))
                    stamped.append((kind, time, *fields))
                made.process(rank, stamped)
            made.world(list(self.ranks))


def skewed(offset, ppm=0, jitter=0, seed=1):
    noise = random.Random(seed)
    return lambda time: time + offset + (time - EPOCH) * ppm / 1e6 + noise.uniform(-jitter, jitter)


def random_clocks(size, seed, offset=3 * 10**9, ppm=100, jitter=0):
    """The first is true, since it is the one that the others are set by."""
    choice = random.Random(seed)
    return [skewed(0)] + [
        skewed(choice.uniform(-offset, offset), choice.uniform(-ppm, ppm), jitter, rank)
        for rank in range(1, size)]
