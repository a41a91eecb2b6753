"""Calls, profiles, messages and samples from libotf2's Python module, with none of our code."""

from collections import Counter, defaultdict
from itertools import zip_longest

import otf2
from otf2 import events as kinds
from querying import rows


class Reference:
    """`ids` gives the store's id for (space, the archive's id)."""

    def __init__(self, anchor, ids):
        self.ids = ids
        self.events = defaultdict(list)
        with otf2.reader.open(str(anchor)) as trace:
            self.resolution = trace.timer_resolution
            for location, event in trace.events:
                self.events[location].append(event)
        self.start = min(events[0].time for events in self.events.values())

    def nanoseconds(self, time):
        return ((time - self.start) * 10**9 + self.resolution // 2) // self.resolution

    def id(self, definition):
        return self.ids[type(definition).__name__.lower(), definition._ref]

    def each(self, *wanted):
        return ((location, event) for location, events in self.events.items() for event in events
                if isinstance(event, wanted))

    def walk(self, location):
        """(region, recursive, depth, start, total, self): the last two for time and counters."""
        stack, now = [], Counter()

        def leave():
            region, start, inside = stack.pop()
            total = {key: now[key] - start.get(key, first[key]) for key in now}
            if stack:
                stack[-1][2].update(total)
            return (region, any(each[0] == region for each in stack), len(stack), start["time"],
                    total, {key: total[key] - inside[key] for key in total})

        first = {"time": 0}
        for event in self.events[location]:
            now["time"] = self.nanoseconds(event.time)
            if isinstance(event, kinds.Metric):
                for member, value in zip(event.metric.members, event.values):
                    if member.metric_mode == otf2.MetricMode.ACCUMULATED_START:
                        now[member.name] = value
                        first.setdefault(member.name, value)
            elif isinstance(event, kinds.Enter):
                stack.append((self.id(event.region), dict(now), Counter()))
            elif isinstance(event, kinds.Leave):
                open_regions = [each[0] for each in reversed(stack)]
                if self.id(event.region) in open_regions:
                    for _ in range(open_regions.index(self.id(event.region)) + 1):
                        yield leave()
        while stack:
            yield leave()

    def tables(self):
        calls, sums, counters = [], defaultdict(list), defaultdict(lambda: [0, 0])
        for location in self.events:
            for region, recursive, depth, start, total, own in self.walk(location):
                key = self.id(location), region
                calls.append((*key, start, total["time"], own["time"], depth))
                sums[key].append((total["time"], own["time"], recursive))
                for name in total.keys() - {"time"}:
                    counters[(*key, name)][0] += 0 if recursive else total[name]
                    counters[(*key, name)][1] += own[name]
        profile = [(*key, len(all), sum(t for t, _, recursive in all if not recursive),
                    sum(own for _, own, _ in all), min(all)[0], max(all)[0])
                   for key, all in sums.items()]
        return {"calls": calls, "profile": profile, "messages": self.messages(),
                "profile_counters": [(*key, *both) for key, both in counters.items() if any(both)],
                "samples": self.samples()}

    def samples(self):
        return [(self.id(location), self.nanoseconds(event.time), member.name,
                 scaled(value, member))
                for location, event in self.each(kinds.Metric)
                for member, value in zip(event.metric.members, event.values)]

    def messages(self):
        """For traces in which one thread of each process communicates, and cancels nothing."""
        sends, receives, posted = defaultdict(list), defaultdict(list), {}
        operations = self.each(kinds.MpiSend, kinds.MpiIsend, kinds.MpiRecv, kinds.MpiIrecv,
                               kinds.MpiIrecvRequest)
        for order, (location, event) in enumerate(operations):
            if isinstance(event, kinds.MpiIrecvRequest):
                posted[location, event.request_id] = order
                continue
            if isinstance(event, kinds.MpiIrecv):
                order = posted.pop((location, event.request_id), order)
            comm, sent = event.communicator, isinstance(event, (kinds.MpiSend, kinds.MpiIsend))
            members = comm.group.members or [location]  # MPI_COMM_SELF lists none.
            peer = self.id(members[event.receiver if sent else event.sender])
            ends = (self.id(location), peer) if sent else (peer, self.id(location))
            (sends if sent else receives)[(*ends, event.msg_tag, comm._ref)].append(
                (order, self.nanoseconds(event.time), event.msg_length))
        return [(*key[:3], send[1], receive[1], receive[2] if send[2] is None else send[2])
                for key in sends.keys() | receives.keys()
                for send, receive in zip_longest(sends[key], sorted(receives[key]),
                                                 fillvalue=(None,) * 3)]


def scaled(value, member):
    factor = (2 if member.base == otf2.Base.BINARY else 10) ** abs(member.exponent)
    return value if factor == 1 else value / factor if member.exponent < 0 else value * factor


QUERIES = {
    "calls": "location, region, start_ns, duration_ns, self_ns, depth from calls",
    "profile": "location, region, calls, total_ns, self_ns, min_ns, max_ns from profile",
    "profile_counters": "location, region, metric, total, self from profile_counters "
                        "where total or self",
    "messages": "sender, receiver, tag, send_ns, receive_ns, bytes from messages",
    "samples": "location, time_ns, metric, value from samples",
}


def assert_agrees(anchor):
    """Returns the number of rows that were compared, by table."""
    ids = {(space, source): id for space, source, id in
           rows(anchor, "select space, source_id, id from origins")}
    expected = Reference(anchor, ids).tables()
    for table, query in QUERIES.items():
        assert Counter(rows(anchor, f"select {query}")) == Counter(expected[table]), table
    return {table: len(found) for table, found in expected.items()}
