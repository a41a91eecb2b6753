"""Fresh traces of a real MPI program, and the readers of their merge."""

import os
import shutil
from pathlib import Path

import pytest
from printed import Printed, assert_lossless, assert_same_events
from weave import events_in_python, mpirun, run, weave

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["mpicc", "eztrace", "vite"])),
                                reason="needs MPI, EZTrace and ViTE")


def arrows(directory):
    run("vite", f"{directory}/traces.otf2", "-e", "picture.svg",
        env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
    return Path("picture.svg").read_text().count("<polygon")


def test_two_runs():
    run("mpicc", Path(__file__).parent / "ring.c", "-o", "ring")
    anchors = []
    for ranks in 4, 3:
        os.mkdir(f"np{ranks}")
        mpirun(ranks, "eztrace", "-t", "openmpi", "../ring", cwd=f"np{ranks}")
        anchors.append(f"np{ranks}/ring_trace/eztrace_log.otf2")
    weave("merge", "np4", "np3", "-o", "out")
    merged = assert_lossless("out/traces.otf2", *anchors)
    assert events_in_python("out/traces.otf2") == sum(map(len, merged.events.values()))

    weave("export", "out/traces.db", "-o", "vite", "--for", "vite")
    assert_same_events(Printed("vite/traces.otf2"), merged)
    assert (arrows("out"), arrows("vite")) == (2 * 4, 2 * (4 + 3))
