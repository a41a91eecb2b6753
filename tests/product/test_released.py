"""What a released otf2-weave stored opens whole. The fixtures are never made anew.

store-1.tar.xz has a store of format 1 with its inputs, an offset, a converted input, a derived
metric and a renamed region; and `exported`, the trace and the store that its export gave.
"""

from pathlib import Path

import pytest
from printed import Printed, assert_same_events
from weave import run, weave


@pytest.fixture(autouse=True)
def unpacked(in_empty_directory):
    run("tar", "-xf", Path(__file__).parent / "store-1.tar.xz", "--strip-components=1")


@pytest.mark.parametrize("store", ["store.db", "exported/traces.db"])
def test_a_store_exports_the_trace_that_it_did(store):
    weave("export", store, "-o", "again")
    again, exported = Printed("again/traces.otf2"), Printed("exported/traces.otf2")
    assert_same_events(again, exported)
    assert len(again.definitions) == len(exported.definitions)
    assert weave("query", store, "select count(*) as n from calls where name = 'sweep'",
                 "--format", "csv").stdout.split() == ["n", "40"]


def test_a_store_takes_more_inputs():
    weave("import", "again=before", "-o", "store.db")
    assert weave("query", "store.db", "select label, offset_ns from inputs", "--format",
                 "csv").stdout.split()[1:] == ["before,1000000", "rank0,0", "random,0", "run0,0",
                                               "again,0"]
