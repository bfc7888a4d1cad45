"""Finds out what the bot really did, from its database and from the stand-in's record."""

from collections.abc import Iterator
from dataclasses import dataclass

from bot.demo.stage import Stage
from bot.demo.standin import Request
from bot.failures.evidence import Evidence
from bot.fleet.causes.records import Common
from bot.health.records import State
from bot.health.status import Overview, Status


@dataclass(frozen=True)
class BotAction:
    """One conclusion or write of the bot's, as the demo tells it."""

    watch: str
    verb: str  # a state, or what was done
    text: str
    quote: str = ""  # Markdown that the bot posted


class BotObserver:
    """Follows the bot through the demo."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._writes_seen = 0
        self._told: set[BotAction] = set()
        self._before = {status.name: status for status in self.statuses()}

    def statuses(self) -> list[Status]:
        bot = self._stage.bot
        return bot.store.watches.statuses(bot.config.watches)

    def overviews(self) -> list[Overview]:
        bot = self._stage.bot
        return bot.store.watches.overviews(bot.config.watches)

    def news(self) -> list[BotAction]:
        """All that the bot has done since the last call."""
        writes = self._stage.hub.writes[self._writes_seen :]
        self._writes_seen += len(writes)
        statuses = self.statuses()
        actions = [action for status in statuses for action in self._concluded(status)]
        for write in writes:
            if write.path.split("/")[4] in ("git", "merges"):
                continue  # the steps of making a commit, which its run and its draft stand for
            actions.append(self._written(self._writer(write, statuses), write))
        self._before = {status.name: status for status in statuses}
        # One pass may edit an issue several times, around each run that it starts.
        busy = {
            action.watch
            for action in actions
            if action.verb in ("dispatched", "testing", "drafted")
        }
        told = (one for one in actions if one.verb != "edited" or one.watch not in busy)
        return list(dict.fromkeys(told))

    def _writer(self, write: Request, statuses: list[Status]) -> Status:
        """The watch behind a write: the one whose issue it is, or else one that has just acted."""
        issue, title = "/".join(write.path.split("/")[2:6]), (write.json or {}).get("title", "")

        def likelihood(status: Status) -> tuple[bool, bool]:
            acted = any(action.kind != "edit" for action in status.actions)
            is_its = (status.issue_url or "").endswith(issue) or f"({status.name})" in title
            return is_its, acted

        here = [one for one in statuses if write.path.startswith(f"/repos/{one.repo}/")]
        return max(here, key=likelihood)

    def _concluded(self, status: Status) -> Iterator[BotAction]:
        if status.error:
            yield BotAction(status.name, "error", status.error)
        if self._before[status.name].state is not status.state:
            yield BotAction(status.name, status.state.value, status.reason)
            if status.state is State.FAILING:
                yield from _diagnosed(status, self._stage.bot.store.evidence.get(status.name))
        yield from self._in_common(status.name)

    def _in_common(self, name: str) -> Iterator[BotAction]:
        """What the issue has newly come to say about other watches and about runners."""
        issue = self._stage.bot.store.watches.get(name).notes.issue
        common = (issue and issue.marker and issue.marker.common) or Common()
        actions = [BotAction(name, "runner", f"{one} is suspect") for one in common.suspect_runners]
        for cause in common.causes:
            others = ", ".join(other.watch for other in cause.others)
            moved = "".join(f"; {package} moved in both" for package in cause.packages)
            actions.append(BotAction(name, "shared", f"the same error as {others}{moved}"))
        yield from (action for action in actions if action not in self._told)
        self._told.update(actions)

    def _written(self, status: Status, write: Request) -> BotAction:
        repo, sent = self._stage.hub.repo(status.repo), write.json or {}
        name = status.name
        match write.path.split("/")[4:]:
            case ["issues"]:
                number = next(i.number for i in reversed(repo.issues) if i.title == sent["title"])
                return BotAction(name, "opened", f'issue #{number}, "{sent["title"]}"')
            case ["issues", issue, "comments"]:
                return BotAction(name, "commented", f"on #{issue}", sent["body"])
            case ["issues", issue] if any(action.kind == "adopt" for action in status.actions):
                return BotAction(
                    name, "adopted", f'issue #{issue}, "{repo.numbered[int(issue)].title}"'
                )
            case ["issues", issue]:
                kinds = {action.kind for action in status.actions}
                verb = "closed" if "close" in kinds else "reopened" if "reopen" in kinds else ""
                return BotAction(name, verb or "edited", f"issue #{issue}")
            case ["actions", "runs", run, "rerun" | "rerun-failed-jobs"]:
                return BotAction(
                    name, "re-ran", f"what failed in run {repo.runs_by_id[int(run)].number}"
                )
            case ["actions", "workflows", key, "dispatches"] if flow := repo.find_workflow(key):
                inputs = " ".join(f"{k}={v}" for k, v in sent.get("inputs", {}).items())
                why = "".join(f" — {a.reason}" for a in status.actions if a.kind == "dispatch")
                if any(
                    (one.ref, one.inputs) == (sent["ref"], sent.get("inputs", {}))
                    for one in flow.dispatches[-2:-1]
                ):
                    why = why or " — once more, to rule out chance"
                if sent["ref"].startswith("bot/"):
                    change = repo.head(sent["ref"]).message.partition("\n")[0]
                    return BotAction(name, "testing", f"on its own branch: {change}{why}")
                return BotAction(name, "dispatched", f"{flow.file} with {inputs}{why}")
            case ["pulls"]:
                return BotAction(
                    name, "drafted", f"pull request #{max(repo.pulls)}: {sent['title']}"
                )
            case ["pulls", pull, "requested_reviewers"]:
                return BotAction(name, "asked", f"the commit's author to review #{pull}")
            case ["pulls", pull]:
                return BotAction(name, "withdrew", f"its draft #{pull}, which is no longer needed")
        return BotAction(name, "sent", f"{write.method} {write.path}")


def _diagnosed(status: Status, evidence: Evidence) -> Iterator[BotAction]:
    for finding in evidence.findings:
        if cause := finding.diagnosis.cause:
            yield BotAction(status.name, "cause", " ".join(cause.text.split()))
    for change in (
        evidence.leading_range.packages if evidence.findings and evidence.leading_range else ()
    ):
        yield BotAction(status.name, "drift", f"{change.name} {change.before} → {change.after}")
