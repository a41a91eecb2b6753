"""Public files: the spans of each name, counted and summed here without our code."""

import csv
import gzip
import json
import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from decimal import Decimal

import pytest
from weave import CORPUS, fails, needs_corpus, run, weave

pytestmark = needs_corpus


def files(*patterns):
    return [pytest.param(path, id=str(path.relative_to(CORPUS)))
            for pattern in patterns for path in sorted(CORPUS.glob(pattern))]


def totals(spans):
    counts, sums = Counter(), Counter()
    for name, duration in spans:
        counts[name] += 1
        sums[name] += duration
    return counts, sums


def converted_spans(path):
    """Asserts that they nest."""
    weave("convert", path, "-o", "out")
    printed = run("otf2-print", "-Werror", "out/traces.otf2")
    assert printed.stderr == ""
    stacks = defaultdict(list)
    for kind, location, time, name, id in re.findall(
            r'^(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*?)" <(\d+)>$', printed.stdout, re.M | re.S):
        if kind == "ENTER":
            stacks[location].append((id, int(time)))
        else:
            entered, start = stacks[location].pop()
            assert entered == id and start <= int(time)
            yield name, int(time) - start
    assert not any(stacks.values())


def nanoseconds(microseconds):
    return int((Decimal(microseconds) * 1000).to_integral_value("ROUND_HALF_UP"))


def chrome_events(path):
    text = path.read_bytes()
    text = (gzip.decompress(text) if text[:2] == b"\x1f\x8b" else text).decode().strip()
    if text[0] == "[":
        text = '{"traceEvents": %s]}' % text.removesuffix("]").rstrip().removesuffix(",")
    return [each for each in json.loads(text, parse_float=Decimal)["traceEvents"]
            if each.get("ph", "M") not in "MNODc"]


def chrome_spans(path):
    events = sorted(chrome_events(path), key=lambda each: Decimal(each["ts"]))
    end = max((nanoseconds(each["ts"]) + nanoseconds(each.get("dur", 0)) for each in events),
              default=0)
    stacks = defaultdict(list)
    for each in events:
        phase, time, arguments = each["ph"], nanoseconds(each["ts"]), each.get("args", {})
        key = (each.get("pid"), *([each.get("tid")] if phase in "BE" else
                                  [each.get(part) for part in ("cat", "id", "name")]))
        if phase == "X" and "DurationNs" in arguments:
            yield each["name"], int(arguments["DurationNs"])
        elif phase == "X":
            yield each["name"], nanoseconds(each["dur"]) if "dur" in each else end - time
        elif phase in "BbS":
            stacks[key].append((each["name"], time))
        elif phase in "EeF" and stacks[key]:
            name, start = stacks[key].pop()
            yield name, time - start
    yield from ((name, end - start) for stack in stacks.values() for name, start in stack)


@pytest.mark.parametrize("path", files("chrome/**/*.json*", "rocprof/v1-hip*/result.json"))
def test_json(path):
    assert totals(converted_spans(path)) == totals(chrome_spans(path))


def csv_spans(*paths):
    for path in paths:
        for row in csv.DictReader(path.read_text().splitlines()):
            name = next(filter(None, map(row.get, ["Kernel_Name", "Function", "Direction",
                                                   "Operation"])))
            yield name, int(row["End_Timestamp"]) - int(row["Start_Timestamp"])


@pytest.mark.parametrize("path", files("rocprof/v3-csv-*"))
def test_csv_sets(path):
    assert totals(converted_spans(path)) == totals(csv_spans(*path.glob("*_trace.csv")))


@pytest.mark.parametrize("path", files("rocprof/v1-hip*", "rocprof/v3-rocpd*"))
def test_databases(path):
    [file] = path.glob("*.db")
    with closing(sqlite3.connect(f"file:{file}?immutable=1", uri=True)) as database:
        names = {name for name, in database.execute("SELECT name FROM sqlite_master")}
        queries = [f"SELECT name, duration FROM {name}" for name in {"regions", "kernels"} & names]
        queries += [f"SELECT Name, DurationNs FROM {name}"
                    for name in {"HIP", "HSA", "OPS", "COPY"} & names]
        queries += ["SELECT trim(KernelName, '\"'), DurationNs FROM KERN"] * ("HSA" in names)
        wanted = database.execute(" UNION ALL ".join(queries)).fetchall()
    assert totals(converted_spans(path)) == totals(wanted)


def samples(sql):
    return json.loads(weave("query", "out", sql, "--format", "json").stdout)


def test_twelve_passes_make_one_kernel():
    path = CORPUS / "rocprof/v3-counters-pelagos"
    assert len(list(converted_spans(path))) == 1
    assert {row["metric"]: row["value"] for row in samples("SELECT * FROM samples")} == {
        row["Counter_Name"]: float(row["Counter_Value"])
        for file in path.rglob("*counter_collection.csv")
        for row in csv.DictReader(file.read_text().splitlines())}


@pytest.mark.parametrize("path", files("rocprof/compute-vcopy/*", "rocprof/v1-counters-*"))
def test_a_counter_per_column(path):
    spans = list(converted_spans(path))
    tables = [list(csv.DictReader(file.read_text().splitlines())) for file in path.glob("*.csv")]
    rows = max(tables, key=lambda rows: len(rows[0])) if "vcopy" in str(path) else sum(tables, [])
    assert len(spans) == len(rows)
    if path.name == "MI200":
        assert totals(spans) == totals(csv_spans(path / "timestamps.csv"))
    found = defaultdict(list)
    for row in samples("SELECT * FROM samples WHERE metric LIKE '%TCC%' ORDER BY location, event"):
        found[row["metric"]].append(row["value"])
    assert found == {name: [float(row[name]) for row in rows] for name in rows[0] if "TCC" in name}


@pytest.mark.parametrize("path", files("rocprof/**/*stats.csv", "rocprof/v1-counters-p*/*.json"))
def test_no_trace(path):
    assert re.search("not a trace: .*(statistics|fragment)", fails("convert", path, "-o", "out"))


@pytest.mark.parametrize("path", files("perf/*/*"))
def test_perf(path):
    text = re.sub(r"^#.*\n", "", path.read_text(), flags=re.M)
    wanted = Counter(
        " > ".join(re.findall(r"^\t *\w+ (.*?)(?:\+0x\w+)? \(.*\)$", sample, re.M)[::-1])
        or "[unknown]" for sample in text.strip().split("\n\n"))
    assert not list(converted_spans(path))
    assert Counter(row["path"] for row in samples(
        "SELECT path FROM events JOIN calling_contexts c"
        " ON c.id = json_extract(fields, '$.calling_context')")) == wanted


def test_all_kinds_merge_with_a_score_p_trace():
    weave("merge", CORPUS / "otf2/fastotf2-mi300", *CORPUS.glob("chrome/kineto-2ranks/*"),
          CORPUS / "rocprof/v3-csv-pelagos", CORPUS / "perf/speedscope/forks.linux-perf.txt",
          "-o", "out")
    run("otf2-print", "-Werror", "--silent", "out/traces.otf2")
    assert [row["format"] for row in samples("SELECT format FROM inputs")] == [
        "otf2", "chrome", "chrome", "rocprof", "perf"]
