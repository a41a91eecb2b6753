from printed import assert_lossless
from weave import CORPUS, needs_corpus, snapshot, weave


@needs_corpus
def test_the_corpus_linked():
    anchors = [anchor for anchor in sorted(CORPUS.glob("otf2/*/*.otf2"))
               if "integrity" not in str(anchor)]
    before = snapshot(CORPUS / "otf2")
    for _ in range(2):
        weave("merge", *anchors, "-o", "out", "--link", "--force")
    assert_lossless("out/traces.otf2", *anchors, ticks=2)
    assert snapshot(CORPUS / "otf2") == before
