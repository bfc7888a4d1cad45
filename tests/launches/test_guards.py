"""What keeps a dispatch or a re-run from being sent, and in which words, as plain calls."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import bot
from bot.core.errors import BotError, Refused
from bot.github.errors import Rejected
from bot.launches.conflicts import Conflict
from bot.launches.launch import Launch
from bot.launches.refusals import explain_refusal, refuse_rerun
from bot.launches.reruns import jobs_to_rerun
from tests.builders import DAY, REPO, failed, job, night, red, run, running


def refusal_of(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except Refused as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("live", "confirm", "yes", "force", "words"),
    [
        (False, None, False, False, None),
        (True, None, True, False, "Wait for it, or add --force."),
        (True, None, False, True, None),
        (False, "publishes", False, True, "Add --yes to agree to that."),
        (True, "publishes", True, True, None),
    ],
)
def test_a_live_run_needs_force_and_a_consequence_needs_yes(live, confirm, yes, force, words):
    conflicts = (Conflict(run(), SimpleNamespace(certain=True, group="gpu")),) if live else ()
    launch = Launch(None, REPO, 3, "main", None, conflicts, confirm=confirm)
    said = refusal_of(launch.check, yes=yes, force=force)
    assert (said and said.splitlines()[1]) == words


@pytest.mark.parametrize(
    ("earlier", "days", "all_jobs", "words"),
    [
        (red(), 30, False, None),
        (red(), 31, False, "too old to re-run"),
        (run(1, running()), 0, False, "wait for it to end"),
        (red(conclusion="startup_failure"), 0, False, "mend the workflow file"),
        (red(attempt=51), 0, False, "allows 50 re-runs"),
        (run(), 0, False, "add --all"),
        (run(), 0, True, None),
    ],
)
def test_a_rerun_that_github_would_refuse_is_not_sent(earlier, days, all_jobs, words):
    said = refusal_of(refuse_rerun, earlier, night(1) + days * DAY, all_jobs)
    assert words in said if words else not said


@pytest.mark.parametrize(
    ("status", "said", "words"),
    [
        (422, "Cannot trigger a 'workflow_dispatch' on a disabled workflow", "gh workflow enable"),
        (403, "Unable to retry: it was created over a month ago", "too old to re-run"),
        (403, "This workflow is already running", "wait for it to end"),
        (403, "This workflow run cannot be retried", "mend the workflow file"),
        (403, "Repository was archived so is read-only", "is archived"),
        (422, "No ref found for: gone", "pass another with --ref"),
        (403, "Resource not accessible by integration", "in acme/gpu; the token or App needs"),
        (403, "Resource protected by organization SAML enforcement.", "run: Resource protected"),
        (403, "acme has an IP allow list enabled", "refused the run: acme has an IP allow list"),
        (422, "Something `new` & <odd>", "Something `new` & <odd>"),
    ],
)
def test_githubs_refusals_are_put_in_plain_words(status, said, words):
    assert words in explain_refusal(Rejected(said, status=status, said=said), "acme/gpu").words()


JOBS = (failed("gpu (1)"), failed("gpu (2)"), job("gpu (3)"), failed("docs"), job("a1"), job("a2"))


@pytest.mark.parametrize(
    ("glob", "chosen"),
    [("gpu (3)", ["gpu (3)"]), ("GPU*", ["gpu (1)", "gpu (2)"]), ("*", [])],
    ids=["one job, though it passed", "those that failed", "all that failed are one request"],
)
def test_which_jobs_a_glob_runs_again(glob, chosen):
    assert [one.name for one in jobs_to_rerun(run(1, *JOBS), glob, None)] == chosen


@pytest.mark.parametrize(
    ("glob", "words", "code"),
    [
        ("dosc", "did you mean 'docs'", 2),
        ("zzz", "it has: gpu (1); gpu (2)", 2),
        ("a*", "none of the 2", 1),
    ],
)
def test_a_glob_that_chooses_no_job_is_explained(glob, words, code):
    with pytest.raises(BotError, match=re.escape(words)) as raised:
        jobs_to_rerun(run(1, *JOBS), glob, None)
    assert raised.value.exit_code == code


@pytest.mark.parametrize(
    ("template", "makers", "verbatim"),
    [
        ("refusals.md", "Refusal|Mistake|Reason|StartsOthers", set()),
        ("holds.md", "Hold", {"unsettled", "unwritable"}),
    ],
)
def test_every_code_has_its_words(template, makers, verbatim):
    home = Path(bot.__file__).parent
    source = "".join(path.read_text(encoding="utf-8") for path in home.rglob("*.py"))
    text = (home.parent / "issue_templates" / template).read_text(encoding="utf-8")
    codes = set(re.findall(rf'\b(?:{makers})\(\s*"(\w+)"', source))
    assert codes
    assert codes - set(re.findall(r'code == "(\w+)"', text)) == verbatim
