"""Edits of a store reach its export, outlast added inputs, or are refused."""

from pathlib import Path

import handmade
import pytest
from querying import rows
from weave import BUILD, assert_valid, fails, run, select, weave


@pytest.fixture(autouse=True)
def store(in_empty_directory):
    for name in "abc":
        with handmade.archive(name, machine=name) as made:
            made.region(1, f"only in {name}")
            made.process(0, handmade.call(0, 10))
            made.location(1, 0, [])
            made.world([0])
    weave("import", "a", "b", "-o", "s.db")


def write(sql, **options):
    return weave("query", "s.db", "--write", sql, **options)


def exported():
    weave("export", "s.db", "-o", "out", "--force")
    assert_valid("out/traces.otf2")
    return run("otf2-print", "-A", "out/traces.otf2").stdout


@pytest.mark.parametrize("client", [write, lambda sql: select("s.db", sql),
                                    lambda sql: run("sqlite3", "s.db", sql)],
                         ids=["query", "python", "shell"])
def test_a_rename_changes_only_its_own_definition(client):
    client("update regions set name = 'start', file = 'b.c' where name = 'main'")
    client("update locations set name = 'worker' where id = 3")
    client("update def_region set begin_line = 77 where id = 0")
    text = exported()
    assert 'Name: "start"' in text and '(Aka. "main"' in text and 'Region: "start"' in text
    assert text.count('File: "b.c"') == text.count("Begin: 77") == 1
    assert text.count('Name: "worker"') == 1 and text.count('Name: "thread"') == 3


def test_every_view_reads_and_every_name_can_be_set():
    run(BUILD / "tests/merge/random-archive", "random", 1)
    weave("import", "random", "-o", "s.db", "--force")
    for view, in select("s.db", "select name from sqlite_master where type = 'view'"):
        assert rows("s.db", f"select * from {view}") or view in ("findings", "losses", "clocks")
    for view, in select("s.db", "select tbl_name from sqlite_master where name glob 'edit_*'"):
        columns = {column[1] for column in select("s.db", f"pragma table_info({view})")}
        for column in sorted(columns & {"name", "file"})[-1:]:
            write(f"update {view} set {column} = '{view} ' || id")
            assert not select("s.db", f"select * from {view} where {column} != '{view} ' || id")
    assert '"system_tree 0"' in exported()


@pytest.mark.parametrize("sql, words", [
    ("update def_region set name = 999 where id = 1", "row 1 of def_region: its name is string"),
    ("update def_region set role = 'x' where id = 2", "row 2 of def_region: its role cannot"),
    ("delete from def_region where id = 1", "row 2 of def_region"),
    ("update def_system_tree_node set parent = id where id = 1", "row 1 of def_system_tree_node"),
    ("update regions set name = 'x', role = 'LOOP'", "only name, canonical_name"),
    ("update regions set name = null", "NOT NULL"),
    ("begin; update regions set name = 'x'", "no COMMIT"),
    ("select nothing", "syntax error"),
])
def test_a_refused_edit_changes_nothing(sql, words):
    before = Path("s.db").read_bytes()
    assert words in write(f"update comms set name = 'x'; {sql}", status=1).stderr
    assert Path("s.db").read_bytes() == before


def test_export_refuses_what_another_client_broke():
    select("s.db", "update def_location set location_group = 9 where id = 2")
    assert "row 2 of def_location" in fails("export", "s.db", "-o", "out")


def test_transactions_and_the_event_tables_see_each_other():
    name = "select distinct name from calls;"
    script = f"""{name} begin; update regions set name = 'one'; {name} commit;
                 begin; update regions set name = 'two'; {name} rollback; {name}"""
    assert weave("query", "s.db", "--write", "--format=csv", script).stdout.split()[1::2] == [
        "main", "one", "two", "one"]
    write("create table kept as select * from profile")
    write("vacuum")
    assert select("s.db", "select name, calls from kept") == [("one", 1)] * 2


def test_renames_outlast_added_inputs():
    write("""update regions set name = 'renamed' where name = 'only in b';
             update locations set name = 'helper' where input = 'b' and events = 0;
             update system_tree set name = 'root' where parent is null;
             update strings set text = 'z.c' where text = 'a.c';
             create table notes (text); insert into notes values ('mine')""")
    handmade.simple("d")
    for more in "c", "d":
        weave("import", more, "-o", "s.db")
        assert rows("s.db", "select id, input from locations where name = 'helper'") == [(4, "b")]
        assert rows("s.db", "select name, canonical_name, file from regions where id = 2") == [
            ("renamed", "only in b", "z.c")]
        assert rows("s.db", "select name from system_tree where parent is null") == [("root",)]
    assert select("s.db", "select * from notes") == [("mine",)]
    assert 'Name: "helper"' in exported()
    assert not Path("s.db.archives").exists()


@pytest.mark.parametrize("sql, words", [
    ("update def_region set begin_line = 5 where id = 1", "row 1 of def_region: begin_line was"),
    ("insert into def_callpath values (0, null, 0)", "row 0 of def_callpath: it was added"),
    ("update def_group_item set member = 0 where member = 1", "of def_group: it was edited"),
    ("update input set creator = 'me'", "the table input was edited"),
    ("insert into clock_repair values (0, 0, 0)", "the table clock_repair was edited"),
])
def test_other_edits_stop_the_adding_of_inputs(sql, words):
    select("s.db", sql)
    before = Path("s.db").read_bytes()
    assert words in fails("import", "c", "-o", "s.db")
    assert Path("s.db").read_bytes() == before
