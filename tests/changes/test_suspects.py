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
    ],
)
def test_a_suspect_names_the_file_that_ties_it_to_the_failure(path, symptoms, link):
    (suspect,) = suspects(commit("Tidy", path), **symptoms)
    assert (suspect.sha, suspect.link, suspect.path) == ("Tidy", link, path)
    assert f"`{path}`" in suspect.why
    assert suspect.strong == (link in (Link.ERROR_FILE, Link.TEST_FILE))


@pytest.mark.parametrize(
    ("subject", "path", "symptoms", "words"),
    [
        ("Rework paged attention", "a.py", {"tests": ("PagedAttention.Big",)}, "paged attention"),
        ("Fuse AllReduce", "a.py", {"series": "all_reduce busbw"}, "allreduce"),
        ("Tidy", "ops/gfx942/gemm.cu", {"jobs": ("test (gfx942)",)}, "gfx942"),
        ("Bump cutlass to 3c4d", ".gitmodules", {"error": "cutlass/tile.h:3: error"}, "cutlass"),
    ],
)
def test_shared_words_make_a_weak_suspect(subject, path, symptoms, words):
    (suspect,) = suspects(commit(subject, path), **symptoms)
    assert (suspect.link, " ".join(suspect.words), suspect.strong) == (Link.WORDS, words, False)


def test_a_named_file_goes_before_any_number_of_shared_words():
    commits = commit("Tidy", "kv/pool.py"), commit("Evict stale paged blocks early", "a.py")
    first, second = suspects(*commits, error="kv/pool.py:3: cannot evict stale paged blocks early")
    assert (first.sha, first.strong, second.strong) == ("Tidy", True, False)
    assert first.score > second.score > 0


@pytest.mark.parametrize(
    ("rivals", "strong"), [(1, [True]), (2, [True, False]), (3, [False, False, False])]
)
def test_a_suspect_is_strong_only_if_few_commits_change_the_named_file(rivals, strong):
    commits = (commit(f"Step {number}", "kv/pool.py") for number in range(rivals))
    assert [one.strong for one in suspects(*commits, error="kv/pool.py:3: bad")] == strong


def test_a_file_of_a_dependency_is_not_the_projects_file_of_that_name():
    error = 'File "/venv/site-packages/tokenlib/utils/cache.py", line 3'
    (suspect,) = suspects(commit("Tidy", "utils/cache.py"), error=error)
    assert not suspect.strong


def test_a_file_of_the_same_name_in_another_folder_is_not_the_one_in_the_error():
    commits = commit("Here", "kv/pool.py"), commit("There", "net/pool.py")
    first, second = suspects(*commits, error='File "/work/kv/pool.py", line 3')
    assert (first.sha, first.link, second.link) == ("Here", Link.ERROR_FILE, Link.RELATED_FILE)


@pytest.mark.parametrize("others", [(), BYSTANDERS], ids=["alone", "among others"])
@pytest.mark.parametrize(
    ("files", "symptoms", "suspected"),
    [
        (["docs/rotary.md", "README.md"], {"tests": ("test_rotary",)}, False),
        (["docs/rotary.md"], {"tests": ("test_rotary",), "error": "see docs/rotary.md"}, False),
        (["tests/README.md"], {"series": "rotary latency"}, False),
        (["docs/rotary.md", "ops/a.cu"], {"series": "rotary latency"}, True),
        (["docs/rotary.md"], {"error": "docs/rotary.md:3: broken link"}, True),
        (["docs/rotary.md"], {"tests": ("docs/rotary.md::rotary.md",)}, True),
        (["README.rst"], {"tests": ("README.rst::README.rst",)}, True),
        (["tests/golden/plot.png"], {"tests": ("test_rotary",)}, True),
    ],
)
def test_documents_break_no_test_and_no_number(others, files, symptoms, suspected):
    index = CommitIndex([commit("Explain rotary", *files), *others])
    assert bool(index.suspects(Symptoms(**symptoms))) == suspected


def test_a_commit_with_more_files_than_were_read_may_change_more_than_documents():
    assert ranked(commit("Rotary", "docs/a.md", files_cut=True), series="rotary") == ["Rotary"]


def test_a_commit_that_was_reverted_within_the_range_is_no_suspect():
    undone = commit("Fuse rotary", "ops/rotary.py"), commit('Revert "Fuse rotary"', "ops/rotary.py")
    assert ranked(*undone, commit("Tidy", "ops/rotary.py"), tests=("test_rotary",)) == ["Tidy"]


@pytest.mark.parametrize(
    ("reverts", "left"), [(1, []), (2, ["Fuse rotary"]), (3, []), (4, ["Fuse rotary"])]
)
def test_a_revert_that_was_reverted_undoes_nothing(reverts, left):
    subjects = ['Revert "' * n + "Fuse rotary" + '"' * n for n in range(reverts + 1)]
    assert ranked(*(commit(one, "ops/a.py") for one in subjects), series="rotary") == left


def test_a_commit_that_shares_nothing_or_only_the_projects_name_is_no_suspect():
    assert ranked(error="the engine failed with exit code 1") == []


def test_the_only_commit_is_a_suspect_though_it_shares_nothing():
    (suspect,) = CommitIndex(BYSTANDERS[:1]).suspects(Symptoms(error="exit code 1"))
    assert (suspect.link, suspect.strong) == (Link.ONLY_COMMIT, False)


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
