"""Which changes in a series are told, when, and for how long."""

import math
import random

import pytest
from pydantic import TypeAdapter

from bot.numbers.records import Shift
from bot.numbers.shifts import Rule, Track, accept, advance, judge, regressions

HIGHER, LOWER = Rule("higher"), Rule("lower")


def noisy(*levels, sigma=0.5, seed=0):
    """Nights around each (level, count) in turn."""
    chance = random.Random(seed)
    return [chance.gauss(level, sigma) for level, count in levels for _ in range(count)]


def judged(values, rule=HIGHER, accepted=()):
    return judge(enumerate(values), rule, accepted)


def told(values, rule=HIGHER, accepted=()):
    shifts = judged(values, rule, accepted).shifts
    return [(shift.kind, shift.since, shift.noticed, shift.worse) for shift in shifts]


class TestWhatIsTold:
    def test_a_drop_is_told_on_its_third_night_with_its_range_and_size(self):
        [shift] = judged(noisy((100, 30), (80, 10))).shifts
        assert (shift.last_before, shift.since, shift.noticed, shift.worse) == (29, 30, 32, True)
        assert shift.percent == pytest.approx(-20, abs=1)

    @pytest.mark.parametrize(
        ("better", "worse"), [("lower", True), ("higher", False), (None, False)]
    )
    def test_the_direction_decides_whether_a_rise_is_a_regression(self, better, worse):
        result = judged(noisy((100, 30), (120, 5)), Rule(better))
        assert [shift.worse for shift in result.shifts] == [worse]
        assert bool(result.track.regression) == worse

    def test_a_change_within_the_tolerance_is_no_shift(self):
        values = [100] * 30 + [96] * 30
        assert told(values, Rule("higher", tolerance=0.05)) == []
        assert told(values) == [("step", 30, 32, True)]

    def test_a_change_within_the_noise_is_no_shift(self):
        assert told(noisy((100, 40), (96, 40), sigma=5)) == []

    def test_a_slow_slide_is_told_once_it_adds_up(self):
        values = noisy((100, 30), *((100 - night / 20, 1) for night in range(150)), sigma=0.3)
        first = judged(values).shifts[0]
        assert (first.kind, first.worse) == ("slide", True)
        assert first.last_before <= 30
        assert -6 < first.percent < -4

    @pytest.mark.parametrize(("rule", "value"), [(HIGHER, 0), (HIGHER, 20), (LOWER, 400)])
    def test_a_collapse_is_told_at_once_and_only_once(self, rule, value):
        assert told(noisy((100, 20)) + [value] * 10, rule) == [("collapse", 20, 20, True)]

    def test_a_collapse_of_two_nights_does_not_hide_the_next(self):
        values = noisy((100, 20), (5, 2), (100, 15), (5, 1))
        assert told(values) == [("collapse", 20, 20, True), ("collapse", 37, 37, True)]

    def test_a_value_past_the_limit_is_told_even_in_the_first_run(self):
        assert told([0.7], Rule("higher", limit=0.72)) == [("limit", 0, 0, True)]
        assert told([0.72], Rule("higher", limit=0.72)) == []

    def test_a_count_that_leaves_zero_has_no_percentage(self):
        [shift] = judged([0] * 20 + [7] * 5, LOWER).shifts
        assert (shift.before, shift.after, shift.percent) == (0, 7, None)

    def test_a_drop_across_a_gap_names_the_runs_on_either_side(self):
        [shift] = judged([100] * 20 + [None] * 5 + [80, math.nan, 80, 80]).shifts
        assert (shift.last_before, shift.since, shift.noticed) == (19, 25, 28)


class TestWhatIsQuiet:
    @pytest.mark.parametrize("value", [0, 0.9553, -3, 1e15])
    def test_a_constant_series(self, value):
        assert told([value] * 100) == []

    @pytest.mark.parametrize("nights", [1, 2])
    def test_one_or_two_odd_nights(self, nights):
        assert told(noisy((100, 30), (60, nights), (100, 30))) == []

    @pytest.mark.parametrize("stay", [1, 2, 3, 4, 5])
    def test_a_series_that_takes_turns_at_two_levels(self, stay):
        assert told(noisy(*[(100, stay), (80, stay)] * 20)) == []

    @pytest.mark.parametrize("seed", range(10))
    def test_a_series_that_lands_on_either_of_two_levels(self, seed):
        chance = random.Random(seed)
        assert told([chance.choice([100, 80]) for _ in range(180)]) == []

    @pytest.mark.parametrize("missing", [None, math.nan, math.inf])
    def test_a_series_with_gaps(self, missing):
        values = noisy((100, 120))
        assert told([missing if n % 10 < 4 else one for n, one in enumerate(values)]) == []

    def test_a_bandwidth_that_changes_only_in_its_rounding(self):
        assert told([0.01] * 20 + [0.0] * 20) == []


class TestHowARegressionEnds:
    def test_it_never_becomes_usual(self):
        regression = judged(noisy((100, 30), (90, 400))).track.regression
        assert (regression.since, round(regression.before)) == (30, 100)

    def test_it_ends_when_the_value_is_back(self):
        assert judged(noisy((100, 30), (80, 10), (100, 2))).track.regression
        assert not judged(noisy((100, 30), (80, 10), (100, 3))).track.regression

    @pytest.mark.parametrize("then", [90, 60])
    def test_a_second_shift_is_measured_from_the_last_good_level(self, then):
        regression = judged([100] * 30 + [80] * 15 + [then] * 15).track.regression
        assert (regression.since, regression.before, regression.after) == (30, 100, then)

    def test_a_gain_becomes_the_baseline(self):
        regression = judged([100] * 30 + [120] * 30 + [100] * 10).track.regression
        assert (regression.since, regression.before) == (60, 120)

    def test_a_collapse_of_one_night_ends_the_next(self):
        assert not judged([100] * 20 + [0, 100]).track.regression

    @pytest.mark.parametrize(("level", "at"), [(80, 34), (10, 30)])
    def test_an_accepted_level_is_the_baseline(self, level, at):
        values = noisy((100, 30), (level, 30), sigma=0.1)
        assert not judged(values, accepted=[at]).track.regression
        later = judged(values + [level * 0.8] * 3, accepted=[at]).track.regression
        assert (later.since, round(later.before)) == (60, level)

    def test_an_accepted_limit_holds_again_once_the_value_has_been_within_it(self):
        rule = Rule("higher", limit=99.5)
        values = [100] * 20 + [99] * 5
        assert not judged(values, rule, accepted=[20]).track.regression
        assert judged([*values, 100, 99], rule, accepted=[20]).track.regression.since == 26

    def test_accepting_a_healthy_series_changes_nothing(self):
        track = judged(noisy((100, 30), (80, 2))).track
        assert accept(track) == track


class TestManySeries:
    def test_the_worst_comes_first(self):
        tracks = {str(low): judged([100] * 20 + [low] * 3).track for low in (90, 100, 50)}
        assert [name for name, _ in regressions(tracks)] == ["50", "90"]

    def test_among_many_a_faint_shift_waits_until_it_has_lasted_and_a_clear_one_does_not(self):
        quiet = dict.fromkeys(map(str, range(900)), judged([1] * 5).track)
        faint = noisy((100, 40), (97, 25), sigma=1, seed=1)
        early = {"faint": judged(faint[:50]).track, "clear": judged([9] * 20 + [8] * 3).track}
        assert [name for name, _ in regressions(early)] == ["clear", "faint"]
        assert [name for name, _ in regressions(quiet | early)] == ["clear"]
        assert len(regressions(quiet | {"faint": judged(faint).track})) == 1


@pytest.mark.parametrize("seed", range(30))
def test_a_stored_track_goes_on_exactly_as_the_backtest_does(seed):
    chance, stored = random.Random(seed), TypeAdapter(Track)
    levels = [(chance.choice([0, -5, 10, 95, 100, 400]), chance.randint(1, 35)) for _ in range(8)]
    values = noisy(*levels, sigma=chance.choice([0, 0.5, 10]), seed=seed)
    rule = Rule(chance.choice(["higher", "lower"]), limit=chance.choice([None, 97]))
    accepted = chance.sample(range(len(values)), 4)
    track, shifts = Track(), []
    for run, value in enumerate(values):
        track, shift = advance(track, run, value, rule)
        shifts += [shift] if shift else []
        assert advance(track, run, 1, rule) == (track, None)
        track = stored.validate_json(stored.dump_json(accept(track) if run in accepted else track))
    whole = judged(values, rule, accepted)
    assert (whole.shifts, whole.track) == (tuple(shifts), track)
    assert all(shift.since <= shift.noticed for shift in shifts)


@pytest.mark.parametrize(("before", "percent"), [(4, -50), (0, None), (5e-324, None)])
def test_a_change_from_next_to_nothing_has_no_percentage(before, percent):
    assert Shift(2, 2, 1, before, 2, worse=True).percent == percent
