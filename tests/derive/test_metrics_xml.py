"""--derive-from: files like rocprof's metrics.xml."""

from pathlib import Path

import pytest
from counters import SINCE_LAST, define_class, metric
from derived import exported, query
from handmade import archive
from weave import weave

METRICS = """#include "counters.xml"
<gfx8>
  # Hits > misses, one hopes.
  <metric name="HITS" expr=sum(HIT,2) ></metric>
  <metric name=SIZE expr=HITS*32></metric>
</gfx8>
<gfx9 base="gfx8"><metric name=SIZE expr=HITS*64/></gfx9>
<global>
  <metric
    name="Rate"
    descr="Hits &amp; more > less"
    expr="100 * HITS / (HITS + MISS)"
  ></metric>
  <metric name=PerUnit expr=MISS/CU_NUM ></metric>
  <metric name=MISS expr=HITS ></metric>
</global>
"""
VALUES = "select metric, value from derived_samples"
GFX9 = {"HITS": 3, "SIZE": 192, "Rate": 75}


@pytest.fixture(autouse=True)
def files(in_empty_directory):
    with archive("in") as made:
        define_class(made, 0, ["HIT[0]", "HIT[1]", "MISS"], SINCE_LAST)
        made.process(0, [metric(5, 0, 1, 2, 1)])
    Path("rocm").mkdir()
    Path("rocm/metrics.xml").write_text(METRICS)
    Path("rocm/counters.xml").write_text("<gfx9><metric name=HIT block=TCC event=1/></gfx9>")


def values(file, *options):
    return dict(query("in", VALUES, "--derive-from", file, *options))


def test_architectures_build_on_their_base():
    assert values("rocm/metrics.xml:gfx9") == GFX9
    assert values("rocm/metrics.xml:GFX8") == GFX9 | {"SIZE": 96}
    assert values("rocm/metrics.xml:gfx9", "--derive", "CU_NUM=4") == GFX9 | {"PerUnit": 0.25}


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r"),
    lambda text: text.replace("\n", "\n\n\t").replace("=", " = "),
    lambda text: text.replace("metric", "METRIC").replace("expr", "Expr").replace('"', "'"),
    lambda text: f'<?xml version="1.0"?>\n<!-- <a> -->\n<metrics>\n{text}</metrics>'])
def test_as_users_save_it(change):
    Path("rocm/metrics.xml").write_bytes(change(METRICS).encode())
    assert values("rocm/metrics.xml:gfx9") == GFX9


def test_all_are_exported_unless_some_are_named():
    summary = weave("merge", "in", "-o", "all", "--derive-from", "rocm/metrics.xml:gfx9").stderr
    assert "PerUnit needs CU_NUM" in summary
    assert [exported("all", name) for name in GFX9] == [[(0, 5, each)] for each in GFX9.values()]
    weave("merge", "in", "-o", "one", "--derive-from", "rocm/metrics.xml:gfx9", "--derive", "Rate")
    assert [exported("one", name) for name in GFX9] == [[], [], [(0, 5, 75)]]
    assert query("one", "select description from derived_metrics where name = 'Rate'") == [
        ("Hits & more > less",)]


def test_a_faulty_metric_is_named_and_the_others_serve():
    Path("f.xml").write_text("<metric name=A expr=(MISS/><metric name=B expr=MISS*2/>")
    assert "A=(MISS: expected" in weave("merge", "in", "-o", "out", "--derive-from", "f.xml").stderr
    assert exported("out", "B") == [(0, 5, 2)]


@pytest.mark.parametrize("content, message", [
    (METRICS.split("\n", 1)[1].encode(), "as in FILE:NAME; it has: gfx8 gfx9"),
    (b"", "defines none"), (METRICS.encode("utf-16"), "UTF-16"), (b"pmc: A B", "f.xml:1: expected"),
    (b"\n\n<metric name=A expr=B + C>", "f.xml:3: expected KEY=VALUE"),
    (b'<metric name="A>', "quote is not closed"), (b"<metric expr=MISS>", "has no name"),
    (b'#include "f.xml"', "perhaps in a circle"), (b'#include "gone.xml"', "gone.xml"),
    (b"<gfx9 base=gfx7><metric name=A expr=MISS></gfx9>", "builds on gfx7"),
    (b"<metric name=A expr=B>", "A needs B")])
def test_errors_name_the_place(content, message):
    Path("f.xml").write_bytes(content)
    result = weave("merge", "in", "-o", "out", "--derive-from", "f.xml", status=None)
    assert result.returncode in (1, 2) and message in result.stderr
