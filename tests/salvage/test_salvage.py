"""--salvage on files that libotf2 wrote, judged by what otf2-print shows of the result."""

import os
import random
import shutil
from pathlib import Path

import pytest
from handmade import NONE, archive, call, lib
from printed import records
from weave import assert_valid, fails, run, select, snapshot, weave

CHUNK, HEADER = 1 << 18, 18
FILE = "in/traces/0.evt"


def nested_calls(count):
    choice, events, open_regions = random.Random(1), [], []
    while len(events) + len(open_regions) < count:
        if len(open_regions) < 2 or (len(open_regions) < 8 and choice.random() < 0.5):
            open_regions.append(choice.randint(1, 3))
            events.append(("Enter", open_regions[-1]))
        else:
            events.append(("Leave", open_regions.pop()))
    events += [("Leave", region) for region in reversed(open_regions)]
    return [(kind, 1000 + 10 * number, region) for number, (kind, region) in enumerate(events)]


EVENTS = nested_calls(70_000)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    directory = tmp_path_factory.mktemp("original")
    with archive(directory, resolution=None) as made:
        made.define("ClockProperties", 10**9, 0, 10**6, 0)
        for region in 1, 2, 3:
            made.region(region, f"f{region}")
        made.process(0, EVENTS)
        made.process(1, call(0, 5), offsets=[(0, 0), (9, 0)])
        made.set_property("OTF2::MPI_COMMUNICATION_COMPLETE", "true")
    return directory


@pytest.fixture(autouse=True)
def damageable(original, in_empty_directory):
    shutil.copytree(original, "in")


def overwrite(offset, data, path=FILE):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def offset_of(number):
    """Where the event with this index begins."""
    return Path(FILE).read_bytes().index(b"\5" + EVENTS[number][1].to_bytes(8, "little"))


def first_in_chunk(chunk):
    data = Path(FILE).read_bytes()
    return int.from_bytes(data[chunk * CHUNK + 2:][:8], "little") - 1


def events_of(directory, location=0):
    return [(kind.title(), int(rest.split()[1]), int(rest[rest.rindex("<") + 1:-1]))
            for kind, rest in records("-L", location, f"{directory}/traces.otf2")]


def whole(events):
    """With the enters and leaves that make a stretch of events nest."""
    orphans, open_regions = [], []
    for kind, _, region in events:
        if kind == "Enter":
            open_regions.append(region)
        elif open_regions:
            open_regions.pop()
        else:
            orphans.append(region)
    return ([("Enter", events[0][1], region) for region in reversed(orphans)] + events
            + [("Leave", events[-1][1], region) for region in reversed(open_regions)])


def assert_salvaged(*stretches):
    assert "--salvage" in fails("merge", "in", "-o", "out")
    assert not os.path.exists("out")
    before = snapshot("in")
    summary = weave("merge", "--salvage", "in", "-o", "out").stderr
    assert snapshot("in") == before
    assert_valid("out/traces.otf2")
    expected = sum(map(whole, stretches), [])
    assert events_of("out") == expected
    kept = sum(map(len, stretches))
    assert select("out/traces.db", "SELECT location, kept_events, lost_events, added_events "
                  "FROM losses") == [(0, kept, len(EVENTS) - kept, len(expected) - kept)]
    assert f"lost {len(EVENTS) - kept:,}" in summary
    weave("check", "out")


@pytest.mark.parametrize("number, extra", [(1, 0), (100, 4), (100, 9), (30_000, 11), (69_999, 10)])
def test_a_cut_keeps_every_whole_event(number, extra):
    os.truncate(FILE, offset_of(number) + extra)
    assert_salvaged(EVENTS[:number])


@pytest.mark.parametrize("extra", [0, 5, HEADER + 3])
def test_a_cut_between_chunks(extra):
    number = first_in_chunk(2)
    os.truncate(FILE, 2 * CHUNK + extra)
    assert_salvaged(EVENTS[:number])


@pytest.mark.parametrize("size", [None, 0, HEADER])
def test_a_missing_or_empty_file_is_an_empty_location(size):
    os.remove(FILE) if size is None else os.truncate(FILE, size)
    assert_salvaged()
    assert len(events_of("out", 1)) == 2


@pytest.mark.parametrize("garbage", [b"\xee" * 64, bytes(4096)])
def test_resumes_at_the_next_chunk(garbage):
    overwrite(offset_of(25_000), garbage)
    assert_salvaged(EVENTS[:25_000], EVENTS[first_in_chunk(2):])


def test_passes_over_a_chunk_without_a_header():
    stretches = EVENTS[:first_in_chunk(1)], EVENTS[first_in_chunk(2):]
    overwrite(CHUNK, b"\xee" * 40)
    assert_salvaged(*stretches)


@pytest.mark.parametrize("number", [0, 500, 69_000])
def test_a_timestamp_that_leaps_ahead_is_dropped(number):
    overwrite(offset_of(number) + 7, b"\x10")
    assert_salvaged(*filter(None, [EVENTS[:number], EVENTS[first_in_chunk(1):] * (number < 1000)]))


def test_damaged_local_definitions_lose_the_location():
    os.truncate("in/traces/0.def", 10)
    assert_salvaged()


@pytest.mark.parametrize("creator", ["Score-P 9.0", "another tracer"])
def test_missing_mapping_tables_do_not_pass_unnoticed(creator):
    with archive("mapped") as made:
        lib.Archive_SetCreator(made.handle, creator)
        made.region(1, "work")
        for location in 0, 1:
            lib.DefWriter_WriteMappingTable(lib.Archive_GetDefWriter(made.handle, location),
                                            lib.MAPPING_REGION,
                                            lib.IdMap_CreateFromUint32Array(2, [1, 0], False))
            made.process(location, call(0, 1))
    weave("merge", "mapped", "-o", "whole", "--strict")
    os.remove("mapped/traces/1.def")
    assert "error missing_tables (1)" in weave("check", "mapped", status=1).stdout
    options = ["--salvage"] if creator.startswith("Score-P") else []
    if options:
        assert "1.def: missing" in fails("merge", "mapped", "-o", "kept")
    weave("merge", "mapped", "-o", "kept", *options)
    assert select("kept/traces.db", "select kind, count from findings") == [("missing_tables", 1)]


def test_damaged_markers_lose_only_the_markers():
    run("otf2-marker", "--add-def", "notes", "note", "LOW", "in/traces.otf2")
    os.truncate("in/traces.marker", 25)
    assert "--salvage" in fails("merge", "in", "-o", "out")
    assert "damaged_markers" in weave("merge", "--salvage", "in", "-o", "out").stderr
    assert events_of("out") == EVENTS


def test_damaged_global_definitions_are_beyond_it():
    os.truncate("in/traces.def", 60)
    message = fails("merge", "--salvage", "in", "-o", "out")
    assert "traces.def: byte" in message and "--salvage" not in message


def test_a_sound_trace_is_unchanged():
    weave("merge", "--salvage", "--strict", "in", "-o", "out")
    weave("merge", "in", "-o", "plain")
    assert snapshot("out/traces") == snapshot("plain/traces")


def test_a_loss_is_a_finding_and_withdraws_promises():
    os.truncate(FILE, 5000)
    assert "damaged_file" in fails("merge", "--salvage", "--strict", "in", "-o", "out")
    weave("merge", "--salvage", "in", "-o", "out")
    assert "false" in run("otf2-print", "-I", "out/traces.otf2").stdout.split("_COMPLETE")[1]


@pytest.mark.parametrize("command", [
    ["query", "s.db", "SELECT count(*) FROM calls"],
    ["info", "s.db"],
    ["export", "s.db", "-o", "out"],
    ["convert", "in", "-o", "a.json"],
    ["report", "in", "-o", "a.html"],
    ["merge", "--sync", "in", "-o", "out"],
])
def test_damage_that_shows_late_names_the_option_too(command):
    overwrite(5000, b"\xee" * 64)
    weave("import", "in", "-o", "s.db")
    assert "--salvage" in fails(*command)


def test_a_store_keeps_its_copies_when_it_is_replaced_extended_and_moved():
    os.truncate(FILE, offset_of(100))
    os.mkdir("project")
    os.rename("in", "project/in")
    for _ in range(2):
        weave("import", "--force", "--salvage", "project/in", "-o", "project/s.db")
    weave("import", "again=project/in", "-o", "project/s.db")
    os.rename("project", "moved")
    weave("export", "moved/s.db", "-o", "out")
    assert events_of("out", 0) == events_of("out", 2) == whole(EVENTS[:100])


def test_calling_contexts_are_closed():
    with archive("contexts") as made:
        made.define("CallingContext", 0, 0, NONE, NONE)
        made.process(0, [("CallingContextEnter", 1, 0, 2), ("CallingContextLeave", 9, 0)])
    os.truncate("contexts/traces/0.evt", os.path.getsize("contexts/traces/0.evt") - 5)
    weave("merge", "--salvage", "contexts", "-o", "out")
    assert [(kind, rest.split()[1]) for kind, rest in records("out/traces.otf2")] == [
        ("CALLING_CONTEXT_ENTER", "1"), ("CALLING_CONTEXT_LEAVE", "1")]
