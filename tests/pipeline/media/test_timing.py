import random
from itertools import count, islice, pairwise

import pytest

from facelearn.pipeline.media.timing import Clock, timed, without_gaps
from tests.support.recordings import evenly

PERIOD = 2**33 / 90_000
PLAIN, MPEG = Clock(step=0.04), Clock(step=0.04, period=PERIOD)


def times_of(stamps, clock=PLAIN):
    numbered = list(timed(((stamp, number) for number, stamp in enumerate(stamps)), clock))
    assert [number for _, number in numbered] == list(range(len(stamps)))
    return pytest.approx([time for time, _ in numbered], abs=1e-6)


@pytest.mark.parametrize("clock", [PLAIN, MPEG])
@pytest.mark.parametrize("gap", [0.3, 2, 7200, 80_000])
def test_a_gap_is_kept(clock, gap):
    true = evenly(10) + evenly(10, 1 + gap)
    assert true == times_of([500 + time for time in true], clock)


@pytest.mark.parametrize("true", [[0, 60, 120, 7200, 7260], [0, 7200], [0, 1, 2, 7200, 7201], [0, 3, 3.04, 3.08, 6]])
def test_frames_that_are_few_and_far_between_keep_their_times(true):
    assert true == times_of(true)


@pytest.mark.parametrize("clock", [PLAIN, MPEG])
@pytest.mark.parametrize("off", [1200, -1200, 6, -6])
@pytest.mark.parametrize("strays", [[0], [0, 1, 2], [1], [20], [20, 22, 30], range(10, 20), [48], [49], [47, 48, 49]])
@pytest.mark.parametrize("start", [1.4, 100, 5000])
def test_stray_stamps_change_no_time(clock, off, strays, start):
    stamps = [stamp + off * (number in strays) for number, stamp in enumerate(evenly(50, start))]
    assert evenly(50) == times_of(stamps, clock)


def test_a_stray_stamp_beside_a_gap_loses_neither_the_gap_nor_a_frame():
    true = evenly(20) + evenly(20, 7200)
    for number in (18, 19, 21, 25):
        assert true == times_of([time - 9000 * (index == number) for index, time in enumerate(true)])


def test_a_stamp_that_is_only_a_second_ahead_delays_nothing():
    assert evenly(50) == times_of([stamp + (number == 20) for number, stamp in enumerate(evenly(50))])


@pytest.mark.parametrize(("first", "second"), [(10_000, 1.4), (1.4, 1.4), (90_000, 1.4), (40_000, 100), (30, 29)])
def test_time_runs_on_where_the_clock_is_set_back(first, second):
    assert evenly(50) + evenly(25, 100) == times_of(
        evenly(25, first) + evenly(25, second) + evenly(25, second + 99), MPEG
    )


@pytest.mark.parametrize("true", [evenly(100), evenly(25) + evenly(25, 7200)])
def test_the_wrap_of_33_bits_changes_no_time(true):
    stamps = [PERIOD - 1.5 + time for time in true]
    assert true == times_of([stamp % PERIOD for stamp in stamps], MPEG)
    assert true == times_of([stamp - PERIOD for stamp in stamps], MPEG)


def test_frames_without_a_stamp_of_their_own_follow_at_the_usual_rate():
    assert evenly(30) == times_of([None] * 30)
    assert evenly(75) == times_of([number // 25 for number in range(75)])
    assert evenly(9) == times_of([None, 7, None, None, 7.12, 7.16, None, 7.24, None])


def test_a_rate_that_is_far_too_low_does_not_stretch_a_restart():
    assert evenly(50) == times_of(evenly(25, 100) + evenly(25), Clock(step=1))


def test_stamps_in_the_order_of_decoding_add_up_to_no_more_than_the_video_lasts():
    stamps = [(4 * group + number) / 25 for group in range(100) for number in (3, 1, 0, 2)]
    assert evenly(401) == times_of([*stamps, 403 / 25])


def test_in_a_live_stream_a_long_gap_is_a_clock_that_was_set():
    stamps = evenly(25) + evenly(25, 11) + evenly(25, 3600)
    assert evenly(25) + evenly(50, 11) == times_of(stamps, Clock(step=0.04, longest_gap=20))


@pytest.mark.parametrize("step", [0.04, 2])
def test_usual_frames_are_never_held_back(step):
    numbers = count()
    list(islice(timed(((number * step, None) for number in numbers), Clock(step=step)), 10))
    assert next(numbers) == 10


def test_times_begin_at_zero_and_rise_whatever_the_stamps():
    chance = random.Random(0)
    for _ in range(300):
        stamps = [chance.choice([None, 5, n / 25, n / 25, n / 25, chance.uniform(-1e5, 1e5)]) for n in range(40)]
        times = [time for time, _ in timed(((stamp, None) for stamp in stamps), chance.choice([PLAIN, MPEG]))]
        assert times[0] == 0
        assert all(before < after for before, after in pairwise(times)), stamps


def test_footage_leaves_out_gaps_but_not_a_slow_camera_s_waits():
    footage = [seconds for seconds, _ in without_gaps((time, None) for time in (0, 4, 8, 7200, 7201, 7207))]
    assert footage == pytest.approx([0, 4, 8, 8.1, 9.1, 9.2])


def test_a_fast_camera_s_gap_and_a_slow_one_s_last_wait_are_kept():
    fast = [start + number / 60 for start in (0, 7200) for number in range(30)]
    assert fast == times_of(fast)
    assert times_of([0, 4, 10], Clock(step=4)) == [0, 4, 10]
