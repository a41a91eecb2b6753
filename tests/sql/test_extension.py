"""The loadable extension, in programs that we did not write."""

import os
import sys

import handmade
import pytest
from querying import EXTENSION
from weave import SANITIZED, run, weave

pytestmark = pytest.mark.skipif(SANITIZED, reason="an ordinary program cannot load it")


@pytest.fixture(autouse=True)
def store(in_empty_directory):
    handmade.simple("in")
    weave("merge", "in", "-o", "out")


def test_in_the_shell():
    os.rename("out", "moved")
    assert run("sqlite3", "moved/traces.db", f".load {EXTENSION}",
               "create view mine as select name, self_ns from profile", "select * from mine",
               "update regions set name = 'new'",
               "select name from calls").stdout == "main|10\nnew\n"
    assert "not an otf2-weave store" in run("sqlite3", ":memory:", f".load {EXTENSION}",
                                            status=1).stderr


def test_in_python_with_a_second_connection():
    run(sys.executable, "-c", f"""if True:
        import sqlite3
        reader, writer = sqlite3.connect("out/traces.db"), sqlite3.connect("out/traces.db")
        reader.enable_load_extension(True)
        reader.load_extension("{EXTENSION}")
        assert reader.execute("select name from calls").fetchall() == [("main",)]
        with writer:
            writer.execute("update regions set name = 'new'")
        assert reader.execute("select name from calls").fetchall() == [("new",)]""")


def test_it_uses_only_the_sqlite_of_its_host():
    symbols = run("nm", "--dynamic", "--just-symbols", EXTENSION).stdout.split()
    assert [name for name in symbols if name.startswith("sqlite3")] == ["sqlite3_extension_init"]
