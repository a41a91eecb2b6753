"""--sync on a real MPI run. EZTrace starts each rank's clock at its own time, to begin with."""

import shutil
import struct
from pathlib import Path

import pytest
from timeline import printed_events, share_disturbed, violations
from weave import mpirun, run, select, weave

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["mpicc", "eztrace"])),
                                reason="needs MPI and EZTrace")


def skew(path, offset, ppm):
    """Replaces an empty local definition file by one with two clock offsets."""
    header, end = path.read_bytes()[:18], path.read_bytes()[18:]
    assert end == b"\2\1"
    points = [(0, offset), (10**12, offset + ppm * 10**6)]
    path.write_bytes(header + b"".join(struct.pack("<BBQBqd", 6, 25, time, 8, shift, 0)
                                       for time, shift in points) + end)


def test_skewed_clocks_come_back_to_where_unskewed_ones_go():
    run("mpicc", Path(__file__).parent / "halo.c", "-o", "halo")
    mpirun(4, "eztrace", "-t", "openmpi", "./halo")
    shutil.copytree("halo_trace", "skewed")
    files = sorted(Path("skewed").glob("*/*.def"), key=lambda path: int(path.stem))
    clocks = [(2 * 10**9, 100), (10**6, -100), (7 * 10**8, 35)]
    for path, clock in zip(files[1:], clocks, strict=True):
        skew(path, *clock)
    weave("merge", "skewed", "-o", "placed")
    weave("merge", "--sync", "skewed", "-o", "out")
    weave("merge", "--sync", "halo_trace", "-o", "reference")

    placed, repaired, reference = map(printed_events, ["placed", "out", "reference"])
    assert violations(placed) > 1000
    assert violations(repaired) == 0
    assert share_disturbed(placed, repaired) < 0.01
    bound = sum(select(f"{name}/traces.db", "SELECT max(error_ns) FROM clocks")[0][0]
                for name in ("out", "reference"))
    lift = repaired[0][0][0] - reference[0][0][0]
    distance = max(abs(a[0] - b[0] - lift) for own, other in zip(repaired, reference)
                   for a, b in zip(own, other))
    print(f"{violations(placed)} violations; {distance} ns apart; bound {bound} ns")
    assert distance <= max(bound, 20_000)
