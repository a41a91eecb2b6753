"""Public traces, by Score-P and others."""

import pytest
from printed import assert_lossless
from weave import CORPUS, assert_valid, events_in_python, fails, needs_corpus, run, weave

pytestmark = needs_corpus
WITHOUT_CLOCK = CORPUS / "otf2/otf2lib-integrity/TestTrace.otf2"
ANCHORS = [anchor for anchor in sorted(CORPUS.glob("otf2/*/*.otf2")) if anchor != WITHOUT_CLOCK]
OUT = "out/traces.otf2"


@pytest.mark.parametrize("anchor", ANCHORS, ids=[anchor.parent.name for anchor in ANCHORS])
def test_each_with_itself(anchor):
    weave("merge", anchor, anchor, "-o", "out")
    assert_lossless(OUT, anchor, anchor)


def test_all_together():
    weave("merge", *ANCHORS, "-o", "out")
    merged = assert_lossless(OUT, *ANCHORS)
    assert events_in_python(OUT) == sum(map(len, merged.events.values()))


def test_a_trace_without_a_clock():
    assert "--resolution TestTrace=HZ" in fails("merge", WITHOUT_CLOCK, "-o", "out")
    summary = weave("merge", WITHOUT_CLOCK, "-o", "out", "--resolution", "TestTrace=1e9").stderr
    assert "480,000 events" in summary and "undefined_reference (160,004)" in summary
    assert_valid(OUT)
    assert run("otf2-print", OUT).stdout.count("\nMPI_SEND") == 80_000
