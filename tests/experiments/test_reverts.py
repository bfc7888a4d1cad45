"""A revert made through the API, held against `git revert`."""

import os
import subprocess
from collections import Counter
from datetime import timedelta
from random import Random

import pytest

from bot.core.errors import Refused
from bot.demo.standin import executable, submodule, symlink
from bot.demo.standin.world.merging import git, import_text
from bot.demo.standin.world.trees import PLAIN, mode_of, with_mode
from bot.experiments.reverts.commit import make_revert
from bot.experiments.reverts.merging import Merger
from bot.experiments.reverts.records import Extent, Obstacle, Scope
from bot.github.catalog import Catalog
from bot.github.errors import Unanswered
from tests.github.connecting import connect

HISTORIES = 8 * int(os.environ.get("PROPERTY_FACTOR", "1"))
MERGING = "bot/fix/revert-merging"


@pytest.fixture
def revert(story):
    story.hub.permit(contents="write")
    api = connect(story)

    def revert(commit, **more):
        catalog = Catalog(api.cache, story.clock, timedelta(minutes=1))
        merger = Merger(api, catalog, "bot/fix/revert", **more)
        return make_revert(merger, commit.sha, base="main", tip=story.repo.head().sha, why="Why.")

    return revert


def files(story, made):
    tree = story.repo.git.commits[made.commit].tree
    return {path: text.decode() for path, text in tree.items() if len(path) == 1}


def some_change(random, tree):
    """The files of a commit that edits, renames, deletes or adds something, or sets a mode."""
    word = f"{random.random()}"
    fresh = random.choice(["", "src/", "src/ops/", "docs/"]) + f"f{random.randrange(12)}"
    text = "".join(f"{word} {number}\n" for number in range(24))
    paths = sorted(path for path in tree if not path.startswith((".github", "README")))
    path = random.choice(paths or [fresh])
    old = tree.get(path, text.encode())
    mode, lines = mode_of(old), old.splitlines(keepends=True)
    lines[random.randrange(len(lines))] = word.encode() + b"\n"
    edited = {path: with_mode(mode, b"".join(lines) if len(lines) > 1 else old[::-1])}
    return random.choice(
        [
            *[edited] * 6,
            *[{path: None, fresh: old}] * 2,
            {path: None},
            {path: executable(old) if mode == PLAIN else bytes(old)},
            {fresh: text},
            {fresh: symlink(word)},
            {fresh: b"\0\xff" + text.encode()},
            {fresh: submodule(f"{random.getrandbits(160):040x}")},
        ]
    )


def by_git(folder, culprit, tip):
    """The tree that `git revert` gives on a copy of the whole history, or why there is none."""
    folder.mkdir()
    git(folder, "init", "--template=")
    history = [
        import_text(f"c{one.sha}", one.tree, *(f"c{parent.sha}" for parent in one.parents))
        for one in reversed(list(tip.history()))
    ]
    git(folder, "fast-import", stdin=b"".join(history))
    git(folder, "checkout", f"c{tip.sha}")
    try:
        git(folder, "revert", "--no-commit", "--mainline=1", f"c{culprit.sha}")
    except subprocess.CalledProcessError as error:
        assert b"CONFLICT" in error.stdout
        return Obstacle.CONFLICT
    tree = git(folder, "write-tree")
    return Obstacle.EMPTY if tree == git(folder, "rev-parse", "HEAD:") else tree.decode().strip()


def test_it_agrees_with_git_on_random_histories(story, revert, tmp_path):
    repo, seen, start = story.repo, Counter(), story.repo.head()
    for seed in range(HISTORIES):
        random, commits = Random(seed), []
        story.wait(minutes=10)  # the bot limits its writes by the hour
        repo.force_push(start)
        repo.commit(files={f"src/f{n}": "".join(f"{n} {m}\n" for m in range(24)) for n in range(2)})
        for _ in range(random.randrange(2, 9)):
            tip = repo.head()
            if random.random() < 0.25:
                side = repo.write_commit([tip.parent], files=some_change(random, tip.parent.tree))
                commits += [side, repo.merge(side)]
            else:
                change = some_change(random, tip.tree) | some_change(random, tip.tree)
                commits.append(repo.commit(files=change))
        culprit = random.choice(commits)
        if seed % 8 == 7:  # a person has undone it since
            repo.commit(files={path: culprit.parent.tree.get(path) for path in culprit.changed})

        made = revert(culprit)

        seen[made if isinstance(made, Obstacle) else "made"] += 1
        if not isinstance(made, Obstacle):
            commit = repo.git.commits[made.commit]
            assert commit.parents == (repo.head(),)
            made = repo.git.objects.add_tree(commit.tree)
        assert made == by_git(tmp_path / str(seed), culprit, repo.head()), seed
        assert list(repo.git.branches) == ["main"]
    assert seen.keys() == {"made", Obstacle.CONFLICT, Obstacle.EMPTY}, seen


@pytest.mark.parametrize(
    ("way", "second", "extent", "left", "said"),
    [
        ("squash", "b", Extent.PULL_REQUEST, {}, "That is all of pull request #2"),
        ("merge", "b", Extent.PULL_REQUEST, {}, "reversing\nchanges made to"),
        ("inside a merge", "b", Extent.PART, {"b": "2"}, "That is one commit of pull request #2"),
        ("inside a merge", "a", Extent.PULL_REQUEST, {}, "That is all of pull request #2"),
        ("rebase", "b", Extent.PART, {"b": "2"}, "That is one commit of pull request #2"),
        ("rebase", "a", Extent.PULL_REQUEST, {}, "This reverts the 2 commits"),
    ],
)
def test_what_is_undone_of_a_pull_request(story, revert, way, second, extent, left, said):
    earlier = story.repo.pull_request("Earlier", {"e": "stays"})
    pull = story.repo.pull_request("Fuse it", {"a": "1"}, by="bob")
    pull.push("Tune it", {second: "2"})
    earlier.merge()
    culprit = pull.rebase()[0] if way == "rebase" else pull.merge(squash=way == "squash")
    culprit = pull.commits[0] if way == "inside a merge" else culprit
    story.repo.commit(files={"l": "stays"})

    made = revert(culprit)

    assert (made.scope.extent, made.author) == (extent, culprit.author)
    assert files(story, made) == {"e": "stays", "l": "stays", **left}
    assert said in story.repo.git.commits[made.commit].message


def test_what_cannot_be_reverted(story, revert):
    repo = story.repo
    aside, first = repo.write_commit([repo.head()]), list(repo.head().history())[-1]
    workflow = repo.commit(files={"a": "1", ".github/workflows/lint.yml": "on: fork"})

    found = [revert(commit) for commit in (aside, first, workflow)]

    assert found == [Obstacle.NOT_ON_BRANCH, Obstacle.FIRST_COMMIT, Obstacle.WORKFLOW]
    assert not story.hub.writes


def test_a_change_is_not_followed_into_a_workflow(story, revert):
    story.hub.permit(workflows="write")
    story.repo.commit(files={"lint.yml": "on: fork\n"})
    culprit = story.repo.commit(files={"lint.yml": "on: gollum\n"})
    story.repo.commit(files={"lint.yml": None, ".github/workflows/lint.yml": "on: gollum\n"})
    assert revert(culprit) is Obstacle.WORKFLOW


@pytest.fixture
def culprit(story):
    culprit = story.repo.commit(files={"a": "bug"})
    story.repo.commit(files={"l": "stays"})
    return culprit


@pytest.mark.parametrize("after_write", [False, True])
@pytest.mark.parametrize("path", ["*/git/commits", "*/git/refs", "*/merges"])
def test_the_next_try_clears_up_after_an_outage(story, revert, culprit, path, after_write):
    story.hub.fail("POST", path, status=502, after_write=after_write)
    story.hub.fail("DELETE", "*", status=502, times=None)
    with pytest.raises(Unanswered):
        revert(culprit)
    story.hub.heal()

    assert files(story, revert(culprit)) == {"l": "stays"}
    assert list(story.repo.git.branches) == ["main"]


@pytest.mark.parametrize("obstacle", ["branch", "ruleset", "workflow"])
def test_it_writes_nothing_where_its_branch_would_do_harm(story, revert, culprit, obstacle):
    {
        "branch": lambda: story.repo.commit(branch=MERGING),
        "ruleset": lambda: story.repo.forbid("bot/*", "deletion"),
        "workflow": lambda: story.repo.workflow("greet.yml", "on: create\njobs: {a: {runs-on: a}}"),
    }[obstacle]()
    with pytest.raises(Refused, match=MERGING):
        revert(culprit)
    assert not story.hub.writes


def test_its_pushes_start_nothing_even_when_forced(story, revert, culprit):
    tests = story.repo.workflow("tests.yml", "on: push\njobs: {a: {runs-on: a}}")
    assert files(story, revert(culprit, may_start_others=True)) == {"l": "stays"}
    assert not tests.runs


@pytest.mark.parametrize(
    ("subject", "quoted"),
    [
        ("Fix the ring (#12)", "Fix the ring (#12)"),
        ("Thanks @bob, fixes #3", "Thanks bob, #3"),
        ("Closes: acme/gpu#3 [skip ci]", "acme/gpu#3 skip ci]"),
    ],
)
def test_a_quoted_subject_does_nothing(subject, quoted):
    assert Scope("a", "b", subject).message("").startswith(f'Revert "{quoted}"\n')
