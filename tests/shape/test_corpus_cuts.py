"""Cuts of public traces."""

import json
from pathlib import Path

import pytest
from validity import Trace
from weave import CORPUS, events_in_python, needs_corpus, run, trace_files, weave

pytestmark = needs_corpus
NAMES = ["casita-cuda-simple", "casita-mpi-barrier", "casita-mpi-tags", "casita-ompt-nested",
         "casita-opencl", "casita-sptc", "casita-xeonphi-jacobi", "pipit-pingpong-papi",
         "school-tp3", "school-tp5", "sstmacro"]


@pytest.fixture(params=NAMES)
def whole(request):
    weave("merge", CORPUS / "otf2" / request.param, "-o", "whole")
    return Trace("whole")


def faults(*arguments):
    report = json.loads(weave("check", *arguments, "--format", "json", status=None).stdout)
    return {each["kind"] for each in report["findings"] if each["severity"] != "note"}


def test_cutting_nothing_changes_nothing(whole):
    weave("export", "whole/traces.db", "-o", "out", "--from", "0")
    assert trace_files("out") == trace_files("whole")


def test_windows_and_halves_are_sound(whole):
    times = sorted(time for location in whole.events for time in whole.times(location))
    start, end = ((times[len(times) * part // 4] - whole.offset) * 10**9 // whole.resolution
                  for part in (1, 3))
    known = faults("whole")
    for options in (["--from", f"{start}ns", "--to", f"{end}ns"],
                    ["--locations", "select id from locations where id % 3 <> 1"],
                    ["--drop-regions", "select region from profile where region % 2"]):
        weave("export", "whole/traces.db", "-o", "out", "--force", *options)
        trace = Trace("out").assert_sound()
        assert events_in_python(trace.anchor) == sum(map(len, trace.events.values())) > 0
        assert faults("out") <= known


def test_for_scalasca(whole):
    weave("merge", whole.anchor, "-o", "out", "--for", "scalasca", "--mpi-ranks")
    Trace("out").assert_sound()
    assert faults("out", "--for", "scalasca") <= faults("whole")


def test_vite_draws_a_cut(monkeypatch):
    weave("merge", CORPUS / "otf2/sstmacro", "-o", "out", "--locations", "2-6", "--to", "600ms")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    run("vite", "out/traces.otf2", "-e", "out.svg")
    assert Path("out.svg").read_text().count("<rect") > 5
