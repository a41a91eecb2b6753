"""What the tests of counters and samples share."""

import pytest
from weave import BUILD, query, weave

PROGRAMS = BUILD / "tests/counters"


def record(*options, workload="faults", output="run", **more):
    """Skips the test where the kernel does not allow it."""
    result = weave("record", *options, "-o", output, "--", PROGRAMS / "workload", workload,
                   status=None, **more)
    skip_if_forbidden(result)
    assert result.returncode == 0, result.stderr
    return result


def skip_if_forbidden(result):
    if "the kernel forbids" in result.stderr:
        pytest.skip(result.stderr.strip())


def totals(metric, source="run", region="measured"):
    """A counter's total in a region, for each thread."""
    return [total for total, in query(source, f"""
        SELECT total FROM profile_counters JOIN regions ON id = region
        WHERE metric = '{metric}' AND regions.name = '{region}' AND paradigm != 'SAMPLING'""")]
