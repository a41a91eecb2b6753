#!/usr/bin/env python3
"""The collectors beside uftrace, libotf2's writer and EZTrace. Name parts to run only those."""

import os
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import COMMAND, OUTPUT, ROUNDS, compare, duration, heading, row

HERE = Path(__file__).resolve().parent
EVENTS = 10_000_000
RECORD = [COMMAND, "record", "-q", "-o", OUTPUT]


def build(name, compiler, source, *flags):
    subprocess.run([compiler, "-g", "-O2", "-pthread", HERE / source, *flags, "-o", name],
                   check=True)
    return Path(name).resolve()


def events():
    program = build("calls", "cc", "calls.c", "-finstrument-functions")
    libotf2 = subprocess.check_output(["pkg-config", "--cflags", "--libs", "otf2"], text=True)
    itself = build("itself", "cc", "calls.c", "-finstrument-functions", "-DWITH_LIBOTF2",
                   *libotf2.split())
    ours, uftrace, writer = compare(
        [*RECORD, program, EVENTS, 1],
        ["uftrace", "record", "--no-libcall", "--no-event", "-d", OUTPUT, program, EVENTS, 1],
        [itself, EVENTS, 1, OUTPUT])
    heading("Recorder", "Per event", "Of uftrace's", "Peak memory")
    for name, timing in ("otf2-weave", ours), ("uftrace", uftrace), ("libotf2's writer", writer):
        row(name, f"{timing.median / EVENTS * 1e9:.1f} ns", f"{timing.over(uftrace):.2f}",
            f"{timing.megabytes:.0f} MB")
    print("Target: at most 0.5 of uftrace's:", "met" if ours.over(uftrace) <= 0.5 else "MISSED")


def sizes():
    program = build("calls", "cc", "calls.c", "-finstrument-functions")
    heading("Events", "Threads", "Time", "Peak memory")
    for count, threads in (4, 1), (EVENTS, 1), (10 * EVENTS, 1), (EVENTS, 2), (EVENTS, 200):
        [timing] = compare([*RECORD, program, count, threads], rounds=1 if count > EVENTS else 3)
        row(f"{count:,}", threads, duration(timing), f"{timing.megabytes:.0f} MB")


def messages():
    program = build("ping_pong", "mpicc", "ping_pong.c")
    recorders = {"none": [], "otf2-weave": RECORD,
                 "EZTrace": ["eztrace", "-t", "openmpi", "-o", OUTPUT]}

    def latencies(recorder):
        shutil.rmtree(OUTPUT, ignore_errors=True)
        OUTPUT.mkdir(parents=True)
        text = subprocess.run(["mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "-n", "2",
                               *recorder, program], check=True, capture_output=True, text=True)
        shutil.rmtree(OUTPUT)
        return [float(value) for value in re.search(r"latency (.*)", text.stdout)[1].split()]

    rounds = [{name: latencies(recorder) for name, recorder in recorders.items()}
              for _ in range(ROUNDS)]
    heading("Recorder", "Blocking", "Added", "With requests", "Added")
    for name in recorders:
        row(name, *(f"{statistics.median(values):.0f} ns" for form in range(2) for values in (
            [each[name][form] for each in rounds],
            [each[name][form] - each["none"][form] for each in rounds])))


def functions():
    heading("Functions, each called once", "Time")
    for count in 2_000, 20_000:
        Path("many.c").write_text(
            "".join(f"void f{i}(void) {{}}\n" for i in range(count)) +
            "int main(void) {" + "".join(f"f{i}();" for i in range(count)) + "}")
        program = build("many", "cc", Path("many.c").resolve(), "-O0", "-finstrument-functions")
        row(f"{count:,}", duration(*compare([*RECORD, program])))


def crashed_rank(template, rank, size):
    """The journal of another rank of a larger job, from one of two."""
    changes = [(b"0000000000000001 0:2:1\0", f"0000000000000001 0:{size}:1\0"),
               (b"OTF2_WEAVE::JOB::RANK\0", f"OTF2_WEAVE::JOB::RANK\0\0\0{rank}\0"),
               (b"OTF2_WEAVE::JOB::SIZE\0", f"OTF2_WEAVE::JOB::SIZE\0\0\0{size}\0")]
    entries, at = b"", 64
    while at < struct.unpack_from("Q", template, 32)[0]:
        end = at + 8 + 8 * struct.unpack_from("I", template, at + 4)[0]
        body = template[at + 8:end]
        for start, text in changes:
            if start in body:
                body = body[:body.index(start)] + text.encode() + bytes(-len(text) % 8)
        entries += template[at:at + 4] + struct.pack("I", len(body) // 8) + body
        at = end
    return template[:32] + struct.pack("Q", 64 + len(entries)) + template[40:64] + entries


def ranks():
    shutil.unpack_archive(HERE.parent / "collect" / "journal-1.tar.xz")
    template = Path("run/rank0/traces.journal").read_bytes()
    heading("Crashed ranks", "Merge", "Peak memory")
    for size in 400, 4000:
        for rank in range(size):
            part = Path(f"job{size}/rank{rank}")
            (part / "traces").mkdir(parents=True)
            (part / "traces.journal").write_bytes(crashed_rank(template, rank, size))
            os.link("run/rank0/traces/0.tail", part / "traces/0.tail")
        [timing] = compare([COMMAND, "merge", "-q", f"job{size}", "-o", OUTPUT], rounds=1)
        row(f"{size:,}", duration(timing), f"{timing.megabytes:.0f} MB")


with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    for part in events, sizes, functions, messages, ranks:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
