"""merge and export under mpirun."""

import json
import os
from pathlib import Path

import pytest
from weave import BUILD, COMMAND, make_workload, mpirun, run, select, trace_files, weave


def on_ranks(ranks, *arguments, **options):
    return mpirun(ranks, COMMAND, *arguments, timeout=120, **options)


@pytest.fixture
def inputs():
    make_workload("in", "3 3 100000 50 1 mixed")
    run(BUILD / "tests/merge/random-archive", "in/random", 5)
    for rank in range(4):
        Path(f"in/rank{rank}.json").write_text(json.dumps(
            [{"ph": "X", "name": f"step {rank}", "pid": rank, "tid": 0, "ts": i, "dur": 1}
             for i in range(100)]))


@pytest.mark.parametrize("ranks, options", [(2, []), (5, ["--link"]), (3, ["--from", "1ms"])])
def test_the_result_is_that_of_one_process(inputs, ranks, options):
    alone = weave("merge", "in", "-o", "alone", *options).stderr
    shared = on_ranks(ranks, "merge", "in", "-o", "shared", *options).stderr
    assert trace_files("shared") == trace_files("alone")
    assert shared == alone.replace("alone/", "shared/")
    for sql in "select id, input, events from locations", "select * from findings":
        assert select("shared/traces.db", sql) == select("alone/traces.db", sql)
    on_ranks(ranks, "export", "shared/traces.db", "-o", "again")
    weave("export", "alone/traces.db", "-o", "again alone")
    assert trace_files("again") == trace_files("again alone")


def damage_events():
    with open("in/run2/traces/2.evt", "r+b") as file:
        file.seek(27)
        file.write(b"\x63")


@pytest.mark.parametrize("damage, words", [
    (damage_events, "rank 2: "),
    (lambda: Path("in/rank3.json").write_text('[{"ph": "X", "ts": 1}, }'), "rank 2: "),
    (lambda: os.remove("in/run0/traces.def"), "run0/traces.def"),
])
def test_a_failure_on_any_rank_ends_all_with_one_message(inputs, damage, words):
    damage()
    message = on_ranks(3, "merge", "in", "-o", "out", status=1).stderr
    assert message.count("otf2-weave: ") == 1 and words in message
    assert os.listdir() == ["in"]


def test_ranks_with_different_arguments_work_alone(inputs):
    mpirun(2, "sh", "-c", '"$0" merge in/run$OMPI_COMM_WORLD_RANK -o out$OMPI_COMM_WORLD_RANK',
           COMMAND)
    assert [select(f"out{rank}/traces.db", "select label from inputs") for rank in (0, 1)] == [
        [("run0",)], [("run1",)]]
