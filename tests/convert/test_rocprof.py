"""rocprof's tables, in CSV files, databases and JSON."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from converting import Converted, save
from weave import fails, query, snapshot, trace_files, weave

T = 3270763858000
ADD = "add(float*, int)"
CALLS = [["Domain", "Function", "Process_Id", "Thread_Id", "Correlation_Id", "Start_Timestamp",
          "End_Timestamp"],
         ["HIP_RUNTIME_API", "hipMemcpy", 9, 9, 2, T + 20, T + 30],
         ["HIP_RUNTIME_API", "hipLaunchKernel", 9, 9, 1, T, T + 10]]
KERNELS = [["Kind", "Agent_Id", "Queue_Id", "Thread_Id", "Dispatch_Id", "Kernel_Name",
            "Correlation_Id", "Start_Timestamp", "End_Timestamp", "Grid_Size_X"],
           ["KERNEL_DISPATCH", "Agent 1", 1, 9, 2, "scale", 7, T + 105, T + 107, 8],
           ["KERNEL_DISPATCH", "Agent 1", 1, 9, 1, ADD, 1, T + 100, T + 110, 64]]
COPIES = [["Kind", "Direction", "Source_Agent_Id", "Destination_Agent_Id", "Correlation_Id",
           "Start_Timestamp", "End_Timestamp"],
          ["MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE", 0, 1, 2, T + 22, T + 28]]
AGENTS = [["Logical_Node_Id", "Agent_Type", "Product_Name"], [0, "CPU", "EPYC"],
          [1, "GPU", "MI300"]]
WIDE = [["Index", "KernelName", "gpu-id", "queue-id", "pid", "grd", "SQ_WAVES", "L2Hit", "BeginNs",
         "EndNs"], [0, ADD, 0, 0, 9, 64, 16384, 99.5, T, T + 10]]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def counters(*rows, time=None):
    timed = ["Start_Timestamp", "End_Timestamp"] * bool(time)
    return table([["Dispatch_Id", "Agent_Id", "Queue_Id", "Kernel_Name", "Counter_Name",
                   "Counter_Value", *timed],
                  *[[id, 1, 1, name, counter, value, *([time + id, time + id + 1] if time else [])]
                    for id, name, counter, value in rows]])


def database(path, script):
    Path(path).parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def version_3(prefix="run/node7/9_"):
    return [save(f"{prefix}{name}.csv", table(rows)) for name, rows in {
        "hip_api_trace": CALLS, "kernel_trace": KERNELS, "memory_copy_trace": COPIES,
        "agent_info": AGENTS}.items()]


def test_a_set_of_files_is_one_input():
    files = version_3()
    save("run/node7/9_kernel_stats.csv", "Name,Calls,TotalDurationNs\na,1,2\n")
    trace = Converted("run")
    assert trace.spans == [
        ("thread 9", "hipLaunchKernel", 0, 10, 0), ("thread 9", "hipMemcpy", 20, 30, 0),
        ("copies", "MEMORY_COPY_HOST_TO_DEVICE", 22, 28, 0), ("queue 1", ADD, 100, 110, 0),
        ("queue 1 (lane 2)", "scale", 105, 107, 0)]
    assert trace.calls[3].attributes == {"correlation_id": 1, "dispatch_id": 1, "grid_size_x": 64,
                                         "thread_id": 9}
    assert [(message.sender, message.receiver) for message in trace.messages] == [
        ("hipLaunchKernel", ADD), ("hipMemcpy", "MEMORY_COPY_HOST_TO_DEVICE")]
    assert trace.groups == ["process 9", "GPU 1"] and trace.labels == ["9"]
    assert trace.select("SELECT name FROM system_tree WHERE class = 'node'") == [("node7",)]
    assert trace.select("SELECT value FROM properties WHERE name = 'model'") == [("MI300",)]
    assert "9_kernel_stats.csv: not a trace: rocprof statistics" in trace.summary
    assert Converted(*files, "run").spans == trace.spans


def test_each_process_is_an_input_and_one_host_has_one_clock():
    version_3("run/node7/9_")
    save("run/node7/10_hip_api_trace.csv",
         table([CALLS[0], ["HIP_RUNTIME_API", "hipFree", 10, 10, 1, T + 50, T + 60]]))
    trace = Converted("run")
    assert len(trace.labels) == 2 and ("thread 10", "hipFree", 50, 60, 0) in trace.spans


def test_agents_and_statistics_alone_are_no_traces():
    for name, text in ("agent_info", table(AGENTS)), ("stats", "Name,Calls,TotalDurationNs\n"):
        assert "not a trace" in fails("convert", save(f"{name}.csv", text), "-o", "out")


def test_passes_join_by_dispatch():
    save("run/pmc_1/n/11_counter_collection.csv",
         counters((1, ADD, "A", 1), (2, "b", "A", 2), (2, "b", "A", 3), time=T))
    save("run/pmc_2/n/22_counter_collection.csv",
         counters((2, "b.kd", "B", 0.5), (1, ADD, "B", 4), (1, ADD, "A", 9), time=2 * T))
    save("run/pmc_2/n/22_agent_info.csv", table(AGENTS))
    trace = Converted("run")
    assert trace.spans == [("queue 1", ADD, 0, 1, 0), ("queue 1", "b", 1, 2, 0)]
    assert trace.metrics == [("A", 0, 1), ("B", 0, 4), ("A", 1, 5), ("B", 1, 0.5)]
    assert trace.findings == {"repeated_counter": 1} and len(trace.labels) == 1


def test_passes_of_different_kernels_are_refused():
    first = save("run/pmc_1/counter_collection.csv", counters((1, ADD, "A", 1), time=T))
    second = save("run/pmc_2/counter_collection.csv", counters((1, "other", "B", 1), time=T))
    assert f"dispatch 1 is 'other', but in {first.resolve()} it is '{ADD}'" in fails(
        "convert", "run", "-o", "out")
    assert len(Converted(f"a={first}", f"b={second}").calls) == 2


def test_counters_add_up_by_kernel():
    path = save("counters.csv", counters(
        (1, "a", "HIT", 1), (1, "a", "ALL", 2), (3, "b", "HIT", 0), (3, "b", "ALL", 5),
        (5, "a", "HIT", 8), (5, "a", "ALL", 8), time=T))
    assert query(path, "SELECT name, total, self FROM profile_counters WHERE metric = 'ALL'") == [
        ("a", 10, 10), ("b", 5, 5)]
    rate = "--derive", "RATE=HIT/ALL"
    assert query(path, "SELECT name, total FROM derived_regions", *rate) == [("a", 0.9), ("b", 0)]
    assert query(path, "SELECT value FROM derived_samples", *rate) == [(0.5,), (0,), (1,)]
    weave("merge", path, "-o", "out", "--drop-regions", "a", *rate)
    assert query("out", "SELECT metric, value FROM samples") == [
        ("HIT", 0), ("ALL", 5), ("RATE", 0)]


def test_a_point_that_may_separate_thousands_is_reported():
    text = table(WIDE, delimiter=";")
    assert query(save("plain.csv", text), "SELECT kind FROM findings") == []
    assert query(save("grouped.csv", text.replace("16384", "16.384")),
                 "SELECT kind, count FROM findings") == [("ambiguous_number", 1)]


def test_counters_without_times_join_a_trace_or_follow_dispatch_order():
    alone = save("run/counters.csv", counters((2, "scale", "A", 2), (1, ADD, "A", 1)))
    trace = Converted(alone)
    assert trace.spans == [("dispatch order, not time", ADD, 0, 1000, 0),
                           ("dispatch order, not time", "scale", 1000, 2000, 0)]
    assert trace.findings == {"no_timestamps": 2} and "dispatch order" in trace.summary
    save("run/kernel_trace.csv", table(KERNELS))
    trace = Converted("run")
    assert trace.metrics == [("A", 0, 1), ("A", 5, 2)] and not trace.findings


@pytest.mark.parametrize("variant", [
    lambda rows: table(rows, delimiter=";").replace("99.5", "99,5"),
    lambda rows: table(rows, delimiter="\t"),
    lambda rows: "\ufeff" + table(rows, lineterminator="\r\n", quoting=csv.QUOTE_ALL),
    lambda rows: table(rows, lineterminator="\r").rstrip(),
    lambda rows: table([row[::-1] for row in rows]),
    lambda rows: table([[name if name in ("SQ_WAVES", "L2Hit") else name.upper()
                         for name in rows[0]], *rows[1:]]),
    lambda rows: table([["Results, run 3"], [], rows[0], [""] * len(rows[0]), *rows[1:], []]),
    lambda rows: table([[*row, ""] for row in rows]),
    lambda rows: table([*rows, rows[0]]),
    lambda rows: table([[f" {cell}\xa0" for cell in row] for row in rows]),
    lambda rows: table([[f"{cell}.0" if isinstance(cell, int) else cell for cell in row]
                        for row in rows]),
])
@pytest.mark.parametrize("rows", [CALLS, WIDE], ids=["calls", "counters"])
def test_a_spreadsheet_changes_nothing(variant, rows):
    weave("convert", save("a/t.csv", table(rows)), "-o", "clean")
    weave("convert", save("b/t.csv", variant(rows)), "-o", "saved")
    assert trace_files("saved") == trace_files("clean")


def test_a_rounded_timestamp_is_not_believed():
    trace = Converted(save("kernels.csv", table([WIDE[0], [*WIDE[1][:-2], "8.1E+14", "8.1E+14"]])))
    assert trace.findings == {"rounded_time": 1, "no_timestamps": 1} and trace.start == 0
    assert trace.metrics == [("L2Hit", 0, 99.5), ("SQ_WAVES", 0, 16384)]
    save("calls.csv", table([*CALLS, [*CALLS[1][:-2], "8.1E+14", "8.1E+14"]],
                            lineterminator="\r\n"))
    assert "calls.csv:4: the timestamps '8.1E+14' and '8.1E+14' were rounded" in fails(
        "convert", "calls.csv", "-o", "calls")
    exact = save("exact.csv", table([CALLS[0], [*CALLS[1][:-2], "1.234E+3", "1.239E+3"]]))
    assert Converted(exact).calls[0].end == 5


@pytest.mark.parametrize("row, message", [
    (CALLS[1][:4], "t.csv:4: 4 cells in a row, and 7 in the header"),
    ([*CALLS[1][:-1], "late"], "t.csv:4: the timestamp 'late'"),
    ([*CALLS[1][:-1], ""], "t.csv:4: a timestamp is missing")])
def test_bad_rows_are_errors(row, message):
    assert message in fails("convert", save("t.csv", table([*CALLS, row])), "-o", "out")


def test_a_missing_column_is_an_error_even_in_a_search():
    version_3()
    save("run/node7/9_hip_api_trace.csv", table([row[:-1] for row in CALLS]))
    assert "9_hip_api_trace.csv: the header has some" in fails("convert", "run", "-o", "out")


def version_1_json(path):
    def slice(section, name, begin, end, **rest):
        return {"ph": "X", "name": name, "pid": section, "tid": "9", "ts": str(begin // 1000),
                "args": {"BeginNs": str(begin), "EndNs": str(end), "pid": "9", "tid": "9",
                         "Name": name, "DurationNs": str(end - begin), **rest}}
    save(path, json.dumps({"traceEvents": [
        {}, {"args": {"name": "CPU HIP API"}, "ph": "M", "pid": 2, "name": "process_name",
             "sort_index": 0},
        slice("2", "hipLaunchKernel", T, T + 1010),
        slice("6", ADD, T + 2100, T + 4000, **{"dev-id": "0", "queue-id": "0"}),
        {"ph": "s", "id": 0, "pid": 2, "tid": 9, "ts": T // 1000 + 1},
        {"ph": "t", "id": 0, "pid": 6, "tid": 9, "ts": T // 1000 + 2}]}))


def test_version_1_is_read_once_in_whichever_form():
    version_1_json("run/results.json")
    from_json = Converted("run")
    assert from_json.spans == [("thread 9", "hipLaunchKernel", 0, 1010, 0),
                               ("queue 0", ADD, 2100, 4000, 0)]
    database("run/results.db", f"""
        CREATE TABLE HIP("BeginNs", "EndNs", "pid", "tid", "Name", "Index", "__lane");
        CREATE TABLE OPS("BeginNs", "EndNs", "dev-id", "queue-id", "Name", "pid", "Index");
        CREATE TABLE KERN("Index", "KernelName");
        INSERT INTO HIP VALUES ({T}, {T + 1010}, 9, 9, 'hipLaunchKernel', 28, 9);
        INSERT INTO OPS VALUES ({T + 2100}, {T + 4000}, 0, 0, '{ADD}', 9, 28);""")
    both = Converted("run")
    assert both.spans == from_json.spans and "results.json: the database" in both.summary
    for trace in from_json, both:
        assert [(m.sender, m.receiver) for m in trace.messages] == [("hipLaunchKernel", ADD)]


def test_rocpd():
    database("run?/9_results.db", (Path(__file__).parent / "rocpd.sql").read_text() + """
        PRAGMA journal_mode = WAL;
        INSERT INTO rocpd_info_node(hostname) VALUES ('node7');
        INSERT INTO rocpd_info_process(id, pid) VALUES (1, 9);
        INSERT INTO rocpd_info_thread(id, tid) VALUES (1, 10);
        INSERT INTO rocpd_info_agent(id, absolute_index) VALUES (1, 0), (2, 4);
        INSERT INTO rocpd_info_pmc(name) VALUES ('SQ_WAVES');
        INSERT INTO rocpd_info_kernel_symbol(display_name) VALUES ('add');
        INSERT INTO rocpd_string(string) VALUES ('HIP_RUNTIME_API'), ('hipLaunchKernel'),
            ('MARKER_CORE_API'), ('roctxMarkA'), ('MEMORY_COPY_DEVICE_TO_HOST');
        INSERT INTO rocpd_event(category_id, stack_id, extdata) VALUES (1, 5, '{}'), (1, 5, '{}'),
            (3, 6, '{"message": "step"}'), (1, 0, '{}'), (3, 7, '{"message": "mark"}'), (1, 0, '');
        INSERT INTO rocpd_region(pid, tid, start, "end", name_id, event_id)
            VALUES (1, 1, 100, 190, 4, 3), (1, 1, 110, 120, 2, 1);
        INSERT INTO rocpd_arg(event_id, position, name, value) VALUES (1, 0, 'bytes', '64');
        INSERT INTO rocpd_track(pid, tid, name_id) VALUES (1, 1, 4);
        INSERT INTO rocpd_sample(track_id, timestamp, event_id) VALUES (1, 195, 5);
        INSERT INTO rocpd_kernel_dispatch(pid, tid, agent_id, kernel_id, dispatch_id, queue_id,
            start, "end", event_id) VALUES (1, 1, 2, 1, 1, 3, 130, 140, 2);
        INSERT INTO rocpd_pmc_event(event_id, pmc_id, value) VALUES (2, 1, 3), (2, 1, 4), (5, 1, 1);
        INSERT INTO rocpd_memory_copy(pid, tid, start, "end", name_id, src_agent_id, dst_agent_id,
            event_id) VALUES (1, 1, 150, 160, 5, 2, 1, 4);
        INSERT INTO rocpd_memory_allocate(pid, tid, type, start, "end", event_id)
            VALUES (1, 1, 'FREE', 170, 180, 6);""")
    save("run?/9_kernel_trace.csv", table(KERNELS))
    before = snapshot("run?")
    trace = Converted("run?")
    assert trace.spans == [
        ("thread 10", "step", 0, 90, 0), ("thread 10", "hipLaunchKernel", 10, 20, 1),
        ("queue 3", "add", 30, 40, 0), ("copies", "MEMORY_COPY_DEVICE_TO_HOST", 50, 60, 0),
        ("memory operations", "MEMORY_ALLOCATION_FREE", 70, 80, 0),
        ("thread 10", "mark", 95, 95, 0)]
    assert trace.calls[1].attributes == {"bytes": 64, "correlation_id": 5}
    assert trace.messages == [("launch", "hipLaunchKernel", 10, "add", 30)]
    assert trace.metrics == [("SQ_WAVES", 30, 7)] and trace.groups == ["process 9", "GPU 4"]
    assert trace.findings == {"unsupported_section": 1} and snapshot("run?") == before

    save("run?/9_results.db", before["9_results.db"][:8192])
    assert "9_results.db: database disk image is malformed" in fails("merge", "run?", "-o", "cut")
