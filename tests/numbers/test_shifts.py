"""Which changes in a series are told, when, and for how long."""

import math
import random

import pytest
from pydantic import TypeAdapter

from bot.numbers.chance import worth_telling
from bot.numbers.detector import Criteria, DetectorState
from bot.numbers.following import NO_POINTS, follow
from bot.numbers.records import Acceptance, Shift
from bot.numbers.shifts import accept, advance

HIGHER, LOWER = Criteria("higher"), Criteria("lower")
RATE, TIME = (Criteria(better, is_time_or_rate=True) for better in ("higher", "lower"))


def noisy(*levels, sigma=0.5, seed=0):
    """Nights around each (level, count) in turn."""
    chance = random.Random(seed)
    return [chance.gauss(level, sigma) for level, count in levels for _ in range(count)]


def judged(values, rule=HIGHER, accepted=()):
    given = [Acceptance(run, everything=True) for run in accepted]
    return follow(NO_POINTS, enumerate(values), rule, "id", given)


def told(values, rule=HIGHER, accepted=()):
    shifts = judged(values, rule, accepted).shifts
    return [(shift.kind, shift.since, shift.noticed, shift.worse) for shift in shifts]


class TestWhatIsTold:
    def test_a_drop_is_told_on_its_third_night_with_its_range_and_size(self):
        [shift] = judged(noisy((100, 30), (90, 10))).shifts
        assert (shift.last_before, shift.since, shift.noticed, shift.worse) == (29, 30, 32, True)
        assert shift.percent == pytest.approx(-10, abs=1)

    @pytest.mark.parametrize(
        ("better", "worse"), [("lower", True), ("higher", False), (None, False)]
    )
    def test_the_direction_decides_whether_a_rise_is_a_regression(self, better, worse):
        result = judged(noisy((100, 30), (120, 5)), Criteria(better))
        assert [shift.worse for shift in result.shifts] == [worse]
        assert bool(result.state.regression) == worse

    def test_a_change_within_the_tolerance_is_no_shift(self):
        values = [100] * 30 + [96] * 30
        assert told(values, Criteria("higher", tolerance=0.05)) == []
        assert told(values) == [("step", 30, 32, True)]

    @pytest.mark.parametrize(
        ("points", "after", "shifts"),
        [
            (2, 50, []),
            (3, 50, [("step", 3, 12, True)]),
            (4, 50, [("step", 4, 10, True)]),
            (4, 90, []),
            (5, 90, [("step", 5, 10, True)]),
        ],
    )
    def test_a_fall_soon_after_the_start_is_told_if_it_is_from_a_level(self, points, after, shifts):
        assert told(noisy((100, points), (after, 30))) == shifts

    def test_a_change_within_the_noise_is_no_shift(self):
        assert told(noisy((100, 40), (96, 40), sigma=5)) == []

    def test_a_slow_slide_is_told_once_it_adds_up(self):
        values = noisy((100, 30), *((100 - night / 20, 1) for night in range(150)), sigma=0.3)
        first = judged(values).shifts[0]
        assert (first.kind, first.worse) == ("slide", True)
        assert first.last_before <= 30
        assert -6 < first.percent < -4

    @pytest.mark.parametrize(("rule", "value"), [(HIGHER, 0), (HIGHER, 20), (LOWER, 400)])
    def test_a_collapse_is_told_on_its_second_night_and_only_once(self, rule, value):
        assert told(noisy((100, 20)) + [value] * 10, rule) == [("collapse", 20, 21, True)]

    @pytest.mark.parametrize(
        ("rule", "sigma", "value", "noticed"),
        [
            (HIGHER, 0.5, 80, 21),
            (HIGHER, 3, 64, 21),
            (LOWER, 0.5, 120, 21),
            (HIGHER, 0.5, 85, 22),
            (HIGHER, 5, 70, 22),
            (HIGHER, 0.5, 150, 22),
        ],
    )
    def test_only_a_fifth_that_is_far_outside_the_noise_is_told_on_its_second_night(
        self, rule, sigma, value, noticed
    ):
        [shift] = judged(noisy((100, 20), sigma=sigma) + [value] * 9, rule).shifts
        assert (shift.since, shift.noticed) == (20, noticed)

    @pytest.mark.parametrize(
        ("values", "limit", "again"),
        [
            ([96] * 9 + [7] * 2, None, (29, 30)),
            ([96] * 9 + [7] * 9, None, (29, 30)),
            ([96] * 9 + [90] * 3, None, (29, 31)),
            ([96] * 9 + [95], 95.5, (29, 29)),
            ([99] * 4 + [7] * 2, 99.5, (24, 25)),
            ([50] * 2 + [5] * 9, None, None),
            ([96] * 9 + [7, 96], None, None),
            ([60] * 30, None, None),
        ],
    )
    def test_a_regressed_number_that_falls_again(self, values, limit, again):
        state = judged([100] * 20 + values, Criteria("higher", limit=limit)).state
        assert state.regression.since == 20
        assert (state.again and (state.again.since, state.again.noticed)) == again

    def test_a_collapse_of_two_nights_does_not_hide_the_next(self):
        values = noisy((100, 20), (5, 2), (100, 15), (5, 2))
        assert told(values) == [("collapse", 20, 21, True), ("collapse", 37, 38, True)]

    def test_a_value_past_the_limit_is_told_even_in_the_first_run(self):
        assert told([0.7], Criteria("higher", limit=0.72)) == [("limit", 0, 0, True)]
        assert told([0.72], Criteria("higher", limit=0.72)) == []

    def test_a_limit_is_no_measured_level(self):
        [shift] = judged([0.5], Criteria("higher", limit=0.72)).shifts
        assert (shift.measured_before, shift.measured_after, shift.percent) == (None, 0.5, None)

    def test_a_zero_is_past_a_limit_though_it_is_no_level(self):
        rule = Criteria("higher", limit=50, is_time_or_rate=True)
        assert told([100] * 5 + [0, 0], rule) == [("limit", 5, 5, True)]
        assert not judged([100] * 5 + [0, 0, 100], rule).state.regression

    def test_a_count_that_leaves_zero_has_no_percentage(self):
        assert told([0] * 10 + [300] * 2, LOWER) == [("step", 10, 11, True)]
        [shift] = judged([0] * 20 + [7] * 5, LOWER).shifts
        assert (shift.before, shift.after, shift.percent) == (0, 7, None)

    def test_a_drop_across_a_gap_names_the_runs_on_either_side(self):
        [shift] = judged([100] * 20 + [None] * 5 + [90, math.nan, 90, 90]).shifts
        assert (shift.last_before, shift.since, shift.noticed) == (19, 25, 28)


class TestWhatIsQuiet:
    @pytest.mark.parametrize("value", [0, 0.9553, -3, 1e15])
    def test_a_constant_series(self, value):
        assert told([value] * 100) == []

    @pytest.mark.parametrize(("value", "nights"), [(0, 1), (30, 1), (60, 1), (90, 2)])
    def test_one_odd_night_or_two_mild_ones(self, value, nights):
        assert told(noisy((100, 30), (value, nights), (100, 30))) == []

    def test_a_third_spell_of_two_bad_nights(self):
        assert len(told(noisy(*[(100, 15), (50, 2)] * 3))) == 2

    @pytest.mark.parametrize("rule", [RATE, TIME])
    @pytest.mark.parametrize("level", [100, 0.0042])
    @pytest.mark.parametrize("good_nights", [0, 1, 20])
    @pytest.mark.parametrize("failed", [0, -1])
    def test_zeros_in_place_of_a_time_or_a_rate(self, rule, level, good_nights, failed):
        values = [level] * good_nights + [failed] * 15 + [level] * 15
        assert told(values, rule) == []
        assert set(judged(values, rule).state.values) == {level}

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
        assert told([0.01] * 20 + [0.0] * 20, RATE) == []
        assert judged([0.01] * 20 + [0.0], RATE).state.values[-1] == 0


class TestHowARegressionEnds:
    def test_it_never_becomes_usual(self):
        regression = judged(noisy((100, 30), (90, 400))).state.regression
        assert (regression.since, round(regression.before)) == (30, 100)

    def test_it_ends_when_the_value_is_back(self):
        assert judged(noisy((100, 30), (80, 10), (100, 2))).state.regression
        assert not judged(noisy((100, 30), (80, 10), (100, 3))).state.regression

    @pytest.mark.parametrize("then", [90, 60])
    def test_a_second_shift_is_measured_from_the_last_good_level(self, then):
        regression = judged([100] * 30 + [80] * 15 + [then] * 15).state.regression
        assert (regression.since, regression.before, regression.after) == (30, 100, then)

    def test_a_gain_becomes_the_baseline(self):
        regression = judged([100] * 30 + [120] * 30 + [100] * 10).state.regression
        assert (regression.since, regression.before) == (60, 120)

    def test_a_drop_of_two_nights_ends_with_the_next_good_value(self):
        assert not judged([100] * 20 + [0, 0, 100]).state.regression

    def test_a_failed_measurement_ends_nothing(self):
        assert judged([10] * 20 + [15] * 5 + [0] * 9, TIME).state.regression.after == 15

    @pytest.mark.parametrize(("level", "at"), [(80, 34), (10, 31)])
    def test_an_accepted_level_is_the_baseline(self, level, at):
        values = noisy((100, 30), (level, 30), sigma=0.1)
        assert not judged(values, accepted=[at]).state.regression
        later = judged(values + [level * 0.8] * 3, accepted=[at]).state.regression
        assert (later.since, round(later.before)) == (60, level)

    def test_an_accepted_limit_holds_again_once_the_value_has_been_within_it(self):
        rule = Criteria("higher", limit=99.5)
        values = [100] * 20 + [99] * 5
        assert not judged(values, rule, accepted=[20]).state.regression
        assert judged([*values, 100, 99], rule, accepted=[20]).state.regression.since == 26

    def test_accepting_a_healthy_series_changes_nothing(self):
        state = judged(noisy((100, 30), (90, 2))).state
        assert accept(state) == state


class TestManySeries:
    @pytest.mark.parametrize(
        ("others", "dropping", "nights", "is_told"),
        [
            ([100] * 20, 1, 2, True),
            ([100] * 10 + [50] + [100] * 9, 1, 2, False),
            ([100] * 10 + [50] + [100] * 9, 1, 3, True),
            ([100] * 10 + [50] + [100] * 9, 3, 2, True),
        ],
    )
    def test_a_lone_drop_waits_a_night_where_odd_nights_are_common(
        self, others, dropping, nights, is_told
    ):
        states = dict.fromkeys(map(str, range(900)), judged(others).state)
        states |= dict.fromkeys("abc"[:dropping], judged([100] * 20 + [60] * nights).state)
        assert ("a" in worth_telling(states)) == is_told

    @pytest.mark.parametrize(
        ("jumping", "dropping", "steady", "nights", "is_told"),
        [
            (20, 1, 10, 3, True),
            (900, 1, 10, 3, False),
            (900, 1, 10, 10, True),
            (900, 1, 30, 3, False),
            (900, 1, 30, 4, True),
            (900, 30, 10, 3, True),
        ],
    )
    def test_a_fall_must_last_longer_where_many_series_jump_between_two_levels(
        self, jumping, dropping, steady, nights, is_told
    ):
        states = dict.fromkeys(range(jumping), judged([100, 90] * 6).state)
        fallen = judged([100] * steady + [90] * nights).state
        states |= {f"fallen {n}": fallen for n in range(dropping)}
        assert ("fallen 0" in worth_telling(states)) == is_told

    def test_a_streak_that_was_held_back_is_not_told_once_the_series_jumps_again(self):
        states = dict.fromkeys(range(900), judged([100, 90] * 6).state)
        states["a"] = judged([100] * 10 + [90] * 4 + [100, 90, 90] * 9).state
        assert states["a"].regression and worth_telling(states) == []

    def test_among_many_a_faint_shift_waits_until_it_has_lasted_and_a_clear_one_does_not(self):
        quiet = dict.fromkeys(map(str, range(900)), judged([1] * 5).state)
        faint = noisy((100, 40), (97, 25), sigma=1, seed=1)
        early = {"faint": judged(faint[:50]).state, "clear": judged([9] * 20 + [8] * 3).state}
        assert worth_telling(early) == ["faint", "clear"]
        assert worth_telling(quiet | early) == ["clear"]
        assert len(worth_telling(quiet | {"faint": judged(faint).state})) == 1


@pytest.mark.parametrize("seed", range(30))
def test_a_stored_state_goes_on_exactly_as_the_backtest_does(seed):
    chance, stored = random.Random(seed), TypeAdapter(DetectorState)
    levels = [(chance.choice([0, -5, 10, 95, 100, 400]), chance.randint(1, 35)) for _ in range(8)]
    values = noisy(*levels, sigma=chance.choice([0, 0.5, 10]), seed=seed)
    rule = Criteria(chance.choice(["higher", "lower"]), limit=chance.choice([None, 97]))
    accepted = chance.sample(range(len(values)), 4)
    state, shifts = DetectorState(), []
    for run, value in enumerate(values):
        state, shift = advance(state, run, value, rule)
        shifts += [shift] if shift else []
        assert advance(state, run, 1, rule) == (state, None)
        state = stored.validate_json(stored.dump_json(accept(state) if run in accepted else state))
    whole = judged(values, rule, accepted)
    assert (whole.shifts, whole.state) == (tuple(shifts), state)
    assert all(shift.since <= shift.noticed for shift in shifts)


@pytest.mark.parametrize(("before", "percent"), [(4, -50), (0, None), (5e-324, None)])
def test_a_change_from_next_to_nothing_has_no_percentage(before, percent):
    assert Shift(2, 2, 1, before, 2, worse=True).percent == percent
