"""The event tables on generated traces of several chunks."""

import os
import random
import resource
from collections import Counter
from pathlib import Path

import handmade
import pytest
from querying import rows, workload
from reference import assert_agrees
from weave import fails, weave


@pytest.mark.parametrize("style", ["calls", "mixed", "metrics"])
def test_tables_agree_with_libotf2(style):
    counts = assert_agrees(workload("in", style, 3, 3000) + "/run0/traces.otf2")
    assert counts["calls"] and counts["messages"]
    assert bool(counts["profile_counters"]) == (style == "metrics")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("long")
    weave("import", workload(directory / "in", "metrics", 3, 120_000), "-o", directory / "s.db")
    return directory / "s.db"


def random_condition(chance, columns):
    column, values = chance.choice(list(columns.items()))
    a, b = sorted(chance.choices(values, k=2))
    if isinstance(a, str):
        forms = [f"= '{a}'", f"in ('{a}', '{b}')", f"= '{a.upper()}' collate nocase", "= 'none'"]
    else:
        forms = [f"between {a} and {b}"] * 4 + [
            f"in ({a}, {b})", f"= {a}", f"= '{a}'", f"< {a}", f">= {b}", f"> {b}.5",
            f"<= {a} - 0.5", "< 1e30", "> null", "< 'x'"]
    return f"{column} {chance.choice(forms)}"


@pytest.mark.parametrize("table, checksum, columns", [
    ("events", "time_ns + event", ["location", "time_ns", "kind"]),
    ("samples", "value + gain", ["location", "time_ns"]),
    ("samples", "value", ["location", "time_ns"]),
    ("calls", "self_ns + depth + is_cut",
     ["location", "region", "name", "start_ns", "end_ns", "duration_ns", "depth"]),
    ("messages", "send_ns", ["sender", "receiver", "tag"]),
    ("profile", "self_ns", ["location", "region"]),
    ("profile_counters", "total", ["location", "region"]),
])
def test_constraints_change_no_result(store, table, checksum, columns):
    chance = random.Random(table)
    copy = (f"create temp table copy as select {', '.join(columns)}, {checksum} as checksum"
            f" from {table}")
    some = rows(store, f"{copy}; select * from copy where rowid % 997 < 5 or rowid < 60")
    values = dict(zip(columns, zip(*some)))
    conditions = [chance.choice(["{}", "{} and {}", "({} and {}) or {}"]).format(
        *(random_condition(chance, values) for _ in range(3))) for _ in range(25)]
    # In one statement the later conditions meet what the earlier ones have kept in memory.
    checks = [f"select {number} where (select count(*), sum({checksum}) from {table} where {where})"
              f" is not (select count(*), sum(checksum) from copy where {where})"
              for number, where in enumerate(conditions)]
    script = ";".join([copy, *checks, " union all ".join(checks)])
    assert weave("query", store, script, "--format=json").stdout == "[]\n" * 26, conditions


def test_constraints_skip_files_and_chunks():
    weave("import", workload("in", "metrics", 2, 200_000), "-o", "s.db")
    [(end,)] = rows("s.db", "select duration_ns from timeline")
    queries = [f"select count(*) from {table} and location = 0" for table in (
        f"events where time_ns > {end * 0.99}", f"samples where time_ns > {end * 0.99}",
        "events where time_ns < 9999", "calls where end_ns < 99999")]
    before = [rows("s.db", query) for query in queries]

    Path("in/run0/traces/1.evt").unlink()
    assert rows("s.db", "select count(*) from profile where location = 0") == [(5,)]
    assert "1.evt" in fails("query", "s.db", "select count(*) from profile")
    damage_unnoticed(Path("in/run0/traces/0.evt"), (1 << 20) + 5000)
    assert [rows("s.db", query) for query in queries] == before and min(before) > [(0,)]
    for table in "events", "calls", "samples", "profile", "messages":
        assert ".evt" in fails("query", "s.db", f"select count(*) from {table}")


def damage_unnoticed(path, offset):
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xee" * 100)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_profile_sums_the_calls_and_joins_itself(store):
    assert rows(store, "select * from profile") == rows(store, """
        select location, region, name, count(*), sum(duration_ns * (not is_recursive)),
          sum(self_ns), min(duration_ns), max(duration_ns) from calls group by 1, 2""", "-j1")
    assert rows(store, "select count(*), sum(a.calls - b.calls) from profile a"
                " join profile b using (region)") == [(3 * 3 * 5, 0)]


def test_a_join_finds_the_calls_around_each_message():
    workload("in", "calls", 2, 5000)
    join = """select count(*), sum(c.event) from messages m join {} c on c.location = m.receiver
              and c.start_ns <= m.receive_ns and c.end_ns >= m.receive_ns"""
    [found] = rows("in", join.format("calls"))
    assert found[0] > 100
    copy = "create temp table copy as select * from calls;"
    assert rows("in", copy + join.format("copy")) == [found]


def test_nesting_has_a_limit():
    with handmade.archive("in") as made:
        made.process(0, [("Enter", 0, 0)] * (2**20 + 1))
    for table in "calls", "profile":
        assert "0.evt: event 1048577: calls nest" in fails("query", "in", f"select * from {table}")


def simulate_job(chance, processes, threads, count):
    """Events by location, and the messages. Each message has a size of its own."""
    events = {location: [] for location in range(processes * threads)}
    messages = {}

    def happen(time, process, kind, *fields):
        location = process + processes * chance.randrange(threads)
        events[location].append((kind, time, *fields))
        return location, time

    for size in range(count):
        time, tag = 10 * size, chance.randrange(2)
        sender, receiver = chance.randrange(processes), chance.randrange(processes)
        done = time + 10 * chance.randrange(1, 3000)
        if chance.random() < 0.1:
            happen(time, sender, *chance.choice([("MpiIsend", receiver, 0, tag, size, 2 * size),
                                                 ("MpiIrecvRequest", 2 * size)]))
            happen(done + 5, sender, "MpiRequestCancelled", 2 * size)
            continue
        if chance.random() < 0.5:
            send = happen(time, sender, "MpiSend", receiver, 0, tag, size)
        else:
            send = happen(time, sender, "MpiIsend", receiver, 0, tag, size, 2 * size)
            happen(done + 5, sender, "MpiIsendComplete", 2 * size)
        if chance.random() < 0.5:
            receive = happen(time + 1, receiver, "MpiRecv", sender, 0, tag, size)
        else:
            happen(time + 1, receiver, "MpiIrecvRequest", 2 * size + 1)
            receive = happen(done + 6, receiver, "MpiIrecv", sender, 0, tag, size, 2 * size + 1)
        messages[size] = (*send, *receive)
    return {location: sorted(each, key=lambda event: event[1])
            for location, each in events.items()}, messages


def test_messages_of_a_simulated_job():
    events, messages = simulate_job(random.Random(1), processes=2, threads=2, count=90_000)
    with handmade.archive("in") as made:
        for location in range(2):
            made.process(location, events[location])
        for location in range(2, 4):
            made.location(location, location % 2, events[location])
        made.world([0, 1])
    assert Path("in/traces/0.evt").stat().st_size > 1 << 20, "several pieces"
    query = "select bytes, sender, send_ns, receiver, receive_ns from messages"
    found = rows("in", query, "-j1")
    assert Counter(found) == Counter((size, *ends) for size, ends in messages.items())
    assert rows("in", query, "-j3") == found


def test_many_locations_need_few_files():
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
    workload("in", "calls", 300, 100)
    [(ends, matched, locations)] = rows("in", """
        select count(*), count(send_ns + receive_ns), (select count(distinct location) from profile)
        from messages""", "-j4", preexec_fn=few_files)
    assert ends == matched >= locations == 300
