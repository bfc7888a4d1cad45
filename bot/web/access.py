"""Who may see what. Every route reads the store through a `Reader`, and in no other way."""

import base64
import hashlib
import hmac
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.model.diagnosis import Diagnosis
from bot.model.evidence import Evidence
from bot.model.runs import Run
from bot.model.status import Overview, Status
from bot.model.watch import Watch
from bot.store.watches import Activity
from bot.text.redact import clean
from bot.web.site import Site

# An error can name a host, a path, an account, or a repository not yet known to be private.
WITHHELD_ERROR = "the last check met an error; `bot status` shows it"


def knows_password(site: Site, authorization: str) -> bool:
    """HTTP Basic with any user name. False if no password is set."""
    password = site.settings.bot_dashboard_password
    scheme, _, encoded = authorization.partition(" ")
    if not password or scheme.lower() != "basic":
        return False
    try:
        given = base64.b64decode(encoded.strip(), validate=True).partition(b":")[2]
    except ValueError:
        return False
    wanted = password.get_secret_value().encode(errors="surrogateescape")
    # Digests have one length, so the time taken does not tell the password's.
    return hmac.compare_digest(hashlib.sha256(given).digest(), hashlib.sha256(wanted).digest())


@dataclass(frozen=True)
class Reader:
    site: Site
    trusted: bool  # gave the password

    def statuses(self) -> list[Status]:
        return self._visible(list(self.site.watches))

    def status(self, name: str) -> Status | None:
        """None alike for a watch that is hidden and for one that does not exist."""
        named = [w for w in self.site.watches if w.name.casefold() == name.casefold()]
        return next(iter(self._visible(named)), None)

    def overviews(self, statuses: Sequence[Status]) -> list[Overview]:
        """The overview of each of these watches, in the same order."""
        by_name = {watch.name: watch for watch in self.site.watches}
        return self.site.store.watches.overviews([by_name[one.name] for one in statuses])

    def evidence(self, status: Status) -> Evidence:
        found = self.site.store.evidence.get(status.name, with_failures=False)
        quoting = any(w.issue.logs for w in self.site.watches if w.name == status.name)
        return found if self.trusted or quoting else _without_logs(found)

    def runs(self, status: Status, overview: Overview) -> dict[int, Run]:
        """The runs that the overview lists, with their jobs where those have been read."""
        store = self.site.store
        rows = store.runs.by_id(status.name, [run.id for run in overview.runs])
        bare = store.jobs.with_attempts([row.run for row in rows.values()])
        filled = store.jobs.with_jobs([run for run in bare if rows[run.id].opened])
        return {run.id: run for run in (*bare, *filled)}

    def activity(self, status: Status) -> list[Activity]:
        return [
            replace(entry, text="a check met an error")
            if entry.kind == "error" and not self.trusted
            else entry
            for entry in self.site.store.watches.activity(status.name)
        ]

    def _visible(self, watches: Sequence[Watch]) -> list[Status]:
        statuses = self.site.store.watches.statuses(watches)
        return [
            replace(shown, reason=clean(shown.reason))
            for status in statuses
            if (shown := status if self.trusted else _for_anyone(status))
        ]


def _for_anyone(status: Status) -> Status | None:
    if status.private:
        return None
    if status.error:
        reason = WITHHELD_ERROR if status.reason == status.error else status.reason
        status = replace(status, reason=reason, error=WITHHELD_ERROR, actions=())
    return status


def _without_logs(evidence: Evidence) -> Evidence:
    """What the issue shows under `issue.logs: false`: the kind of each cause, and no quotation."""
    return Evidence(
        findings=tuple(
            replace(finding, diagnosis=Diagnosis(kind=finding.diagnosis.kind))
            for finding in evidence.findings
        ),
        pattern=replace(evidence.pattern, flipping_tests=()),
        comparison=evidence.comparison,
    )
