"""The benchmark workloads, in small."""

import pytest
from weave import BUILD, assert_valid, run, select, weave


@pytest.mark.parametrize("style", ["calls", "mixed", "metrics", "attributes", "contexts"])
def test_counts_agree_with_libotf2(style):
    run(BUILD / "tests/bench/make-workload", "in", 3, 2, 100_000, 50, 1, style)
    weave("merge", "in", "-o", "out", "--strict")
    assert_valid("out/traces.otf2")
    loop = [BUILD / "tests/bench/libotf2-loop", "read"]
    [(events,)] = select("out/traces.db", "select sum(events) from locations")
    assert run(*loop, *(f"in/run{i}/traces.otf2" for i in range(3))).stdout == f"{events} events\n"
    assert run(*loop, "out/traces.otf2").stdout == f"{events} events\n"
