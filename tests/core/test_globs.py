"""Each kind of name against a glob."""

import pytest

from bot.core.globs import matches, matches_branch, matches_name, matches_path


@pytest.mark.parametrize(
    ("name", "globs", "fits"),
    [
        ("Linux / Test (gfx950)", ["*test (GFX9??)"], True),
        ("test", ["lint", "t*"], True),
        ("test", [], False),
        ("test (cuda)", ["test"], False),
        ("test_sum[bf16]", ["*[bf16]"], True),
        ("test_b", ["test_[bf]"], False),
        ("a.b", ["a?b"], True),
        ("axb", ["a.b"], False),
    ],
)
def test_in_a_jobs_or_a_tests_glob_only_star_and_question_mark_are_special(name, globs, fits):
    assert matches(name, globs) is fits


def test_letter_case_counts_in_a_branch_and_not_in_a_repository():
    assert matches_name("Acme/GPU", "acme/[gh]*")
    assert matches_branch("release/1/rc", "release/*")
    assert not matches_branch("Release/1", "release/*")


@pytest.mark.parametrize(
    ("path", "glob", "fits"),
    [
        ("a.xml", "**/*.xml", True),
        ("out/deep/A.XML", "**/*.xml", True),
        ("out/a.xml", "*.xml", False),
        ("out/a.xml", "out", False),
        ("out/deep/a.xml", "out/**", True),
        ("out\\a.xml", "./out/*.xml", True),
        ("other/a.xml", "out/**/*.xml", False),
    ],
)
def test_only_two_stars_cross_folders(path, glob, fits):
    assert matches_path(path, glob) is fits
