"""The marker comes back as it went in, and nothing around the section is ever touched."""

from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.writes import Write
from bot.health.records import RunMark
from bot.health.status import Snooze
from bot.issues import section
from bot.issues.records import Marker
from tests.render.hostile import MARKER, Page, examples, hostile

times = st.datetimes(timezones=st.just(UTC))
numbers = st.integers(0, 2**63)
markers = st.builds(
    Marker,
    v=st.just(1),
    watch=hostile,
    phase=st.sampled_from(["failing", "recovered", "duplicate"]),
    since=st.none() | times,
    run=st.none() | st.builds(RunMark, numbers, numbers, numbers, numbers),
    snooze=st.none() | st.builds(Snooze, times, times),
    retry=st.none() | st.builds(Write, hostile, st.just("rerun"), times, refusal=hostile),
)
peoples = hostile.filter(lambda text: MARKER not in text)


@examples(60)
@given(markers, hostile)
def test_a_marker_is_hidden_and_read_back_whatever_it_and_the_text_hold(marker, text):
    fenced = section.fence(marker, text)
    assert section.split(fenced) == section.Body("", fenced, "", marker)
    page = Page(section.fence(marker, ""))
    assert (len(page.comments), page.prose.strip()) == (2, "")


@examples(60)
@given(peoples, peoples, hostile, hostile, st.sampled_from(["\n", "\r\n"]))
def test_a_rewrite_keeps_every_character_around_the_section(above, below, old, new, line_end):
    marker = Marker(1, "nightly", "failing")
    old, new = section.fence(marker, old), section.fence(marker, new)
    above += line_end
    body = section.split(above + old.replace("\n", line_end) + below)
    assert body.with_section(new) == above + new + below
    assert body.others_length == len(above + below)


@examples(60)
@given(peoples)
def test_a_body_without_a_section_gets_one_after_all_its_text(text):
    fenced, body = section.fence(Marker(1, "nightly", "failing"), "News"), section.split(text)
    written = body.with_section(fenced)
    assert written.startswith(text)
    assert len(written) == body.others_length + len(fenced)
    assert section.split(written).section == fenced


@pytest.mark.parametrize(
    "data",
    [
        "{}",
        "{no}",
        '{"v":"1"}',
        '{"v":1e999,"watch":"a"}',
        '{"v":1,"watch":"a","phase":"other"}',
        '{"v":1,"watch":"a","phase":"failing","since":"2026-03-01T00:00:00"}',
        '{"v":' + "[" * 20_000 + "}",
    ],
    ids=range(7),
)
def test_a_damaged_marker_is_only_text(data):
    body = f"<!-- nightly-health-bot {data} -->\nWords\n{section.END}"
    assert section.split(body) == section.Body(body, "", "", None)


@examples(40)
@given(hostile)
def test_a_comments_key_is_the_one_it_was_given(text):
    assert section.key_of(section.keyed("reply:7", text)) == "reply:7"
    assert section.key_of(f"> {section.keyed('reply:7', text)}") == ""
