"""Derived metrics of public files, against values computed through the otf2 module."""

from collections import Counter, defaultdict

import otf2
import pytest
from counters import SINCE_LAST, define_class, metric
from derived import exported, query
from handmade import archive
from weave import CORPUS, needs_corpus, weave

pytestmark = needs_corpus


def test_score_p_counters():
    [anchor] = (CORPUS / "otf2/pipit-pingpong-papi").rglob("*.otf2")
    last, stacks, samples, sums = {}, defaultdict(list), defaultdict(list), defaultdict(Counter)
    with otf2.reader.open(str(anchor)) as trace:
        for location, event in trace.events:
            if isinstance(event, otf2.events.Metric):
                cycles, misses, _ = event.values
                if location in last:
                    samples[location.group.name].append(
                        (misses - last[location][1]) / (cycles - last[location][0]))
                last[location] = cycles, misses
            elif isinstance(event, otf2.events.Enter):
                stacks[location].append(last[location])
            elif isinstance(event, otf2.events.Leave):
                cycles, misses = stacks[location].pop()
                sums[event.region.name].update(cycles=last[location][0] - cycles,
                                               misses=last[location][1] - misses)
    expected = [value for name in sorted(samples) for value in samples[name]]
    weave("merge", anchor, "-o", "out", "--derive", "X=PAPI_L2_TCM/PAPI_TOT_CYC")
    assert [value for value, in query("out", "select value from derived_samples")] == expected
    assert [value for *_, value in exported("out", "X")] == pytest.approx(expected, rel=1e-5)
    assert dict(query("out", "select name, total from derived_regions")) == {
        name: each["misses"] / each["cycles"] for name, each in sums.items()}


def test_the_metrics_of_rocprof():
    names = [f"{name}[{i}]" for name in ("TCC_HIT", "TCC_MISS") for i in range(16)]
    with archive("in") as made:
        define_class(made, 0, [*names, "SQ_WAVES", "SQ_INSTS_VALU"], SINCE_LAST)
        made.process(0, [metric(0, 0, *[3] * 16, *[1] * 16, 8, 20)])
    file = CORPUS / "rocprof-input/rocprofiler-2018/metrics.xml"
    result = weave("import", "in", "-o", "store.db", "--derive-from", f"{file}:gfx9")
    assert "not derived:" not in result.stderr
    assert dict(query("store.db", "select metric, value from derived_samples")) == {
        "Wavefronts": 8, "VALUInsts": 2.5, "L2CacheHit": 75, "TCC_HIT_sum": 48, "TCC_MISS_sum": 16}
