"""What `record` adds to an HSA call, to a sample, and to a call whose counters are read."""

import os
import statistics
import subprocess

from harness import BUILD, COMMAND, DATA, OUTPUT, ROUNDS, heading, row

HSA_LOOP = BUILD / "tests/hsa/call_loop"
SAMPLE_LOOP = BUILD / "tests/counters/sample_loop"
SIMULATED = dict(os.environ, LD_PRELOAD=str(BUILD / "tests/hsa/libsimulated-driver.so"))


def nanoseconds(command, environment):
    """Each program times its own loop."""
    subprocess.run(["rm", "-rf", OUTPUT], check=True)
    return float(subprocess.check_output(list(map(str, command)), env=environment))


def report(name, options, program, target, environment=None):
    recorded = [COMMAND, "record", "-q", "-o", OUTPUT, *options, "--", *program]
    rounds = [(nanoseconds(program, environment), nanoseconds(recorded, environment))
              for _ in range(ROUNDS)]
    subprocess.run(["rm", "-rf", OUTPUT], check=True)
    added = statistics.median(with_ - bare for bare, with_ in rounds)
    row(name, f"{statistics.median(bare for bare, _ in rounds):,.0f} ns", f"{added:,.0f} ns",
        f"{target:,} ns" + ("" if added <= target else ", missed") if target else "")


DATA.mkdir(parents=True, exist_ok=True)
heading("Each", "Bare", "Added", "Target")
if HSA_LOOP.exists():
    report("HSA call with a handle", ["--hsa"], [HSA_LOOP, 3_000_000], 100, SIMULATED)
    report("HSA call with a handle and a status", ["--hsa"], [HSA_LOOP, 3_000_000, "status"], 100,
           SIMULATED)
    report("HSA call, with `--counters page-faults`", ["--hsa", "--counters", "page-faults"],
           [HSA_LOOP, 300_000], None, SIMULATED)
report("Page fault with a sample of 20 frames", ["--sample", "page-faults@1"], [SAMPLE_LOOP, 30],
       10_000)
report("The same, when 16 frames are new each time", ["--sample", "page-faults@1"],
       [SAMPLE_LOOP, 30, "varied"], 10_000)
