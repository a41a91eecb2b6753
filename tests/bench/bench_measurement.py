"""What `record` adds to an HSA call, to a sample, and to a call whose counters are read."""

import os
import statistics
import subprocess

from harness import BUILD, COMMAND, DATA, OUTPUT, ROUNDS, heading, row

HSA_LOOP = BUILD / "tests/hsa/call_loop"
SAMPLE_LOOP = BUILD / "tests/counters/sample_loop"
SIMULATED = dict(os.environ, LD_PRELOAD=str(BUILD / "tests/hsa/libsimulated-driver.so"))


def nanoseconds(command, environment):
    """Each program gives the CPU time of its own loop."""
    subprocess.run(["rm", "-rf", OUTPUT], check=True)
    return float(subprocess.check_output(list(map(str, command)), env=environment))


def recorded(*command):
    return [COMMAND, "record", "-q", "-o", OUTPUT, *command]


def report(name, bare, measured, target=None, environment=None):
    rounds = [(nanoseconds(bare, environment), nanoseconds(measured, environment))
              for _ in range(ROUNDS)]
    subprocess.run(["rm", "-rf", OUTPUT], check=True)
    added = statistics.median(after - before for before, after in rounds)
    row(name, f"{statistics.median(before for before, _ in rounds):,.0f} ns", f"{added:,.0f} ns",
        f"{target:,} ns" + ("" if added <= target else ", missed") if target else "")


def report_hsa(name, options, arguments, target=None):
    loop = [HSA_LOOP, *arguments]
    report(name, loop, recorded("--hsa", *options, *loop), target, SIMULATED)


DATA.mkdir(parents=True, exist_ok=True)
heading("Each", "Without", "Added", "Target")
if HSA_LOOP.exists():
    report_hsa("HSA call with a handle", [], [2_000_000], 100)
    report_hsa("HSA call with a handle and a status", [], [2_000_000, "status"], 100)
    report_hsa("HSA call, with `--counters page-faults`", ["--counters", "page-faults"], [100_000])

same, varied = ([SAMPLE_LOOP, 10, stacks] for stacks in ("same", "varied"))
sampled = recorded("--sample", "minor-faults@1")
report("Page fault, with a sample of 20 frames", same, sampled + same, 10_000)
report("Of that, the kernel's signal to an empty handler", same, same + ["signals"])
report("Of that, the collector's work", same + ["signals"], sampled + same)
report("The collector's work when 16 frames are new", varied + ["signals"], sampled + varied)
