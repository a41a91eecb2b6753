"""The rules of a merge, one by one."""

import pytest
from handmade import (COMM_GROUP, COMM_LOCATIONS, COMM_SELF, MPI, NONE, REGIONS, archive, call,
                      lib, simple)
from printed import Printed, assert_lossless
from weave import assert_valid, fails, run, select, weave

A, B, OUT = "a/traces.otf2", "b/traces.otf2", "out/traces.otf2"


def merge(*arguments):
    weave("merge", *arguments, "-o", "out")
    assert_valid(OUT)


def column(sql):
    return [value for value, in select("out/traces.db", sql)]


def findings():
    return dict(select("out/traces.db", "select kind, sum(count) from findings group by kind"))


def names(table):
    return column(f"select text from def_{table} d, def_string s where s.id = name order by d.id")


def test_regions_are_one_by_content_not_by_name():
    for name, line in ("a", 1), ("b", 2):
        with archive(name) as made:
            made.region(7, "solve", line)
            made.region(9, "main")
            made.process(0, call(0, 1, 9) + call(2, 3, 7))
    merge(A, B)
    assert names("region") == ["main", "solve", "solve"]
    assert select("out/traces.db", "select input, source_id from origins "
                  "where space = 'region' and id = 0 order by 1, 2") == [
        ("a", 0), ("a", 9), ("b", 0), ("b", 9)]
    assert_lossless(OUT, A, B)


def test_properties_are_part_of_a_calling_context():
    for name, value in ("a", 1), ("b", 2):
        with archive(name) as made:
            made.process(0, [])
            for context in 0, 1:
                made.define("CallingContext", context, 0, NONE, NONE)
                made.define("CallingContextProperty", context, "p", 4, value * context)
    merge(A, B)
    assert select("out/traces.db", "select calling_context, value from "
                  "def_calling_context_property") == [(0, 0), (1, 1), (2, 2)]


def test_equal_attributes_of_one_input_stay_apart():
    for name in "a", "b":
        with archive(name) as made:
            made.process(0, [])
            made.define("Attribute", 0, "size", "", 4)
            made.define("Attribute", 1, "size", "", 4)
    merge(A, B)
    assert names("attribute") == ["size", "size"]


def test_the_system_tree_has_one_root_however_often_it_is_merged():
    simple("a", machine="one")
    simple("b", machine="one", host="other")
    simple("c", machine="two")
    merge(A, B)
    assert names("system_tree_node") == ["one", "host", "other"]
    weave("merge", "out", "c", "-o", "first")
    merge("first", A, "c", "--force")
    assert select("out/traces.db", "select parent from def_system_tree_node") == [
        (None,), (0,), (1,), (1,), (0,), (4,)]


def test_a_node_keeps_each_value_of_a_property():
    for name, cores in ("a", 8), ("b", 16), ("c", 8):
        with archive(name) as made:
            made.process(0, [])
            made.define("SystemTreeNodeProperty", 1, "cores", 4, cores)
    merge(A, B, "c")
    assert names("system_tree_node_property") == ["cores", "cores [b]"]
    assert column("select value from def_system_tree_node_property") == [8, 16]


def test_markers_follow_their_input():
    for name, start, resolution in ("a", 100, 10**9), ("b", 7000, 10**6):
        with archive(name, resolution=resolution, host=name) as made:
            made.process(9, call(start, start + 10))
        run("otf2-marker", "--add-def", "phase", "setup", "LOW", f"{name}/traces.otf2")
        run("otf2-marker", "--add", "phase", "setup", f"{start + 2}+3", "LOCATION:9", name,
            f"{name}/traces.otf2")
    merge(A, B)
    assert run("otf2-marker", OUT).stdout.splitlines() == [
        'MARKER_DEF  Group: "phase", Category: "setup", Severity: LOW',
        'MARKER      Time: 102, Duration 3, Scope: LOCATION:0, Text: "a"',
        'MARKER      Time: 2100, Duration 3000, Scope: LOCATION:1, Text: "b"']


def test_named_groups_unite_their_members():
    for name in "a", "b":
        with archive(name) as made:
            made.process(0, [])
            made.region(1, name)
            made.define("Group", 0, "USER", REGIONS, 0, 0, [1, 0])
    merge(A, B)
    assert column("select member from def_group_item") == [1, 0, 2]


def test_ranks_come_first_and_colliding_names_get_labels():
    simple("plain")
    for name in "a", "b":
        with archive(name) as made:
            made.process(5, [("MpiSend", 1, 0, 0, 0, 8)], "rank 1", group=0)
            made.location(6, 0, call(0, 1))
            made.process(2**40, [("MpiRecv", 2, 1, 0, 0, 8)], "rank 0", group=1)
            made.world([2**40, 5])
            made.define("Group", 2, "", COMM_SELF, MPI, 0, [])
            made.define("Comm", 1, "", 2, NONE, 0)
    merge("plain", A, B)
    assert column("select location_group from def_location") == [0, 1, 2, 3, 4, 1, 3]
    assert names("location_group") == ["rank 0 [a]", "rank 1 [a]", "rank 0 [b]", "rank 1 [b]",
                                       "process"]
    assert names("comm") == ["MPI_COMM_WORLD [a]", "", "MPI_COMM_WORLD [b]", ""]
    assert column("select type from def_group") == [COMM_LOCATIONS, COMM_GROUP, COMM_SELF,
                                                    COMM_GROUP]
    assert_lossless(OUT, "plain/traces.otf2", A, B)


def test_mpi_ranks():
    simple("a")
    with archive("b") as made:
        made.process(0, call(0, 1))
        made.location(1, 0, call(0, 1))
        made.process(2, call(0, 1), group=1)
        made.world([2])
    merge(A, B, "--mpi-ranks")
    assert Printed(OUT).mpi_locations() == [0, 1, 2]
    assert column("select location_group from def_location") == [0, 1, 2, 2]
    assert names("comm") == ["MPI_COMM_WORLD [b]", "MPI_COMM_WORLD", "MPI_COMM_SELF"]
    assert column('select member from def_group_item, def_comm c where owner = c."group" '
                  "and c.id = 1") == [0, 1, 2]


def test_faults_of_real_producers_are_repaired_and_counted():
    with archive("a", offset=5) as made:
        made.process(0, call(0, 10) + call(11, 12, region=44), declared=2)
        made.define("Group", 7, "", COMM_LOCATIONS, MPI, 0, [])
        made.define("Group", 3, "", COMM_LOCATIONS, MPI, 0, [0])
        made.define("Group", 3, "", COMM_GROUP, MPI, 0, [0])
        made.define("Comm", 9, "child", 3, 8, 0)
        made.define("Comm", 8, "parent", 7, NONE, 0)
        made.define("Callpath", 0, 1, 0)
        made.define("Callpath", 1, 0, 55)
        made.define("Region", 1, "future", "future", "", 40, 2, 0, NONE, 0, 0)
        lib.Archive_SetNumberOfSnapshots(made.handle, 2)
    run("cp", "a/traces/0.evt", "a/traces/1.evt")
    merge(A)
    assert findings() == {"event_count": 1, "trace_length": 1, "undefined_reference": 3,
                          "circular_reference": 1, "repeated_id": 1, "comm_locations": 2,
                          "stray_event_file": 1, "snapshots": 2}
    assert names("comm") == ["parent", "child"]
    assert column("select role from def_region") == [1, 40]
    assert Printed(OUT).events[0][2] == (11, "ENTER Region: UNDEFINED")


@pytest.mark.parametrize("events, declared", [(call(0, 1), 9), (call(0, 1, region=3), 2)])
def test_strict_allows_no_finding_of_import_or_export(events, declared, tmp_path):
    with archive("a") as made:
        made.process(0, events, declared=declared)
    assert "--strict" in fails("merge", A, "-o", "out", "--strict")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_location_without_events_needs_no_file():
    with archive("a") as made:
        made.define("Location", 3, "idle", 1, 0, NONE)
    merge(A, "--strict")
    assert Printed(OUT).events == {0: []}


def test_calling_contexts_as_deep_as_a_recursion():
    with archive("a") as made:
        for context in range(50_000):
            parent = context + 1 if context < 49_999 else NONE
            made.define("CallingContext", context, 0, NONE, parent)
    weave("merge", A, "-o", "out")
    assert column("select count(*) from def_calling_context where parent = id - 1") == [49_999]


def test_archive_properties():
    complete = "OTF2::MPI_COMMUNICATION_COMPLETE"
    for name, sends, promise in ("a", True, "true"), ("b", False, "false"), ("c", True, None):
        with archive(name) as made:
            made.process(0, [("MpiSend", 1, 0, 0, 0, 8)] if sends else [])
            made.world([0])
            made.set_property("SITE::QUEUE", name)
            if promise:
                made.set_property(complete, promise)

    def properties(*inputs):
        merge(*inputs, "--force")
        words = [line.split()[-1] for line in run("otf2-print", "-I", OUT).stdout.splitlines()
                 if line.startswith("Property")]
        return dict(zip(words[::2], words[1::2]))
    assert properties("a", "b") == {complete: "true", "SITE::QUEUE": "a",
                                    "SITE::QUEUE::INPUT_1": "b"}
    assert properties("a", "c")[complete] == properties("b")[complete] == "false"
