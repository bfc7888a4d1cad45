"""What `bot check` says of `fix`."""

import pytest

from bot.config.fix import PinFile
from bot.core.yaml import parse_yaml
from bot.demo.standin import symlink
from bot.github.manifest import manifest
from bot.onboarding.pin_files import check_use, lines_of
from bot.workflow import parse_workflow
from bot.workflow.triggers import started_by_opening

JOBS = "\njobs: {test: {runs-on: gpu, steps: [{run: pip install .}]}}"
PIP_LINE = "add `PIP_CONSTRAINT: ${{ github.workspace }}/pins.txt` to its `env`"
USED = "n.yml uses pins.txt"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("run: ./ci.sh", PIP_LINE),
        ("run: pip install -c pins.txt .", USED),
        ("run: pip install -cpins.txt .", USED),
        ("run: uv pip install -c $GITHUB_WORKSPACE/pins.txt .", USED),
        ("env: {PIP_CONSTRAINT: '${{ github.workspace }}/pins.txt'}", USED),
        ("run: echo PIP_CONSTRAINT=./pins.txt >> $GITHUB_ENV", USED),
        ("run: pip install -c docs/pins.txt -r old-pins.txt", PIP_LINE),
        ("run: |\n  # pip install -c pins.txt\n  pip install .", PIP_LINE),
        ("on: {push: {paths: [pins.txt]}}\nkey: hashFiles('pins.txt')", PIP_LINE),
        ("env: {PIP_BUILD_CONSTRAINT: pins.txt}", PIP_LINE),
        ("env: {PIP_CONSTRAINT: pins.txt}\nrun: uv pip install .", "add `UV_CONSTRAINT: "),
        ("env: {UV_CONSTRAINT: pins.txt}\nrun: python -m pip install .", PIP_LINE),
        ("env: {UV_CONSTRAINT: pins.txt}\nrun: pip install uv && uv sync", "read no constraints"),
        ("env: {UV_CONSTRAINT: pins.txt}\nrun: pip install -U uv; uv pip install .", USED),
        (
            "container: nvcr.io/nvidia/pytorch:26.01-py3",
            "PIP_CONSTRAINT: /etc/pip/constraint.txt $",
        ),
    ],
)
def test_whether_a_workflow_uses_the_constraints(text, said):
    lines = list(lines_of(parse_yaml(text, "n.yml").data))
    result = check_use(PinFile(file="pins.txt"), "n.yml", lines, exists=True)
    assert said in result.text
    assert result.level == ("ok" if said == USED else "warning")


@pytest.mark.parametrize(
    ("on", "events"),
    [
        ("[push, pull_request]", ["pull_request"]),
        ("{pull_request_target: {branches: ['ma*']}}", ["pull_request_target"]),
        ("{pull_request: {branches-ignore: [main]}}", []),
        ("{pull_request: {types: [ready_for_review, labeled]}}", []),
        ("{pull_request: {types: review_requested}}", ["pull_request"]),
    ],
)
def test_which_triggers_a_draft_sets_off(on, events):
    file = parse_workflow(f"on: {on}{JOBS}", "a.yml")
    both = ("pull_request", "pull_request_target")
    assert [event for event in both if started_by_opening(file, event, "main")] == events


def test_check_says_what_is_left_to_set_up(story, app):
    story.repo.workflow("pr.yml", f"on: pull_request{JOBS}")
    story.repo.workflow("push.yml", f"on: push{JOBS}")
    story.repo.commit(files={"link.txt": symlink("pins.txt")})
    refs = {"packages": "apex", "file": "refs.env", "line": "APEX={{ version }}"}
    story.watch(
        fix={"pins": [refs, {"file": "pins.txt"}, {"file": "link.txt"}], "inputs": {"a": 1}}
    )

    said = " ".join(story.cli("check").out.split())

    for words in (
        "Contents: write",
        "lacks Pull requests: write",
        "fix.inputs.a: ",
        "commit an empty refs.env, and read it before",
        f"commit an empty pins.txt, and {PIP_LINE}",
        "link.txt is a symbolic link",
        "also starts push.yml",
        "a draft pull request into main starts pr.yml",
    ):
        assert words in said
    assert story.hub.writes == []


def test_a_callers_env_does_not_reach_the_workflow_that_it_calls(story):
    caller = "on: [workflow_dispatch]\nenv: {PIP_CONSTRAINT: pins.txt}\njobs:\n  a:\n    uses: "
    story.nightly.edit(caller + "./.github/workflows/tests.yml")
    tests = story.repo.workflow("tests.yml", f"on: workflow_call{JOBS}")
    story.repo.commit(files={"pins.txt": ""})
    story.watch(fix={"pins": {"file": "pins.txt"}})
    assert "tests.yml does not use pins.txt" in story.cli("check").out

    tests.edit(f"on: workflow_call\nenv: {{PIP_CONSTRAINT: pins.txt}}{JOBS}")

    assert "tests.yml uses pins.txt" in story.cli("check").out


def test_the_app_asks_for_what_fix_needs_only_if_told_to():
    def asked(**more):
        permissions = manifest("bot", "", None, public=False, **more)["default_permissions"]
        return permissions["contents"], permissions["pull_requests"]

    assert (asked(), asked(fix=True)) == (("read", "read"), ("write", "write"))
