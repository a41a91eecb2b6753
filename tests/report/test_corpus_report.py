"""Reports on public traces."""

from browser import browse
from weave import CORPUS, needs_corpus, weave

pytestmark = needs_corpus


def test_a_gpu_trace():
    weave("report", CORPUS / "otf2/fastotf2-mi300", "-o", "gpu.html")
    sections, threads, paradigms, power = browse("gpu.html", """
        return [shown(), lanes.map((lane) => lane.thread), byId("paradigm-legend").textContent,
                data.plots.find((plot) => plot.name.endsWith("power:device=0")).kind];""")
    assert sections == ["inputs", "timeline", "regions", "metrics", "findings"]
    assert threads == ["Master thread", "HIP[0:0]", "HIP[1:0]"]
    assert "HIP on devices 47.0 %" in paradigms
    assert power == "level"


def test_ranks_with_devices():
    weave("report", *(CORPUS / "otf2" / name for name in ("casita-openacc-cuda", "sstmacro")),
          "-o", "ranks.html", "--sync")
    assert browse("ranks.html", "return [lanes.length, peers.length > 10]") == [14, True]
