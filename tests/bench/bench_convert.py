"""Converting, beside a bare yajl parse. Arguments choose among: json, parallel, others, export."""

import os
import subprocess
import sys
from pathlib import Path

import foreign
from harness import (COMMAND, DATA, OUTPUT, ROOT, TOOLS, compare, duration, heading, row,
                     workload)

CORPUS = Path(os.environ.get("WEAVE_CORPUS", ROOT.parent / "shared" / "corpus"))
MAX_OVER_BARE_PARSE = 2
MAX_MEGABYTES = 512


def generated(name, generate, size):
    path, partial = DATA / name, DATA / f"{name}.partial"
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        subprocess.run(["rm", "-rf", partial], check=True)
        generate(partial, size)
        partial.rename(path)
    return path


def megabytes(path):
    files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files) / 1e6


def merge(*inputs):
    return [COMMAND, "merge", "-q", *inputs, "-o", OUTPUT]


def json():
    heading("JSON", "Size", "`convert`", "Memory", "Time of a bare parse", "Target met")
    files = [generated(f"kineto{size}.json", foreign.kineto, size) for size in (100, 1000)]
    for name in "kineto-ns", "kineto-2021", "kineto-nccl":
        files += CORPUS.glob(f"chrome/{name}/*")
    for file in files:
        ours, bare = compare(merge(file), [TOOLS / "bare-json", file])
        met = ours.over(bare) <= MAX_OVER_BARE_PARSE and ours.megabytes < MAX_MEGABYTES
        row(file.name if file.parent == DATA else file.parent.name, f"{megabytes(file):.4g} MB",
            duration(ours), f"{ours.megabytes:.0f} MB", f"{ours.over(bare):.2f}x",
            "yes" if met else "NO")


def parallel():
    heading("Inputs", "`merge`", "Memory", "Faster than `-j 1`")
    files = [generated("kineto100.json", foreign.kineto, 100)] * 4
    together, in_turn = compare(merge(*files), merge(*files, "-j", 1))
    row("4 times kineto100.json", duration(together), f"{together.megabytes:.0f} MB",
        f"{in_turn.over(together):.2f}x")


def others():
    heading("Input", "Size", "`convert`", "Memory", "Rate")
    for what, path in [
        ("rocprofv3 CSV, 1 M rows", generated("rocprof-csv", foreign.rocprof_csv, 200_000)),
        ("rocpd, the same with 1.6 M arguments", generated("rocpd.db", foreign.rocpd, 200_000)),
        ("perf script, 200,000 samples", generated("perf.txt", foreign.perf, 200_000)),
    ]:
        [ours] = compare(merge(path))
        row(what, f"{megabytes(path):.0f} MB", duration(ours), f"{ours.megabytes:.0f} MB",
            f"{megabytes(path) / ours.median:.0f} MB/s")


def export():
    heading("Export to", "Events", "`convert`", "Memory", "Rate")
    for style in "calls", "mixed":
        source = workload(f"json-{style}", f"2 4 1000000 500 1 {style}")
        for name in "trace.json", "trace.json.gz":
            [ours] = compare(["sh", "-c", 'mkdir "$1" && exec "$0" convert -q "$2" -o "$1/$3"',
                              COMMAND, OUTPUT, source, name])
            row(name, f"8 M, {style}", duration(ours), f"{ours.megabytes:.0f} MB",
                f"{8 / ours.median:.1f} M events/s")


if __name__ == "__main__":
    for section in json, parallel, others, export:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
