"""Makes a retry that is due ready to send, or finds what stands in its way."""

from bot.core.errors import BadInput, Refused
from bot.database.journal import Journal
from bot.github.api import Api
from bot.github.errors import Rejected, Unanswered
from bot.issues.assessment import Assessment
from bot.launches.launch import Launch, just_started
from bot.launches.prepare import Preparer
from bot.launches.records import PlannedLaunch
from bot.launches.retry_rules import Withheld


def prepare_retry(
    retry: PlannedLaunch, assessment: Assessment, api: Api, preparer: Preparer, journal: Journal
) -> Launch | Withheld:
    """The launch, or the guard that holds it back. This only reads."""
    snapshot, verdict = assessment.snapshot, assessment.verdict
    try:
        if retry.kind == "rerun" and verdict.run:
            launch = preparer.rerun(api, verdict.run.id, snapshot.watch, all_jobs=False)
        else:
            launch = preparer.watch_dispatch(snapshot.watch, lambda: verdict)
        launch.check(yes=False, force=False)
    except (BadInput, Refused, Rejected) as error:
        return Withheld("guard", str(error).partition("\n")[0].removesuffix("."))
    except Unanswered:  # which must not cost the issue
        return Withheld("unchecked")
    return Withheld("live") if just_started(journal, launch, preparer.clock.now()) else launch
