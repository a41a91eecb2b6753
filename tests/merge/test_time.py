"""How inputs are placed in time."""

import pytest
from handmade import archive, call, simple
from printed import Printed
from weave import fails, select, weave

EPOCH = 1_800_000_000_123_456_789
TSC = 7_000_000_000_000_000


def placed(*arguments):
    """Each location's ticks from the start of the trace, and each input's placement."""
    weave("merge", *arguments, "-o", "out", "--force")
    merged = Printed("out/traces.otf2")
    return ([[time - merged.offset for time in merged.times(id)] for id in merged.events],
            [mode for mode, in select("out/traces.db", "select placement from inputs")])


def test_a_lone_input_keeps_its_ticks():
    simple("a", TSC + 5, TSC + 50, resolution=2_400_000_001)
    placed("a")
    merged = Printed("out/traces.otf2")
    assert (merged.resolution, merged.offset, merged.length) == (2_400_000_001, TSC + 5, 45)


def test_wall_clock_is_exact_at_epoch_values():
    simple("a", TSC + 1, TSC + 9, offset=TSC, realtime=EPOCH + 3001)
    simple("b", 102, 107, offset=100, resolution=10**6, realtime=EPOCH)
    assert placed("a", "b") == ([[1002, 1010], [0, 5000]], ["wall", "wall"])
    assert select("out/traces.db", "select realtime from trace") == [(EPOCH + 2000,)]
    assert placed("a", "b", "--align", "start") == ([[0, 8], [0, 5000]], ["start", "start"])


def test_a_shared_clock_is_not_rescaled():
    simple("a", TSC, TSC + 10**10, resolution=2_400_000_000)
    simple("b", TSC + 7, TSC + 10**10 + 9, resolution=2_400_007_200)
    expected = ([[0, 10**10], [7, 10**10 + 9]], ["shared", "shared"])
    assert placed("a", "b") == placed("a", "b", "--align", "SHARED") == expected
    assert Printed("out/traces.otf2").offset == TSC


@pytest.mark.parametrize("start, other", [(5, {"host": "other"}), (11, {}),
                                          (5, {"resolution": 998_000_000})])
def test_auto_shares_only_on_evidence(start, other):
    simple("a", 0, 10)
    simple("b", start, start + 10, **other)
    assert placed("a", "b") == ([[0, 10], [0, 10]], ["start", "start"])


def test_auto_mixes_the_three():
    simple("late", 1000, 1010, offset=1000, realtime=EPOCH + 500)
    simple("early", 0, 10, realtime=EPOCH, host="other")
    simple("beside", 1004, 1020)
    simple("chained", 1015, 1030)
    simple("undated", 77, 78, host="third")
    assert placed("late", "early", "beside", "chained", "undated") == (
        [[500, 510], [0, 10], [504, 520], [515, 530], [0, 1]],
        ["wall", "wall", "shared", "shared", "start"])


def test_rescaling_rounds_once():
    simple("a", 0, 1, resolution=2_445_406_000, host="other")
    simple("b", TSC, 2 * TSC + 1, resolution=2_095_197_216)
    exact = (2 * (TSC + 1) * 2_445_406_000 + 2_095_197_216) // (2 * 2_095_197_216)
    assert placed("a", "b")[0][1] == [0, exact]


def test_offset_and_resolution():
    simple("a", 0, 10)
    simple("b", 50, 60, resolution=None)
    assert "--resolution b=HZ" in fails("merge", "a", "b", "-o", "out")
    assert placed("a", "x=b", "--resolution", "x=1MHz", "--offset", "x=-1.5ms")[0] == [
        [1_500_000, 1_500_010], [0, 10_000]]


def test_clock_offsets_apply_as_in_libotf2():
    with archive("a") as made:
        events = sum((call(TSC + 997 * i, TSC + 997 * i + 500) for i in range(200)), [])
        made.process(0, events, offsets=[(TSC + time, 45 * 10**15 + offset) for time, offset
                                         in ((9000, 0), (90_000, 777), (150_000, -333))])
        made.process(1, events, offsets=[(TSC, 12345)])
    placed("a")
    assert Printed("out/traces.otf2").events == Printed("a/traces.otf2").events


@pytest.mark.parametrize("options, status, words", [
    (["--align", "wall"], 1, "a/traces.otf2: no wall-clock time"),
    (["--align", "left"], 2, "auto|wall|shared|start"),
    (["--offset", "c=1s"], 2, "no input has the label 'c'"),
    (["--offset", "1s"], 2, "a=1s"),
    (["--offset", "a=1,5ms"], 2, "decimal point"),
    (["--resolution", "a=0"], 2, "ticks per second"),
    (["--offset", "a=2000000h", "--offset", "b=-2000000h"], 1, "longer than 2^63"),
])
def test_refusals(options, status, words):
    simple("a")
    simple("b")
    assert words in fails("merge", "a", "b", "-o", "out", *options, status=status)
