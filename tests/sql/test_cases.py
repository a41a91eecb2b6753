"""Each file in cases/ has an input, then pairs of a query and the CSV that it must print.

The input is Python that writes an archive through `made`, a handmade.Archive."""

import re
from pathlib import Path

import handmade
import pytest
from weave import weave

CASES = sorted(Path(__file__).with_name("cases").iterdir())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case):
    _, source, *pairs = re.split(r"(?m)^\n?== (?:input|query|csv)\b.*\n", case.read_text())
    with handmade.archive("in") as made:
        exec(source, {**vars(handmade), "made": made})
    assert pairs
    for query, expected in zip(pairs[::2], pairs[1::2], strict=True):
        assert weave("query", "in", "--format", "csv", input=query).stdout == expected, query
