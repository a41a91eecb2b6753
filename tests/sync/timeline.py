"""What otf2-print shows of a trace's times."""

import re
from collections import defaultdict
from pathlib import Path

from printed import records


def printed_events(directory):
    """By location: (time, kind, the other fields)."""
    events = defaultdict(list)
    [anchor] = Path(directory).glob("*.otf2")
    for kind, rest in records(anchor):
        location, time, *text = rest.split(None, 2)
        events[int(location)].append((int(time), kind, "".join(text)))
    return [events[location] for location in sorted(events)]


def times(directory):
    return [[time for time, *_ in events] for events in printed_events(directory)]


def violations(events):
    """Counts without the product's matcher, for runs whose ranks are their locations."""
    sends, receives, barriers = defaultdict(list), defaultdict(list), defaultdict(list)
    for rank, own in enumerate(events):
        turn = 0
        for time, kind, text in own:
            if kind == "MPI_SEND":
                sends[rank, int(text.split()[1])].append(time)
            elif kind == "MPI_RECV":
                receives[int(text.split()[1]), rank].append(time)
            elif kind == "MPI_COLLECTIVE_BEGIN":
                begin, turn = time, turn + 1
            elif kind == "MPI_COLLECTIVE_END" and re.search("BARRIER|ALLREDUCE", text):
                barriers[turn].append((begin, time))
    assert sends or barriers or turn
    return (sum(sent > received for pair in sends for sent, received in
                zip(sends[pair], receives[pair]))
            + sum(end < max(calls)[0] for calls in barriers.values() for _, end in calls))


def durations(events):
    found = []
    for own in events:
        open_calls = []
        for time, kind, _ in own:
            if kind == "ENTER":
                open_calls.append(time)
            elif kind == "LEAVE":
                found.append(time - open_calls.pop())
    return found


def share_disturbed(before, after):
    pairs = list(zip(durations(before), durations(after), strict=True))
    return sum(abs(new - old) >= 0.01 * old for old, new in pairs) / len(pairs)
