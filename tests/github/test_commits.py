"""Ranges of commits, their files and their pull requests."""

from dataclasses import replace

import pytest

from bot.core.errors import BadInput
from bot.github import commits, pulls
from bot.github.errors import GitHubError
from tests.github.connecting import connect


@pytest.fixture
def api(story):
    return connect(story)


def shas(listed):
    return [commit.sha for commit in listed]


@pytest.mark.parametrize(
    ("count", "limit", "requests"),
    [(0, 1000, 1), (250, 1000, 1), (251, 1000, 2), (520, 1000, 4), (520, 300, 2), (520, 20, 1)],
)
def test_a_range_holds_its_newest_commits_up_to_the_limit(story, api, count, limit, requests):
    base = story.repo.head()
    made = [story.repo.commit() for _ in range(count)]

    found = commits.compare(api, base.sha, "main", limit)

    assert shas(found.commits) == shas(made[::-1][:limit])
    assert (found.total, found.commits_cut) == (count, count > limit)
    assert len(story.hub.requests) == requests


@pytest.mark.parametrize(("count", "listed", "cut"), [(299, 299, False), (400, 300, True)])
def test_a_range_says_when_its_files_are_cut(story, api, count, listed, cut):
    base = story.repo.head()
    story.repo.commit(files=[f"src/{n}.py" for n in range(count)])
    found = commits.compare(api, base.sha, "main")
    assert (len(found.files), found.files_cut) == (listed, cut)


@pytest.mark.parametrize("status", [500, 422])
def test_a_range_that_is_too_heavy_to_compare_is_listed(story, api, status):
    side = story.repo.commit(branch="topic")  # older than the base, and merged after it
    base, aside = story.repo.commit(), story.repo.commit(branch="aside")
    for _ in range(120):
        story.repo.commit()
    tip = story.repo.merge(side).sha
    whole = commits.compare(api, base.sha, tip)
    story.hub.fail("GET", "*/compare/*", status, times=None)

    assert commits.compare(api, base.sha, tip) == replace(whole, files=())
    with pytest.raises(GitHubError, match=str(status)):
        commits.compare(api, aside.sha, tip)


def test_a_range_holds_the_commits_of_merged_branches(story, api):
    base = story.repo.head()
    side = story.repo.commit(files=["side.py"], branch="topic")
    direct = story.repo.commit(files=["direct.py"])
    merge = story.repo.merge("topic")

    found = commits.compare(api, base.sha, merge.sha)

    assert shas(found.commits) == shas([merge, direct, side])
    assert found.commits[0].parents == (direct.sha, side.sha)
    assert (found.files, found.tip_contains_base) == (("direct.py", "side.py"), True)
    assert commits.with_files(api, merge.sha).files == ("side.py",)


def test_a_force_push_shows_in_the_status(story, api):
    root, dropped = story.repo.head(), story.repo.commit()
    story.repo.force_push(root)
    rewound = commits.compare(api, dropped.sha, "main")
    rewritten = story.repo.commit()
    diverged = commits.compare(api, dropped.sha, "main")

    assert (rewound.status, rewound.commits, rewound.tip_contains_base) == ("behind", (), False)
    assert (diverged.status, diverged.merge_base) == ("diverged", root.sha)
    assert (shas(diverged.commits), diverged.tip_contains_base) == ([rewritten.sha], False)


def test_unknown_and_unrelated_commits_give_nothing(story, api):
    assert commits.compare(api, story.repo.write_commit([]).sha, "main") is None
    assert commits.compare(api, "f" * 40, "main") is None
    assert commits.with_files(api, "f" * 40) is None


@pytest.mark.parametrize(
    ("count", "limit", "listed", "cut"),
    [
        (0, 3000, 0, False),
        (300, 300, 300, False),
        (301, 300, 300, True),
        (20, 10, 10, True),
        (650, 3000, 650, False),
        (3001, 5000, 3000, True),
    ],
)
def test_a_commit_says_when_its_files_are_cut(story, api, count, limit, listed, cut):
    sha = story.repo.commit(files=[f"{n}.py" for n in range(count)]).sha
    found = commits.with_files(api, sha[:7], limit)
    assert (found.sha, len(set(found.files)), found.files_cut) == (sha, listed, cut)


def test_only_a_merged_pull_request_is_a_commits_own(story, api):
    squashed, merged, unmerged = (story.repo.pull_request() for _ in range(3))
    landed = [squashed.merge(), merged.merge(squash=False), merged.head]
    others = [unmerged.head, story.repo.commit()]

    numbers = [pulls.number_for_commit(api, commit.sha) for commit in landed + others]

    assert numbers == [1, 2, 2, None, None]
    story.hub.permit(pull_requests=None)
    assert pulls.number_for_commit(api, landed[0].sha) is None


@pytest.mark.parametrize("fork", [False, True])
def test_a_pull_request_leads_to_the_newest_runs_of_its_head(story, api, fork):
    lint = story.repo.workflow("lint.yml")
    pull = story.repo.pull_request("Fuse the reduce", fork=fork)
    story.nightly.run(pull_request=pull)
    pull.push()
    story.nightly.run("cancelled", pull_request=pull)
    newest = {flow.run(pull_request=pull).id for flow in (story.nightly, lint)}

    found = pulls.pull_request(api, pull.number)

    assert (found.state, found.base_branch, found.from_fork) == ("open", "main", fork)
    assert {run.id for run in pulls.latest_runs(api, found.head_sha)} == newest
    pull.merge()
    assert pulls.pull_request(api, pull.number).state == "merged"


def test_an_issue_is_no_pull_request(story, api):
    with pytest.raises(BadInput, match="acme/gpu has no pull request 1"):
        pulls.pull_request(api, story.repo.open_issue().number)
