"""--sync on simulated runs, judged by their true times and by what otf2-print shows."""

import math

import pytest
from handmade import NONE, archive, call
from simulation import EPOCH, LATENCY, Run, random_clocks, skewed
from timeline import printed_events, share_disturbed, times, violations
from weave import CORPUS, assert_valid, fails, needs_corpus, select, snapshot, weave
from weave import run as tool


def worst_error(run, events):
    return max(abs(time - true[1]) for own, truth in zip(events, run.events, strict=True)
               for (time, *_), true in zip(own, truth, strict=True))


def sync(*arguments):
    summary = weave("merge", "--sync", *arguments, "-o", "out").stderr
    assert_valid("out/traces.otf2")
    return summary


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("pattern", ["ring", "halo", "farm", "laggard", "mixed", "rooted"])
def test_clocks_come_back(pattern, seed):
    run = Run(6, seed).play(pattern, 200)
    run.write("in", random_clocks(6, seed, jitter=100))
    summary = sync("in")
    before, after = printed_events("in"), printed_events("out")
    assert worst_error(run, before) > 10**8
    assert worst_error(run, after) < LATENCY
    assert violations(after) == 0
    assert share_disturbed(before, after) < 0.01
    assert pattern == "rooted" or f"{violations(before):,} violations before, 0 after" in summary
    weave("check", "out")


def test_offset_drift_and_error_bound_are_stored():
    skews = [(0, 0), (2 * 10**9, 100), (-10**6, -60), (40_000, 0)]
    Run(4).play("halo", 400).write("in", [skewed(*skew) for skew in skews])
    sync("in")
    rows = select("out/traces.db", "SELECT evidence, offset_ns, drift_ppm, error_ns FROM clocks")
    for (evidence, offset, drift, error), (true_offset, ppm) in zip(rows, skews, strict=True):
        assert evidence == "messages"
        assert abs(offset + true_offset) <= error < 4 * LATENCY
        assert drift == pytest.approx(-ppm, abs=2)


def test_a_long_ring_does_not_add_up_latencies():
    run = Run(48).play("ring", 100)
    run.write("in", random_clocks(48, 1))
    sync("in")
    assert worst_error(run, printed_events("out")) < LATENCY


def wandering(offset, amplitude, phase):
    """As under NTP: the rate changes, by up to 100 ppm."""
    period = amplitude / 100e-6
    return lambda time: time + offset + amplitude * math.sin((time - EPOCH) / period + phase)


@pytest.mark.parametrize("pattern", ["ring", "mixed", "laggard"])
def test_the_logical_clock_mends_what_no_line_can(pattern):
    run = Run(5).play(pattern, 900)
    run.write("in", [skewed(0)] + [wandering(10**9 * rank, 8000, 2 * rank) for rank in range(1, 5)])
    sync("in")
    before, after = printed_events("in"), printed_events("out")
    assert violations(after) == 0
    assert share_disturbed(before, after) < 0.01
    assert worst_error(run, after) < 5 * 8000
    assert select("out/traces.db", "SELECT max(logical_ns) > 0 FROM clocks") == [(1,)]


@pytest.mark.parametrize("resolution, jitter", [(10**9, 4000), (10**6, 3000), (10**5, 0)])
def test_coarse_and_noisy_clocks_end_without_violations(resolution, jitter):
    Run(5).play("mixed", 200).write("in", random_clocks(5, 3, jitter=jitter), resolution)
    assert " 0 after" in sync("in")
    after = printed_events("out")
    assert violations(after) == 0
    assert [[event[1:] for event in own] for own in after] == [
        [event[1:] for event in own] for own in printed_events("in")]


def test_one_stray_timestamp_moves_only_its_neighbourhood():
    run = Run(2).play("halo", 300)
    run.work(0, calls=1)
    run.send(1, 0)
    run.add(0, 0, "MpiRecv", 1, 0, 7, 64)
    late = max(run.now) + 20_000
    run.events[1][-2:] = [(kind, late, *rest) for kind, _, *rest in run.events[1][-2:]]
    run.write("in")
    assert "1 violation before, 0 after" in sync("in")
    for own, truth in zip(times("out"), run.events):
        assert max(abs(time - true[1]) for time, true in zip(own[:2000], truth)) < LATENCY / 5


def test_a_jump_is_spread_before_and_after():
    """Two messages contradict every line, and the calls around the late one share its jump."""
    busy = [event for start in range(10**6, 9 * 10**6, 10**4)
            for event in call(start, start + 9000)]
    messages = [[("MpiSend", time, 1, 0, 0, 1) for time in (10, 5_000_500, 9_500_000)]
                + [("MpiRecv", time, 1, 0, 0, 1) for time in (30, 9_500_020)],
                [("MpiRecv", time, 0, 0, 0, 1) for time in (15, 4_999_500, 9_500_005)]
                + [("MpiSend", time, 0, 0, 0, 1) for time in (25, 9_500_015)] + busy]
    with archive("in") as made:
        for rank, events in enumerate(messages):
            made.process(rank, sorted(events, key=lambda event: event[1]))
        made.world([0, 1])
    sync("in")
    before, after = printed_events("in"), printed_events("out")
    assert (violations(before), violations(after)) == (1, 0)
    assert share_disturbed(before, after) == 0


def test_a_consistent_trace_is_unchanged():
    Run(4).play("mixed", 100).write("in", random_clocks(4, 1, offset=1000, ppm=1))
    assert "0 violations before, 0 after; the largest shift is 0 ns" in sync("in")
    weave("merge", "in", "-o", "plain")
    assert snapshot("out/traces") == snapshot("plain/traces")


def test_a_second_sync_changes_nothing_and_threads_do_not_matter():
    Run(4).play("mixed", 100).write("in", random_clocks(4, 1, jitter=4000))
    sync("in", "-j", "3")
    weave("merge", "--sync", "-j", "1", "in", "-o", "serial")
    weave("merge", "--sync", "out", "-o", "again")
    assert snapshot("out/traces") == snapshot("serial/traces") == snapshot("again/traces")


def test_a_gap_from_salvage_does_not_mislead():
    run = Run(2).play("halo", 5000)
    run.write("in", [skewed(0), skewed(10**9, 50)])
    with open("in/traces/1.evt", "r+b") as file:
        file.seek(200_000)
        file.write(bytes(100))
    sync("--salvage", "in")
    for own, truth in zip(times("out"), run.events):
        assert abs(own[-1] - truth[-1][1]) < LATENCY


def test_a_small_violation_makes_a_small_shift():
    """The answer is read a second late, which says nothing about the clocks."""
    with archive("in") as made:
        made.process(0, [("MpiSend", 5000, 1, 0, 0, 1), ("MpiRecv", 10**9, 1, 0, 0, 1)])
        made.process(1, [("MpiRecv", 4000, 0, 0, 0, 1), ("MpiSend", 6000, 0, 0, 0, 1)])
        made.world([0, 1])
    sync("in")
    assert 5000 <= times("out")[1][0] <= 105_000


def add_marker(directory, name, time, scope):
    tool("otf2-marker", "--add-def", "notes", name, "LOW", f"{directory}/traces.otf2")
    tool("otf2-marker", "--add", "notes", name, time, scope, "text", f"{directory}/traces.otf2")


def test_threads_devices_markers_and_the_date_follow():
    """Rank 1 is a second ahead, and really began before rank 0's tick 0."""
    ahead = 10**9
    with archive("in", realtime=10**18) as made:
        made.process(0, [("MpiSend", 1000, 1, 0, 0, 1), ("MpiRecv", 1300, 1, 0, 0, 1)])
        made.process(1, [("MpiRecv", ahead + 1100, 0, 0, 0, 1),
                         ("MpiSend", ahead + 1200, 0, 0, 0, 1)])
        made.location(2, 1, call(ahead - 500, ahead + 2000))
        made.define("LocationGroup", 2, "device", 2, 1, 1)
        made.location(3, 2, call(ahead + 1150, ahead + 1160))
        made.world([0, 1])
    add_marker("in", "note", ahead + 1170, "LOCATION:1")
    sync("in")
    assert times("out") == [[1500, 1800], [1600, 1700], [0, 2500], [1650, 1660]]
    assert select("out/traces.db", "SELECT time FROM def_marker") == [(1670,)]
    assert select("out/traces.db", "SELECT first_tick, last_tick, realtime FROM trace") == [
        (0, 2500, 10**18 - 500)]


def test_messages_in_a_circle_are_reported():
    with archive("in") as made:
        for rank in 0, 1:
            made.process(rank, [("MpiRecv", 100, 1 - rank, 0, 0, 1),
                                ("MpiSend", 200, 1 - rank, 0, 0, 1)])
        made.world([0, 1])
    assert "finding clock_violation" in sync("in")
    assert "clock_violation" in fails("merge", "--sync", "--strict", "in", "-o", "strict")


def write_phases(directory, ends, clock, name="phase", lead=0):
    with archive(directory, host=directory) as made:
        made.region(1, name)
        spans = [(EPOCH - lead, EPOCH, 0)] + [(end - 1000 - lead % 700, end, 1) for end in ends]
        made.process(0, [event for start, end, region in spans
                         for event in call(round(clock(start)), round(clock(end)), region)])
        made.process(1, call(round(clock(EPOCH)), round(clock(EPOCH + 50))))


PHASES = [EPOCH + 10**9 * second for second in (1, 5, 30)]


def test_sync_on_a_region_gives_offset_and_drift():
    write_phases("a", PHASES, skewed(0))
    write_phases("b", PHASES, skewed(7 * 10**9, 80), lead=123_456)
    write_phases("c", PHASES, skewed(5), name="other")
    summary = sync("--sync-on", "phase", "a", "b", "c")
    a, a_helper, b, b_helper, c, _ = times("out")
    assert b[3::2] == pytest.approx(a[3::2], abs=2)
    assert b_helper == pytest.approx(a_helper, abs=2)
    assert c[0] == a[0]
    assert "c: no evidence for --sync, so it stays as placed" in summary
    assert [row[0] for row in select("out/traces.db", "SELECT evidence FROM clocks")] == [
        "passages", "input", "passages", "input", None, None]


def test_sync_on_a_marker():
    for name, start, mark in ("a", 100, 400), ("b", 9000, 9050):
        with archive(name, host=name) as made:
            made.process(0, call(start, start + 500))
        add_marker(name, "go", mark, "GLOBAL")
    sync("--sync-on", "go", "a", "b")
    assert times("out") == [[100, 600], [350, 850]]
    assert select("out/traces.db", "SELECT time FROM def_marker") == [(400,), (400,)]


def test_sync_on_says_what_does_not_fit():
    write_phases("a", PHASES, skewed(0))
    write_phases("b", PHASES[:2], skewed(0))
    assert "no input passes a region or marker named 'phaze'" in fails(
        "merge", "--sync-on", "phaze", "a", "b", "-o", "out", status=2)
    assert "finding sync_count" in sync("--sync-on", "phase", "a", "b")


def test_a_store_remembers_the_options():
    write_phases("a", PHASES, skewed(0))
    write_phases("b", PHASES, skewed(10**9, -30), lead=5000)
    weave("import", "--sync-on", "phase", "a", "-o", "s.db")
    weave("import", "b", "-o", "s.db")
    weave("export", "s.db", "-o", "stepwise")
    sync("--sync-on", "phase", "a", "b")
    assert snapshot("stepwise/traces") == snapshot("out/traces")


def write_kernels(directory, ends, start):
    with archive(directory, host=directory) as made:
        made.define("Region", 1, "ncclKernel", "ncclKernel", "", 25, 5, 0, NONE, 0, 0)
        made.process(0, call(start, ends[-1]))
        made.define("LocationGroup", 1, "device", 2, 1, 0)
        made.location(1, 1, [event for end in ends for event in call(end - 10**5, end, 1)], type=2)


@pytest.mark.parametrize("offset, count, moved", [(10**6, 40, True), (0, 40, False),
                                                  (10**6, 39, False)])
def test_collectives_on_accelerators(offset, count, moved):
    ends = [EPOCH + 10**7 * turn for turn in range(1, 41)]
    noisy = skewed(offset, jitter=2000)
    write_kernels("a", ends, EPOCH)
    write_kernels("b", [round(noisy(end)) for end in ends[:count]], EPOCH)
    sync("a", "b")
    shift = times("out")[2][0] - EPOCH
    assert shift == (pytest.approx(-offset, abs=1500) if moved else 0)


@needs_corpus
def test_real_consistent_traces_are_unchanged():
    for name in "sstmacro", "casita-mpi-tags", "school-tp5", "tracer-stencil32":
        weave("merge", "-f", "--sync", CORPUS / "otf2" / name, "-o", "out")
        weave("merge", "-f", CORPUS / "otf2" / name, "-o", "plain")
        assert snapshot("out/traces") == snapshot("plain/traces")


@needs_corpus
@pytest.mark.parametrize("shift", [250 * 10**6, -2 * 10**9])
def test_pytorch_traces_meet_in_their_kernels(shift):
    def offset(*arguments):
        sync("-f", *arguments, "--offset", f"b={shift}ns")
        [(found,)] = select("out/traces.db", "SELECT DISTINCT offset_ns FROM clocks "
                            "WHERE input = 'b' AND evidence = 'passages'")
        return found

    rank = CORPUS / "chrome" / "kineto-nccl"
    assert offset(f"a={rank}", f"b={rank}") == -shift
    # These two ranks run only SendRecv kernels, whose ends are up to 134 ms apart.
    a, b = sorted((CORPUS / "chrome" / "kineto-2ranks").iterdir())
    kernel = "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclDevComm*, unsigned long, ncclWork*)"
    assert offset("--sync-on", kernel, f"a={a}", f"b={b}") == pytest.approx(-shift, abs=10**6)
