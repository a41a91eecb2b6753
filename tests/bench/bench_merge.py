"""Merging, beside `cp -r` and a plain one-thread libotf2 loop."""

from harness import COMMAND, OUTPUT, TOOLS, compare, duration, heading, row, workload

STYLES = ["mixed", "metrics", "attributes", "contexts"]


def merge(directory, *options):
    return [COMMAND, "merge", "-q", directory, "-o", OUTPUT, *options]


def copy(directory):
    return ["cp", "-r", directory, OUTPUT]


def main():
    heading("Workload", "`merge`", "Memory", "Time of `cp -r`", "Faster than the loop")
    workloads = {name: workload(name) for name in ("big", "wide", "defs")}
    workloads |= {style: workload(style) for style in STYLES}
    for name, directory in workloads.items():
        loop = [TOOLS / "libotf2-loop", OUTPUT, *directory.glob("*/traces.otf2")]
        ours, copied, looped = compare(merge(directory), copy(directory), loop)
        row(name, duration(ours), f"{ours.megabytes:.0f} MB", f"{ours.over(copied):.2f}x",
            f"{looped.over(ours):.1f}x")

    heading("Ten times the", "`merge`", "Memory", "Time of the usual size")
    for what, usual, larger in [
        ("definitions of defs", workloads["defs"], workload("defs10", "8 2 20000 200000 1 calls")),
        ("events of big", workloads["big"], workload("big10")),
    ]:
        small, large = compare(merge(usual), merge(larger), rounds=3)
        row(what, duration(large), f"{large.megabytes:.0f} MB", f"{large.over(small):.1f}x")


if __name__ == "__main__":
    main()
