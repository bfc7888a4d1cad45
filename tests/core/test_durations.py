"""Reading and printing durations."""

from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from bot.core.durations import LONGEST, format_duration, parse_duration
from tests.render.hostile import examples, joined


@examples(50)
@given(st.integers(1, 400), st.integers(0, 23), st.integers(0, 59), st.sampled_from(["", " "]))
def test_a_durations_parts_add_up(days, hours, minutes, gap):
    text = gap.join([f"{days}{gap}days", f"{hours}H", f"{minutes}{gap}min"])
    assert parse_duration(text) == timedelta(days=days, hours=hours, minutes=minutes)


@examples(50)
@given(st.timedeltas(timedelta(seconds=1), LONGEST))
def test_a_printed_duration_reads_back_as_nearly_the_same(span):
    assert span / 2 < parse_duration(format_duration(span)) <= span


@examples(100)
@given(
    joined(
        *["0", "1", "9999999999", ".", "-", "e", "d", "m", "s", "w", "and", ",", "²", "٣", "inf"],
        " ",
    )
)
def test_any_text_is_a_duration_in_range_or_an_error_that_quotes_it(text):
    try:
        assert timedelta() < parse_duration(text) <= LONGEST
    except ValueError as error:
        assert repr(text) in str(error)
