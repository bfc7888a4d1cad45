"""Which commits of a range are suspected of a failure, and for what reason."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

from bot.changes.records import Link, Symptoms
from bot.changes.suspects import MAX_ERROR_CHARS, CommitIndex, first_parents
from bot.core.repos import Commit

DATE = datetime(2026, 1, 1, tzinfo=UTC)


def commit(subject: str, *files: str, **details) -> Commit:
    """A commit whose sha is its subject."""
    return Commit(subject, subject, "", DATE, files=files, **details)


BYSTANDERS = (
    commit("Tune the scheduler", "engine/scheduler.py"),
    commit("Speed up sampling", "engine/sampler.py"),
    commit("Rename a flag", "engine/flags.py"),
)


def suspects(*commits: Commit, **symptoms):
    return CommitIndex((*commits, *BYSTANDERS), "acme/engine").suspects(Symptoms(**symptoms))


def ranked(*commits: Commit, **symptoms) -> list[str]:
    return [suspect.sha for suspect in suspects(*commits, **symptoms)]


@pytest.mark.parametrize(
    ("path", "symptoms", "link"),
    [
        ("engine/kv.py", {"error": 'File "/work/engine/kv.py", line 3'}, Link.ERROR_FILE),
        ("engine/kv.py", {"error": r"D:\a\x\x\engine\kv.py:3: KeyError"}, Link.ERROR_FILE),
        ("src/kv/pool.py", {"files": ("/venv/site-packages/kv/pool.py",)}, Link.ERROR_FILE),
        ("tests/test_kv.py", {"tests": ("tests/test_kv.py::test_evict[a/b.c]",)}, Link.TEST_FILE),
        ("tests/test_kv.py", {"tests": ("tests.test_kv.Pool.test_evict",)}, Link.TEST_FILE),
        ("csrc/ring_buffer.cpp", {"tests": ("RingBufferTest.Wraps",)}, Link.RELATED_FILE),
        ("ops/allreduce.cu", {"series": "all_reduce latency"}, Link.RELATED_FILE),
        (".github/workflows/a.yml", {"workflow": ".github/workflows/a.yml"}, Link.WORKFLOW),
        ("ops/gfx942/gemm.cu", {"jobs": ("test (gfx942)",)}, Link.WORDS),
    ],
)
def test_a_suspect_names_the_file_that_ties_it_to_the_failure(path, symptoms, link):
    (suspect,) = suspects(commit("Tidy", path), **symptoms)
    assert (suspect.sha, suspect.link, suspect.path) == ("Tidy", link, path)
    assert f"`{path}`" in suspect.why


def test_a_subject_meets_a_test_in_another_spelling():
    (suspect,) = suspects(commit("Rework paged attention", "a.py"), tests=("PagedAttention.Big",))
    assert suspect.why == "its subject shares `PagedAttention` with the failure"


def test_an_update_of_the_dependency_that_the_error_comes_from_is_suspected():
    bump = commit("Bump third_party/cutlass from 1a2b to 3c4d", ".gitmodules")
    (suspect,) = suspects(bump, error="third_party/cutlass/include/tile.h:3: error: no member")
    assert (suspect.link, suspect.path) == (Link.DEPENDENCY, "cutlass")


def test_a_file_of_the_same_name_in_another_folder_is_not_the_one_in_the_error():
    commits = commit("Here", "kv/pool.py"), commit("There", "net/pool.py")
    first, second = suspects(*commits, error='File "/work/kv/pool.py", line 3')
    assert (first.sha, first.link, second.link) == ("Here", Link.ERROR_FILE, Link.RELATED_FILE)


def test_code_goes_before_other_tests_and_those_before_documents():
    commits = (
        commit("Explain rotary", "docs/a.md"),
        commit("Cover rotary", "tests/test_a.py"),
        commit("Fuse rotary", "engine/a.py"),
    )
    assert ranked(*commits, tests=("test_rotary",)) == [one.sha for one in reversed(commits)]


def test_a_commit_that_was_reverted_within_the_range_falls_behind():
    undone = commit("Fuse rotary", "ops/rotary.py"), commit('Revert "Fuse rotary"', "ops/rotary.py")
    assert ranked(*undone, commit("Tidy", "ops/rotary.py"), tests=("test_rotary",))[0] == "Tidy"


def test_a_commit_that_shares_nothing_or_only_the_projects_name_is_no_suspect():
    assert ranked(error="the engine failed with exit code 1") == []


def test_the_only_commit_is_a_suspect_though_it_shares_nothing():
    (suspect,) = CommitIndex(BYSTANDERS[:1]).suspects(Symptoms(error="exit code 1"))
    assert suspect.link is Link.ONLY_COMMIT


def test_an_empty_range_has_no_suspects():
    assert CommitIndex([]).suspects(Symptoms(tests=("test_rotary",))) == ()


def test_three_are_named_and_the_order_of_the_commits_has_no_bearing():
    equals = [commit(f"Step {letter}", "ops/rotary.py") for letter in "wxyz"]
    (only,) = {tuple(ranked(*order, tests=("test_rotary",))) for order in permutations(equals)}
    assert len(only) == 3


def test_a_commit_whose_files_were_not_read_is_judged_by_its_subject():
    unread = Commit("sha", "Fuse rotary", "", DATE)
    assert ranked(unread, tests=("test_rotary",)) == ["sha"]


@pytest.mark.parametrize(
    ("subject", "known", "number"),
    [
        ("Fuse rotary (#12)", None, 12),
        ("Merge pull request #12 from acme/rotary", None, 12),
        ("Fuse rotary (#12)", 34, 34),
        ("Fuse rotary as #12 asks", None, None),
    ],
)
def test_the_pull_request_comes_from_github_or_else_the_subject(subject, known, number):
    (suspect,) = suspects(commit(subject, "a.py", pull_request=known), tests=("test_rotary",))
    assert suspect.pull_request == number


def test_both_ends_of_a_long_error_are_read_and_its_middle_is_not():
    filler = "\n" * MAX_ERROR_CHARS
    found = ranked(error=f"scheduler{filler}flags{filler}sampler")
    assert set(found) == {"Tune the scheduler", "Speed up sampling"}


def test_a_merge_stands_for_the_commits_that_it_brought_in():
    history = [
        commit("merge", parents=("first", "side")),
        commit("side", parents=("good",)),
        commit("first", parents=("good",)),
    ]
    assert [one.sha for one in first_parents(history, "merge")] == ["first", "merge"]
