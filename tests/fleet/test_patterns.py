"""How patterns are read, and which watches they make of what was found."""

from dataclasses import replace
from pathlib import Path

import pytest

from bot.config import load_config
from bot.core.errors import BadFile
from bot.core.repos import Repository
from bot.fleet.discovery.matches import find_matches
from bot.fleet.discovery.records import FoundRepo, FoundWorkflow
from tests.builders import START

NIGHTLY = FoundWorkflow("nightly.yml", "Nightly", ("push", "schedule"), started_by_push=True)
DOCS = FoundWorkflow("docs.yaml", "Docs", ("schedule",))
BUILD = FoundWorkflow("build.yml", "Build", ("push",))
CALLED = FoundWorkflow("build-step.yml", "Step", ("workflow_call",))


def repo(number, name, workflows):
    return FoundRepo(Repository(number, name, "", "main", False, True, True), name, (), workflows)


FOUND = [
    repo(1, "acme/GPU", {"main": (NIGHTLY, DOCS, BUILD, CALLED), "release/1": (NIGHTLY,)}),
    repo(2, "acme/old-gpu", {"main": (NIGHTLY,)}),
]


def read(*entries, head=""):
    Path("bot.yml").write_text(f"{head}watches:\n" + "".join(f"- {{{one}}}\n" for one in entries))
    return load_config(Path("bot.yml"))


def matched(*entries, found=FOUND, head=""):
    config = read(*entries, head=head)
    matches = find_matches(config.patterns, config.explicit, found)
    return {match.watch.name.removeprefix("acme-"): match.watch for match in matches}


@pytest.mark.parametrize(
    ("entry", "names"),
    [
        ("repo: acme/*, workflow: '*'", "gpu-docs gpu-nightly old-gpu-nightly"),
        ("repo: 'https://github.com/ACME/g*/', workflow: '*'", "gpu-docs gpu-nightly"),
        ("repo: acme/*, workflow: Build", "gpu-build"),
        ("repo: acme/gpu, workflow: '.github/workflows/build*.yaml'", "gpu-build"),
        ("repo: acme/*, workflow: '*', exclude: [acme/old-*, acme/gpu/docs.yml]", "gpu-nightly"),
        (
            "repo: acme/*, workflow: '*', exclude: 'ACME/old-gpu/, */.github/workflows/docs.yaml'",
            "gpu-nightly",
        ),
        ("repo: acme/gpu, workflow: '*', branch: release/*", "gpu-nightly-release-1"),
        ("name: n, repo: acme/gpu, workflow: nightly, branch: 'main, rel*'", "n n-release-1"),
    ],
)
def test_what_a_pattern_matches(entry, names):
    assert list(matched(entry)) == names.split()


@pytest.mark.parametrize("workflow", ["'Nightly [GPU]'", "'Green?'", "'All * tests'"])
def test_a_display_name_is_no_glob(workflow):
    config = read(f"repo: acme/gpu, workflow: {workflow}", head="defaults: {exclude: acme/gpu}\n")
    assert (len(config.watches), config.patterns) == (1, ())


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("repo: '*/gpu', workflow: '*'", "repo: '\\*/gpu' should name one owner"),
        ("repo: acme/*, workflow: '*', name: all", "remove `name`"),
        ("repo: acme/*, workflow: '*', exclude: docs.yml", "exclude: 'docs.yml' can match nothing"),
        ("repo: acme/*, workflow: '*', excludes: a/b", "did you mean 'exclude'"),
    ],
)
def test_a_wrong_pattern_is_refused_with_its_line(entry, words):
    with pytest.raises(BadFile, match=f"bot.yml:2: .*{words}"):
        read(entry)


def test_an_explicit_watch_wins_and_so_does_an_earlier_pattern():
    watches = matched(
        "repo: acme/old-*, workflow: '*', open_after: 2",
        "repo: acme/*, workflow: '*'",
        "name: mine, repo: acme/gpu, workflow: nightly.yaml, branch: main",
        head="defaults: {open_after: 3}\n",
    )
    assert {name: watch.open_after for name, watch in watches.items()} == {
        "gpu-docs": 3,
        "old-gpu-nightly": 2,
    }


def test_an_explicit_watch_wins_only_on_its_own_branch():
    pattern = "repo: acme/gpu, workflow: nightly.yml, branch: ['*']"
    mine = "name: mine, repo: acme/gpu, workflow: nightly.yml"
    assert list(matched(pattern, mine)) == ["gpu-nightly-release-1"]
    assert list(matched(pattern, f"{mine}, branch: release/1")) == ["gpu-nightly"]


def test_of_two_matches_with_one_name_the_older_repository_keeps_it():
    newer = repo(9, "acme/old", {"main": (FoundWorkflow("gpu-nightly.yml", "", ("schedule",)),)})
    watches = matched("repo: acme/old*, workflow: '*'", found=[newer, *FOUND])
    assert [watch.repo for watch in watches.values()] == ["acme/old-gpu", "acme/old"]
    assert next(iter(watches)) == "old-gpu-nightly"


def test_off_the_default_branch_a_scheduled_workflow_is_followed_by_its_pushes():
    watches = matched("repo: acme/gpu, workflow: nightly.yml, branch: ['*']").values()
    assert [watch.events for watch in watches] == [(), ("schedule", "push")]


@pytest.mark.parametrize(
    ("repo_glob", "differs", "ended"),
    [
        ("acme/*", {}, [False]),
        ("acme/*", {"archived": True}, [True]),
        ("acme/*", {"fork": True}, []),
        ("acme/*", {"disabled": True}, []),
        ("acme/old-gpu", {"fork": True}, [False]),
    ],
)
def test_a_glob_leaves_forks_out_and_an_archived_repository_ends(repo_glob, differs, ended):
    found = replace(FOUND[1], repository=replace(FOUND[1].repository, **differs))
    patterns = read(f"repo: {repo_glob}, workflow: '*'").patterns
    assert [match.ended for match in find_matches(patterns, (), [found])] == ended


def test_a_deleted_branch_ends_its_match():
    patterns = read("repo: acme/gpu, workflow: nightly.yml, branch: ['*']").patterns
    found = replace(FOUND[0], deleted={"release/1": START})
    assert [match.ended for match in find_matches(patterns, (), [found])] == [False, True]


def test_a_renamed_repositorys_watches_keep_their_names():
    renamed = replace(FOUND[1], first_name="acme/first")
    [(name, watch)] = matched("repo: acme/*, workflow: '*'", found=[renamed]).items()
    assert (name, watch.repo) == ("first-nightly", "acme/old-gpu")
