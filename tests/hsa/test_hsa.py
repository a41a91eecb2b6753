"""`record --hsa` and the lifetimes of objects, through the real runtime."""

from pathlib import Path

import pytest
from hsa_programs import ENVIRONMENT, ON_HARDWARE, PROGRAMS, record
from hsa_programs import kernels  # noqa: F401
from weave import assert_valid, events_in_python, query, run, select, weave

# flake8 takes each use of the fixture for a new definition.
# flake8: noqa: F811

simulated = pytest.mark.skipif(ON_HARDWARE, reason="depends on how the simulated GPU schedules")


def about(microseconds):
    """In nanoseconds. A real kernel also has to be launched."""
    return pytest.approx(microseconds * 1000, rel=0.01, abs=100_000 if ON_HARDWARE else 5_000)


def call_counts():
    return dict(query("run", "SELECT name, sum(calls) FROM profile WHERE name GLOB 'hsa_*' "
                             "GROUP BY name"))


def on_device(source="run", input_="%"):
    """Location, name, start and duration."""
    return query(source, f"""
        SELECT locations.name, calls.name, start_ns, duration_ns
        FROM calls JOIN locations ON id = location
        WHERE type = 'ACCELERATOR_STREAM' AND input LIKE '{input_}' ORDER BY locations.name, start_ns
        """)


def leaks(source="run"):
    return query(source, "SELECT problem, kind, size, call FROM leaks")


def test_calls_are_counted_exactly(kernels):
    record("scenarios", kernels, "clean")
    counts = call_counts()
    # How often these are called depends on the machine's agents and pools.
    assert counts.pop("hsa_agent_get_info") >= 2 and counts.pop("hsa_amd_memory_pool_get_info") >= 2
    assert counts == {
        "hsa_init": 2, "hsa_shut_down": 2, "hsa_iterate_agents": 1,
        "hsa_amd_agent_iterate_memory_pools": 2, "hsa_amd_agents_allow_access": 1,
        "hsa_amd_memory_pool_allocate": 3, "hsa_amd_memory_pool_free": 1, "hsa_memory_free": 2,
        "hsa_code_object_reader_create_from_file": 1, "hsa_code_object_reader_destroy": 1,
        "hsa_executable_create_alt": 1, "hsa_executable_load_agent_code_object": 1,
        "hsa_executable_freeze": 1, "hsa_executable_destroy": 1, "hsa_queue_create": 1,
        "hsa_amd_memory_lock": 2, "hsa_amd_memory_unlock": 2,
        "hsa_signal_create": 4000, "hsa_signal_add_relaxed": 4000, "hsa_signal_destroy": 4000,
        "hsa_signal_cas_scacq_screl": 4000, "hsa_signal_load_relaxed": 4000}


def test_a_clean_program_has_no_findings(kernels):
    record("scenarios", kernels, "clean")
    assert leaks() == []
    assert weave("check", "run").stdout.startswith("0 errors and 0 warnings")


def test_status_and_handles_as_libotf2_reads_them(kernels):
    import otf2
    record("scenarios", kernels, "clean")
    with otf2.reader.open("run/scenarios/traces.otf2") as trace:
        calls = [(event.region.name, {key.name: value for key, value in event.attributes.items()})
                 for _, event in trace.events if event.attributes]
    made, refused, _ = [noted for name, noted in calls if name == "hsa_amd_memory_pool_allocate"]
    assert made["hsa.status"] == 0 and made["hsa.size"] == 16384 * 128
    assert refused == {"hsa.status": 0x1001}
    assert ("hsa_amd_memory_pool_free",
            {"hsa.handle": made["hsa.handle"], "hsa.releases": "memory"}) in calls


def test_kernels_and_copies_on_two_queues(kernels):
    assert record("two_queues", kernels).stdout == "4 kernels done\n"
    copy, solve, *others = rows = on_device()
    assert [row[:2] for row in rows] == [
        ("Copy host to device", "Copy host to device"), ("Queue 0", "solve"),
        ("Queue 1", "assemble"), ("Queue 1", "assemble"), ("Queue 1", "reduce")]
    assert [row[3] for row in rows[1:]] == [about(200000), about(1000), about(2000), about(3000)]
    assert ON_HARDWARE or copy[3] == about(500)
    assert solve[2] < others[-1][2] < solve[2] + solve[3]

    # On the host's clock, the copy and the kernels lie between their submission and their wait.
    (submitted,), = query("run", "SELECT start_ns FROM calls WHERE name LIKE '%async_copy'")
    (copied,), (solved,) = query("run", "SELECT end_ns FROM calls WHERE name LIKE '%signal_wait%'")
    assert submitted < copy[2] < copy[2] + copy[3] <= copied < solve[2]
    assert solve[2] + solve[3] <= solved


def test_a_gpu_is_laid_out_as_an_accelerator(kernels):
    import otf2
    record("two_queues", kernels)
    weave("merge", "run", "-o", "merged", "--strict")
    for anchor in "run/two_queues/traces.otf2", "merged/traces.otf2":
        assert_valid(anchor)
        assert events_in_python(anchor) > 100
        with otf2.reader.open(anchor) as trace:
            process, gpu = trace.definitions.location_groups
            assert gpu.location_group_type == otf2.LocationGroupType.ACCELERATOR
            assert gpu.creating_location_group == process and gpu.name.startswith("GPU 0 (gfx")
            assert gpu.system_tree_parent.parent == process.system_tree_parent
    assert "ACCELERATOR_DEVICE" in run("otf2-print", "-G", "merged/traces.otf2").stdout


@simulated
def test_kernels_that_overlap_in_one_queue(kernels):
    message = record("scenarios", kernels, "overlap_in_queue").stderr
    assert [(*row[:2], row[3]) for row in on_device()] == [
        ("Queue 0", "solve", about(200000)), ("Queue 0 +1", "reduce", about(1000))]
    assert "Queue 0: 1 operation had not finished" in message


@pytest.mark.parametrize("scenario, count", [("flood", 2000), ("gated", 63)])
def test_a_full_queue(kernels, scenario, count):
    record("scenarios", kernels, scenario, timeout=30)
    assert [row[:2] for row in on_device()] == [("Queue 0", "assemble")] * count


def test_the_program_still_gets_its_own_times(kernels):
    bare = run(PROGRAMS / "scenarios", kernels, "own_times", env=ENVIRONMENT).stdout.split()
    recorded = record("scenarios", kernels, "own_times").stdout.split()
    assert int(recorded[1]) * 1000 == about(3000) and int(bare[1]) * 1000 == about(3000)
    copy, solve, reduce = on_device()
    assert copy[1] == "Copy device to host" and copy[3] == about(int(recorded[3]))
    assert [solve[3], reduce[3]] == [about(3000), about(2000)]


def test_copies_that_depend_on_each_other(kernels):
    result = record("scenarios", kernels, "chained_copies")
    assert result.stdout == "data\n" and result.stderr == "Recorded 1 process.\n"
    assert query("run", """SELECT json_extract(attributes, '$."hsa.size"') FROM events
                           WHERE name = 'Copy host to host' AND kind = 'Enter'""") == [(50,), (5,)]
    assert all(duration > 0 for *_, duration in on_device())
    assert leaks() == []


def test_the_runtime_comes_up_twice(kernels):
    assert record("scenarios", kernels, "restart").stderr == "Recorded 1 process.\n"
    assert [row[:2] for row in on_device()] == [("Queue 0", "solve"), ("Queue 1", "reduce")]
    assert call_counts()["hsa_init"] == call_counts()["hsa_shut_down"] == 2
    assert leaks() == []


PLANTED = [
    ("unbalanced_init", "runtime", None, "hsa_init"),
    ("never_released", "memory", 12288, "hsa_amd_memory_pool_allocate"),
    ("never_released", "signal", None, "hsa_signal_create"),
    ("never_released", "queue", None, "hsa_queue_create"),
    ("double_release", "memory", None, "hsa_amd_memory_pool_free"),
    ("unknown_release", "memory", None, "hsa_amd_memory_pool_free")]


def test_planted_mistakes_are_all_found(kernels):
    record("leaky", kernels)
    assert leaks() == PLANTED
    assert query("run", """
        SELECT count(*) FROM leaks JOIN calls USING (location)
        WHERE call = name AND time_ns IN (start_ns, end_ns) AND thread = 'Master thread'""") == [(6,)]
    report = weave("check", "run", status=1).stdout
    for finding in ("never_released (3)", "double_release (1)", "unknown_release (1)",
                    "unbalanced_init (1)", "of 12288 bytes"):
        assert finding in report


def test_each_kind_of_object_is_followed(kernels):
    record("scenarios", kernels, "leak_each_kind")
    assert leaks() == [("never_released", *row) for row in [
        ("signal", None, "hsa_amd_signal_create"),
        ("signal group", None, "hsa_signal_group_create"),
        ("queue", None, "hsa_queue_create"),
        ("memory", 8192, "hsa_amd_memory_pool_allocate"),
        ("registered memory", 50, "hsa_memory_register"),
        ("locked memory", 100, "hsa_amd_memory_lock"),
        ("code object reader", 10, "hsa_code_object_reader_create_from_memory"),
        ("executable", None, "hsa_executable_create_alt"),
        ("sampler", None, "hsa_ext_sampler_create")]]


def test_one_shut_down_too_many(kernels):
    record("scenarios", kernels, "shut_down_too_often")
    assert leaks() == [("unbalanced_shut_down", "runtime", None, "hsa_shut_down")]


def test_processes_of_a_merge_are_kept_apart(kernels):
    record("leaky", kernels, output="one")
    record("two_queues", kernels, output="clean")
    run("cp", "-r", "one", "same_handles")
    weave("merge", "one", "clean", "same_handles", "-o", "merged")
    assert leaks("merged") == PLANTED * 2


def record_plan(kernels, text):
    Path("plan.txt").write_text(text)
    return record("two_queues", kernels, options=("-i", "plan.txt"))


@pytest.mark.parametrize("filters, microseconds", [
    ("range: 1:3", [1000, 2000]), ("range: 2:", [2000, 3000]), ("range: 3", [3000]),
    ("kernel: olv duce", [200000, 3000]), ("kernel: assemble\nrange: 2:9\ngpu: 0", [2000]),
    ("gpu: 7", [])])
def test_a_plan_filters_dispatches(kernels, filters, microseconds):
    record_plan(kernels, f"hsa:\n{filters}")
    assert [row[3] for row in on_device() if "Queue" in row[0]] == list(map(about, microseconds))


def test_a_plan_runs_and_labels_each_pass(kernels):
    result = record_plan(kernels, "hsa: hsa_queue_create hsa_signal_create hsa_signal_destroy\npmc:")
    assert result.stdout == "4 kernels done\n" * 2
    assert call_counts() == {"hsa_queue_create": 2, "hsa_signal_create": 1, "hsa_signal_destroy": 1}
    weave("merge", "run", "-o", "merged")
    assert select("merged/traces.db", "SELECT label FROM inputs") == [
        ("pass0.two_queues",), ("pass1.two_queues",)]
    assert len(on_device("merged", "pass0%")) == len(on_device("merged", "pass1%")) == 5
    assert "[pass1]" in run("otf2-print", "-G", "merged/traces.otf2").stdout
    # Queues were created and, for all that the trace knows, never destroyed.
    assert leaks("merged") == []
