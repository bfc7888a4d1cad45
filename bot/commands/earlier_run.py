"""What it takes to dispatch a run like an earlier one: its workflow, ref and inputs."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.commands.dispatch import preset_and_inputs
from bot.commands.parse import parse_command
from bot.config.watch import Watch
from bot.core.repos import Repository
from bot.core.runs import Run
from bot.core.writes import SETTLING_TIME, Write
from bot.database.cache import Cache
from bot.database.connection import Database
from bot.database.journal import Journal
from bot.github import runs
from bot.github.client import GitHub
from bot.issues import listing
from bot.launches.sent_inputs import SentInputs, sent_inputs
from bot.launches.spending import spending_scope
from bot.render.reasons import Mistake


@dataclass(frozen=True)
class EarlierRun:
    run: Run
    inputs: SentInputs | None  # None if the bot did not send it, or no longer knows with what
    private: frozenset[str]  # as in Launch


def earlier_run(
    github: GitHub,
    database: Database,
    repository: Repository,
    run_id: int,
    watches: Iterable[Watch],
) -> EarlierRun:
    """Raises BadInput if there is no such run, or its branch is not in the repository."""
    run = runs.named_run(github.repo(repository.name), run_id)
    if run.from_fork:
        raise Mistake("run_of_a_fork", run=run.number)
    lately = Journal(database).since(spending_scope(repository), run.created_at - SETTLING_TIME)
    write = next((w for w in lately if w.kind == "dispatch" and w.made == run.id), None)
    sent = sent_inputs(Cache(database), write.key) if write else None
    private = frozenset(name.casefold() for name in sent.withheld) if sent else frozenset()
    if write and sent and sent.withheld:
        typed = _typed_in_its_comment(github, write, watches)
        again = {name: typed[name.casefold()] for name in sent.withheld if name.casefold() in typed}
        sent = SentInputs(sent.values | again, tuple(n for n in sent.withheld if n not in again))
    return EarlierRun(run, sent, private)


def _typed_in_its_comment(github: GitHub, write: Write, watches: Iterable[Watch]) -> dict[str, str]:
    """The inputs of a `/bot dispatch`, which are read from there since they are not stored."""
    watch = next((one for one in watches if one.name.casefold() == write.watch), None)
    if not watch or not write.comment_id:
        return {}
    comment = listing.comment(github.repo(watch.issue_repo), write.comment_id)
    if not comment or comment.edited or not comment.command:
        return {}
    _, inputs = preset_and_inputs(parse_command(comment.command))
    return {name.casefold(): value for name, value in inputs.items()}
