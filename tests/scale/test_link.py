"""--link: the same trace as a rewritten one, without touching the events."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from handmade import NONE, archive, call, simple
from printed import Printed, assert_lossless
from weave import BUILD, fails, make_workload, run, snapshot, trace_files, weave

OUT = "out/traces.otf2"


def link(*arguments):
    """The summary's line on links."""
    summary = weave("merge", *arguments, "-o", "out", "--link", "--force").stderr
    return next(line.strip() for line in summary.splitlines() if "linked" in line)


def assert_as_if_rewritten(*arguments, ticks=0):
    weave("merge", *arguments, "-o", "plain")
    linked, plain = Printed(OUT), Printed("plain/traces.otf2")
    assert linked.definitions == plain.definitions
    for location, events in plain.events.items():
        assert [text for _, text in linked.events[location]] == [text for _, text in events]
        assert all(abs(a - b) <= ticks for a, b in zip(linked.times(location),
                                                       plain.times(location)))


def test_files_are_shared_and_inputs_stay():
    make_workload("in", "3 2 3000 40 1 attributes")
    before = snapshot("in")
    for _ in range(2):
        assert link("in") == "linked 6 locations, rewrote 0"
    assert os.path.samefile("out/traces/2.evt", "in/run1/traces/0.evt")
    assert_as_if_rewritten("in")
    weave("export", "out/traces.db", "-o", "again")
    assert trace_files("again") == trace_files("plain")
    weave("merge", "in", "-o", "out", "--force")
    assert snapshot("in") == before


@pytest.mark.parametrize("seed", [0, 1, 2, 3])
def test_every_kind_of_record(seed):
    """The first of these has no ranks to rebase, and the input before it changes all its ids."""
    simple("first", resolution=10**6)
    for each in seed, seed + 12:
        run(BUILD / "tests/merge/random-archive", f"run{each}", each)
    inputs = ["first", f"run{seed}", f"run{seed + 12}"]
    assert "6 for ranks to rebase" in link(*inputs)
    assert all(path.stat().st_nlink == 2 for path in Path(f"run{seed}/traces").glob("*.evt"))
    assert_as_if_rewritten(*inputs)


def test_another_rate_is_linked_to_a_tick():
    simple("fine", resolution=2_445_406_001, host="other")
    with archive("coarse", resolution=999_983) as made:
        events = sum((call(10**12 + 79 * i**3, 10**12 + 79 * i**3 + 5) for i in range(500)), [])
        made.process(0, events, offsets=[(10, -44), (20, -44)])
        made.process(1, events, offsets=[(10**12, 0), (2 * 10**12, 5000)])
    assert link("fine", "coarse") == ("linked 2 locations, rewrote 1: "
                                      "1 for a clock that offsets cannot express")
    assert_as_if_rewritten("fine", "coarse", ticks=1)


def test_what_cannot_be_linked_is_rewritten():
    anchors = make_workload("in", "4 2 3000 40 1 mixed")
    assert link("in") == ("linked 0 locations, rewrote 8: 4 for another chunk size; "
                          "4 for a clock that offsets cannot express")
    assert_lossless(OUT, *anchors)
    assert link(anchors[0], "--drop-regions", "*_1(*").endswith("2 for events to change")


def test_a_deleted_file_keeps_its_io_paradigm():
    for name, paradigms in ("a", ["POSIX", "ISOC"]), ("b", ["ISOC", "POSIX"]):
        with archive(name) as made:
            for id, paradigm in enumerate(paradigms):
                made.define("IoParadigm", id, paradigm, paradigm, 0, 0, [], [], [])
            made.define("IoRegularFile", 0, "data.bin", NONE)
            made.process(0, [("IoDeleteFile", 5, 0, 0)])
    assert link("a", "b") == "linked 1 location, rewrote 1: 1 for I/O paradigms to renumber"
    assert '"ISOC"' in Printed(OUT).events[1][0][1]
    assert_as_if_rewritten("a", "b")


def test_another_file_system():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        simple(f"{elsewhere}/a")
        if os.stat(elsewhere).st_dev == os.stat(".").st_dev:
            pytest.skip("no second file system")
        assert "1 for another file system" in link(f"{elsewhere}/a")
        assert_lossless(OUT, f"{elsewhere}/a/traces.otf2")


def test_a_linked_output_outlives_its_inputs():
    make_workload("in", "2 2 300 10 1 calls")
    link("in")
    before = Printed(OUT).events
    shutil.rmtree("in")
    weave("export", "out", "-o", "again", "--link")
    assert Printed("again/traces.otf2").events == before


def test_truncation_is_caught():
    make_workload("in", "1 1 200000 10 1 calls")
    os.truncate("in/run0/traces/0.evt", 1_500_000)
    assert "cut short" in fails("merge", "in", "-o", "out", "--link")
