"""Plans that others wrote."""

import re
from pathlib import Path

from weave import CORPUS, needs_corpus, weave

# Passes, and the range, kernel and gpu filters.
EXPECTED = {
    "amd-laplacian/rocprof_input.txt": (3, "", "laplacian_kernel", ""),
    "compute-perfmon/pmc_perf_0.txt": (1, "", "", ""),
    "compute-perfmon/pmc_perf_13.txt": (1, "", "", ""),
    "compute-perfmon/timestamps.txt": (1, "", "", ""),
    "pelagos-v1/rocprof_counters.txt": (12, "0:64", "mat_mult", "0"),
    "pelagos-v1/rocprof_counters_reduced.txt": (12, "0:64", "mat_mult", "0"),
    "pelagos-v3/rocprof_counters.txt": (12, "0:0", "mat_mult", "0"),
}


@needs_corpus
def test_every_plan_gives_its_passes():
    root = CORPUS / "rocprof-input"
    assert {str(path.relative_to(root)) for path in root.rglob("*.txt")} == set(EXPECTED)
    for name, (count, range_, kernel, gpu) in EXPECTED.items():
        listing = weave("plan", root / name, "-o", "out", "--force").stdout
        lines = re.findall(r"^pmc:(.*)", (root / name).read_text(), re.MULTILINE)
        assert len(lines) == len(listing.splitlines()) == len(list(Path("out").iterdir())) == count
        for index, line in enumerate(lines):
            assert Path(f"out/input{index}.xml").read_text() == (
                f'<metric range="{range_}" kernel="{kernel}" gpu_index="{gpu}"></metric>\n'
                f'<metric name={",".join(line.replace(",", " ").split())} ></metric>\n')
