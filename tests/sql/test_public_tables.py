"""The event tables on public traces, against libotf2."""

from collections import Counter

import pytest
from printed import records
from querying import rows
from reference import assert_agrees
from weave import CORPUS, needs_corpus

pytestmark = needs_corpus
ANCHORS = {anchor.parent.name: anchor for anchor in sorted(CORPUS.glob("otf2/*/*.otf2"))}
# Its definitions are too broken for the Python module.
BROKEN = "otf2lib-integrity"


@pytest.mark.parametrize("name", [name for name in ANCHORS if name != BROKEN])
def test_tables_agree(name):
    assert any(assert_agrees(ANCHORS[name]).values())


@pytest.mark.parametrize("name", ANCHORS)
def test_counts_agree_with_otf2_print(name):
    printed = Counter(kind.replace("_", "").replace("UINT64", "UNSIGNEDINT").replace("INT64", "INT")
                      for kind, _ in records(ANCHORS[name]))
    source = f"trace={ANCHORS[name]}"
    options = ["--resolution", "trace=1GHz"]
    assert dict(rows(source, "select upper(kind), count(*) from events where json_valid(fields)"
                     " and json_valid(coalesce(attributes, 0)) group by 1", *options)) == printed
    assert rows(source, "select (select count(*) from calls), count(send_ns), count(receive_ns)"
                " from messages", *options) == [
        (printed["ENTER"], printed["MPISEND"] + printed["MPIISEND"],
         printed["MPIRECV"] + printed["MPIIRECV"])]
