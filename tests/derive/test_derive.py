"""--derive: expressions, values by sample and by region, the store, and exports."""

import random
import sqlite3
from pathlib import Path

import pytest
from counters import ASYNCHRONOUS, LEVEL, SINCE_LAST, counted_calls, define_class, metric
from derived import exported, query
from handmade import archive, simple
from weave import BUILD, SANITIZED, fails, run, select, trace_files, weave

BASE = 2**60  # Beyond what a double holds exactly.
SAMPLES = "select location, time_ns, value from derived_samples where metric = '{}'"
IPC = [(0, 10, 1.0), (0, 20, 4.0), (0, 40, 0.5), (1, 50, 2.0)]


@pytest.fixture
def papi():
    counted_calls(
        "in", ["PAPI_TOT_INS", "PAPI_TOT_CYC"],
        [("Enter", 0, 0, BASE, BASE), ("Enter", 10, 1, BASE + 10, BASE + 10),
         ("Leave", 20, 1, BASE + 50, BASE + 20), ("Enter", 30, 1, BASE + 55, BASE + 20),
         ("Leave", 40, 1, BASE + 100, BASE + 110), ("Leave", 50, 0, BASE + 100, BASE + 110)],
        [("Enter", 0, 1, 0, 0), ("Leave", 50, 1, 200, 100)])


@pytest.fixture
def levels():
    with archive("in") as made:
        define_class(made, 0, ["A", "B", "task-clock", "N[0]", "N[1]", "N[2]"], LEVEL)
        made.process(0, [metric(0, 0, 10, 4, 7, 3, 9, 6)])


def value_of(*definitions):
    rows = query("in", SAMPLES.format("X"), *(f"--derive={each}" for each in definitions))
    return rows[0][2] if rows else None


@pytest.mark.parametrize("expression, value", [
    ("A-3-2", 5), ("A/5/2", 1), ("A+B*2", 18), ("(A+B)*2", 28), ("-A - -B", -6), ("A*0.25", 2.5),
    ("A*1e3+.5", 10000.5), ("A/B", 2.5), (' "task-clock" + N[1]\n', 16), ("sum(N,3)", 18),
    ("avr(N, 3)", 6), ("MIN(N,3)", 3), ("max(N,2)/max(N,1)", 3), ("A/(B-4)", None),
    ("1/(A/0)", None), ("A*1e308*10", None)])
def test_expressions(levels, expression, value):
    assert value_of(f"X={expression}") == value


def test_random_expressions_agree_with_python(levels):
    generator = random.Random(1)

    def expression(depth):
        if depth == 0:
            return generator.choice(["A", "B", "2.5", "-A", "3.0"])
        text = expression(depth - 1) + generator.choice("+-*/") + expression(depth - 1)
        return generator.choice([text, f"({text})"])
    expected, options = {}, []
    for number in range(300):
        text = expression(generator.randrange(1, 5)) + "+B"
        options.append(f"--derive=M{number}={text}")
        try:
            expected[f"M{number}"] = eval(text, {"A": 10.0, "B": 4.0})
        except ZeroDivisionError:
            pass
    assert dict(query("in", "select metric, value from derived_samples", *options)) == expected


def test_metrics_build_on_each_other_in_any_order(levels):
    assert value_of("X=Y*Y+K", "Y=A-B", "K=64") == 100
    doubling = [f"D{i}=D{i - 1}+D{i - 1}" for i in range(1, 100)]
    assert value_of("X=D99", "D0=A", *doubling) == 10 * 2**99


@pytest.mark.parametrize("definitions, message", [
    (["X=A+"], "X=A+: expected a name or a number at the end"),
    (["X=(A"], "expected an operator or ')'"), (["X=A B"], "at character 3, before 'B'"),
    (["X=A*1,5"], "at character 4"), (["X=log(A)"], "log is not one of"),
    (["X=sum(N)"], "a comma"), (["X=sum(N,0)"], "from 1 to 4096"), (['X="A'], "closing quote"),
    (["X=sum(N,4)"], "X needs N[3]"), (["X=Y", "Y=Z"], "Y needs Z, which is neither"),
    (["X=X"], "circle: X -> X"), (["X=A+Y", "Y=Z", "Z=Y"], "circle: Y -> Z -> Y"),
    (["A=B"], "has a metric A already"), (["=A"], "NAME=EXPRESSION"), (["A/B"], "NAME=EXPRESSION"),
    (["IPC"], "IPC needs PAPI_TOT_INS"), (["X=" + "(" * 5000], "more than 100 deep"),
    (["X=A" + "+A" * 9000], "more than 16384 terms"),
    ([f"X{i}=X{i + 1}" for i in range(300)], "more than 256 deep")])
def test_errors_are_named(levels, definitions, message):
    result = weave("merge", "in", "-o", "out", *(f"--derive={each}" for each in definitions),
                   status=None)
    assert result.returncode in (1, 2) and message in result.stderr
    assert not Path("out").exists()


def test_running_totals_count_by_their_differences(papi):
    assert query("in", SAMPLES.format("IPC")) == IPC
    assert query("in", SAMPLES.format("IPC") + " and time_ns between 15 and 45") == IPC[1:3]
    assert query("in", SAMPLES.format("X") + " and location = 1", "--derive=X=PAPI_TOT_INS") == [
        (1, 50, 200)]


def test_regions_get_a_ratio_of_sums(papi):
    assert query("in", "select location, name, total, self from derived_profile "
                       "where metric = 'IPC'") == [
        (0, "main", 100 / 110, 15 / 10), (0, "work", 85 / 100, 85 / 100), (1, "work", 2, 2)]
    assert query("in", "select name, total from derived_regions where metric = 'CPI'") == [
        ("main", 110 / 100), ("work", 200 / 285)]
    assert query("in", "select p.calls, d.total from profile p join derived_profile d "
                       "using (location, region) where metric = 'IPC' and p.name = 'work' "
                       "order by location") == [(2, 0.85), (1, 2)]


def test_counters_of_several_classes_are_paired_by_time():
    with archive("in") as made:
        define_class(made, 0, ["bytes"], SINCE_LAST, ASYNCHRONOUS)
        define_class(made, 1, ["calls"], SINCE_LAST, ASYNCHRONOUS)
        define_class(made, 2, ["factor"], LEVEL, ASYNCHRONOUS)
        made.process(0, [metric(0, 2, 3), metric(10, 0, 8), metric(10, 1, 2), metric(15, 0, 5),
                         metric(20, 1, 3), metric(20, 0, 10)])
    assert query("in", SAMPLES.format("X"), "--derive=X=factor*bytes/calls") == [
        (0, 10, 12), (0, 20, 15)]


def test_scopes_are_kept_apart():
    with archive("in") as made:
        define_class(made, 0, ["joules"], occurrence=ASYNCHRONOUS)
        made.process(0, [metric(0, 1, 0), metric(0, 2, 500), metric(9, 1, 3), metric(9, 2, 507)])
        for node in 0, 1:
            made.define("MetricInstance", 1 + node, 0, 0, 2, node)
    weave("merge", "in", "-o", "out", "--derive", "X=2*joules")
    assert query("out", "select scope, value from samples join def_metric_instance i "
                        "on i.id = metric_id where metric = 'X'") == [(0, 6), (1, 14)]
    weave("export", "out/traces.db", "-o", "again")
    assert trace_files("again") == trace_files("out")


def test_built_in_metrics_follow_the_counters():
    counted_calls("perf", ["cpu-cycles", "instructions"], [("Enter", 0, 0, 0, 0),
                                                           ("Leave", 5, 0, 2, 6)])
    simple("none")
    assert query("perf", "select metric, value from derived_samples") == [
        ("IPC", 3), ("CPI", 1 / 3)]
    assert query("none", "select * from derived_metrics") == []


def test_store_keeps_definitions_when_inputs_are_added(papi):
    simple("more")
    weave("import", "in", "-o", "store.db", "--derive", "X=100*IPC")
    weave("import", "more", "-o", "store.db", "--derive", "Y=X+1")
    assert select("store.db", "select name, expression, exported from derived_metrics") == [
        ("IPC", "PAPI_TOT_INS/PAPI_TOT_CYC", 0), ("CPI", "PAPI_TOT_CYC/PAPI_TOT_INS", 0),
        ("X", "100*IPC", 1), ("Y", "X+1", 1)]
    assert sorted(select("store.db", "select needs, derived, direct from derived_dependencies "
                                     "where metric = 'Y'")) == [
        ("IPC", 1, 0), ("PAPI_TOT_CYC", 0, 0), ("PAPI_TOT_INS", 0, 0), ("X", 1, 1)]
    weave("export", "store.db", "-o", "out")
    assert exported("out", "Y") == [(*key, 100 * value + 1) for *key, value in IPC]
    assert exported("out", "IPC") == []


def test_a_query_keeps_its_definitions_only_with_write(papi):
    weave("import", "in", "-o", "store.db")
    names = "select name from derived_metrics where not built_in"
    assert query("store.db", names, "--derive=X=IPC") == [("X",)]
    assert select("store.db", names) == []
    query("store.db", names, "--derive=X=IPC", "--write")
    assert select("store.db", names) == [("X",)]


def test_an_edit_that_breaks_a_definition_is_refused(papi):
    weave("import", "in", "-o", "store.db", "--derive", "X=2*PAPI_TOT_INS")
    for edit in ("update derived_metrics set expression = '2*' where name = 'X'",
                 "update def_string set text = 'other' where text = 'PAPI_TOT_INS'"):
        assert "cannot derive X" in fails("query", "--write", "store.db", edit)
    weave("query", "--write", "store.db", "insert into derived_metrics (name, expression) "
                                          "values ('Y', 'X/PAPI_TOT_CYC')")
    assert ("X",) in select("store.db", "select needs from derived_dependencies where metric = 'Y'")
    weave("query", "--write", "store.db", "update derived_metrics set exported = name = 'IPC'")
    weave("export", "store.db", "-o", "out")
    assert (exported("out", "IPC"), exported("out", "X")) == (IPC, [])


@pytest.mark.skipif(SANITIZED, reason="an ordinary program cannot load it")
def test_extension_has_the_tables(papi):
    weave("import", "in", "-o", "store.db")
    database = sqlite3.connect("store.db")
    database.enable_load_extension(True)
    database.load_extension(str(BUILD / "otf2-weave-sqlite.so"))
    assert database.execute(SAMPLES.format("IPC")).fetchall() == IPC


def test_a_plain_merge_adds_nothing(papi):
    weave("merge", "in", "-o", "out")
    assert select("out/traces.db", "select count(*) from def_metric_member") == [(2,)]


def test_exported_once_however_often(papi):
    weave("merge", "in", "-o", "once", "--derive", "IPC", "--link")
    assert exported("once", "IPC") == IPC
    weave("export", "once/traces.db", "-o", "twice")
    weave("merge", "once/traces.otf2", "-o", "remerged", "--derive", "IPC")
    assert trace_files("twice") == trace_files("once")
    assert exported("remerged", "IPC") == query("remerged", SAMPLES.format("IPC")) == IPC

    weave("merge", "once/traces.otf2", "in", "-o", "both", "--derive", "IPC")
    assert [value for *_, value in exported("both", "IPC")] == 2 * [value for *_, value in IPC]
    weave("export", "once/traces.db", "-o", "changed", "--derive=IPC=2*PAPI_TOT_INS/PAPI_TOT_CYC")
    assert exported("changed", "IPC") == [(*key, 2 * value) for *key, value in IPC]


def test_export_follows_a_cut(papi):
    weave("merge", "in", "-o", "out", "--derive", "IPC", "--drop-regions", "work", "--locations", 0)
    assert exported("out", "IPC") == [(0, 50, pytest.approx(100 / 110, rel=1e-5))]


def test_vite_plots_it(papi, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    for name, options in ("plain", []), ("derived", ["--derive", "IPC"]):
        weave("merge", "in", "-o", name, *options)
        run("vite", f"{name}/traces.otf2", "-e", f"{name}.svg")
    assert Path("derived.svg").stat().st_size > Path("plain.svg").stat().st_size
