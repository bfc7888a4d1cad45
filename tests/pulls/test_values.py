"""Whether two errors have the same numbers."""

import pytest

from bot.pulls.values import same_values


@pytest.mark.parametrize(
    ("error", "ours", "theirs", "same"),
    [
        ("assert {} == 200", "404", "503", False),
        ("assert {} == 4096", "4095", "4094", False),
        ("accuracy {} below 0.92", "0.003", "0.912", False),
        ("accuracy {} below 0.92", "0.909", "0.912", True),
        ("Total coverage: {}%", "41.0", "89.9", False),
        ("No matching distribution found for torch=={}", "99.1.0", "2.9.0", False),
        ("No matching distribution found for torch=={}", "2.91", "2.9", False),
        ("shape [{}, 8] is invalid", "4", "2", False),
        ("Mismatched elements: {}/1000", "900", "3", False),
        ("KeyError: {}", "3", "4", False),
        ("timed out after {} seconds", "31.5", "30", True),
        ("ran for {} milliseconds", "600012", "600087", True),
        ("the call took {}", "7.5", "5.1", True),
        ("Tried to allocate {} GiB on GPU 0", "2.00", "20.00", True),
        ("rank {} lost its peer", "3", "7", True),
        ("process {} terminated with signal 11", "3", "7", True),
        ("<Ring object at {}> is closed", "0x7f3a2c001a90", "0x7f99d4e5bb10", True),
        ("cannot reach {}", "10.0.0.1:4312", "10.0.3.9:29500", True),
        ("cannot reach {}", "gpu-node-3", "gpu-node-12", True),
        ("/tmp/pytest-{}/x is busy", "3", "14", True),
        ("{} a.cc:12] stopped", "2026-03-01 03:10:00", "2026-03-02 04:11:09", True),
        ("{} wget: 502 Bad Gateway", "#72 0.149", "#70 3.2", True),
        ("ERROR {} the engine died", "03-02 02:32:40", "03-03 02:30:11", True),
        ("{} Could NOT find Threads", "Jun 02 02:16:32", "Jun 03 02:11:00", True),
        ("JOB {} CANCELLED", "2740155", "2740391", True),
        ("{} Client Error", "404", "429", False),
        ("assert {} == [1]", "[2]", "[3]", False),
        ("assert [1, 2, {}", "3...", "34, 5] == []", True),
    ],
)
def test_numbers_must_agree_unless_they_tell_when_or_where(error, ours, theirs, same):
    assert same_values(error.format(ours), error.format(theirs)) == same


def test_the_statement_can_show_that_a_number_is_a_time():
    errors = "assert 7.5 < 5", "assert 5.1 < 5"
    assert [same_values(*errors, f"assert {name} < 5") for name in ("elapsed", "loss")] == [
        True,
        False,
    ]
