"""A leg's trail: what each attempt showed of it, through renamed jobs and moved files."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from bot.core.runs import RunRef
from bot.failures.occurrences import Occurrence
from bot.failures.records import FAILING, PASSING, Leg, Mark
from bot.failures.results import AttemptResults
from bot.logs.tests.names import has_a_temporary_path, steady_form


class Observation(NamedTuple):
    """What one attempt showed of one leg."""

    at: RunRef
    mark: Mark
    job: str
    found: Occurrence | None = None  # if the attempt names the failure


@dataclass(eq=False)
class Trail:
    """One leg, as far as it has been followed. `job` and `key` are where it was last seen."""

    failure: str  # the key of the failure that it belongs to
    job: str
    key: str
    last: Occurrence
    seen: list[Observation] = field(default_factory=list)  # oldest first
    failed_in: AttemptResults | None = None  # the attempt of `last`, if that is in hand
    is_open: bool = True  # it has not passed since `last`
    name_repeats: bool = (
        False  # it has had this very key on two days, so that is no new one each time
    )
    name_varied: bool = False  # it has had keys that differ only in what may vary
    stored: Leg | None = None  # the same leg after the last look
    remembered: int = 0  # how many of the observations come from that, and not from runs in hand

    @property
    def is_test(self) -> bool:
        return not self.key.startswith("cause:")

    @property
    def varies(self) -> bool:
        """Whether its test may have another name in each run."""
        return self.is_test and not self.name_repeats and steady_form(self.key) != self.key

    def add(self, attempt: AttemptResults, job: str, key: str, found: Occurrence) -> None:
        """Notes that it failed in that attempt, under that job and key."""
        if key != self.key:
            self.name_repeats = False
            self.name_varied |= steady_form(key) == steady_form(self.key)
        elif not self.name_repeats and self.failed_in and not self.name_varied:
            on_another_day = self.failed_in.at.at.date() != attempt.at.at.date()
            self.name_repeats = on_another_day and not has_a_temporary_path(key)
        self.job, self.key, self.failed_in = job, key, attempt
        self.is_open = found.mark is Mark.FAILED
        # A test that passed on a second try has no failed step to go by.
        if self.is_open or self.last.mark is not Mark.FAILED:
            self.last = found
        self.seen.append(Observation(attempt.at, found.mark, job, found))

    def note(self, at: RunRef, mark: Mark) -> None:
        """Notes an attempt that does not name it."""
        self.is_open = mark in FAILING or (self.is_open and mark not in PASSING)
        self.seen.append(Observation(at, mark, self.job))

    def lead_with_the_newest_errors(self) -> None:
        """Where a test's ranks or subtests fail in different ways, lets the newest stand for it.

        Errors that began together count as one, since a launcher may kill a rank before it prints.
        """
        together: dict[str, tuple[int, set[str]]] = {}  # by error: when it began, and with which
        leads, were_all_read = [], True  # earlier rules kept only one error of each test
        for position, (at, mark, _, found) in enumerate(self.seen):
            if found and (ranks := [one for one in found.of_each_rank if one.error]):
                group: tuple[int, set[str]] = (position, set())
                is_old = position >= self.remembered > 0 and self._began_nothing(at)
                goes_on = not were_all_read and any(one.error in together for one in ranks)
                if is_old or goes_on:
                    group = max(together.values(), default=group)
                for one in ranks:
                    together.setdefault(one.error, group)[1].add(one.error)
                lead = max(ranks, key=lambda one: together[one.error][0])
                were_all_read = not (found.job and found.job.unread)
                others = tuple(one for one in ranks if one is not lead)
                leads.append((position, replace(lead, others=others), together[lead.error][1]))
            if mark in PASSING:
                together = {}
        # Of errors that began together, one that also comes at other times stands for them.
        times = Counter(chain(*{id(errors): errors for _, _, errors in leads}.values()))
        for position, lead, errors in leads:
            commonest = min(errors, key=lambda error: (-times[error], error))
            seen, lead = self.seen[position], replace(lead, error=commonest)
            self.seen[position] = seen._replace(found=lead)
            self.last = lead if seen.found is self.last else self.last

    def _began_nothing(self, at: RunRef) -> bool:
        """Whether the last account, which saw further back, knew the errors of that attempt."""
        leg = self.stored
        if not leg or at.place > leg.latest.place:
            return False
        return at.id not in (leg.first.id, *(one.first.id for one in leg.spells))

    def mark_in(self, attempt: AttemptResults) -> Mark:
        """What an attempt shows at the place where it was last seen."""
        last = self.last
        mark = attempt.mark(
            self.job, self.key, last.symptom, allowed=last.allowed, varies=self.varies
        )
        # A test that seemed to be skipped has not passed just because some others have.
        if (
            mark is Mark.PASSED
            and self.is_open
            and self.failed_in
            and self.seen[-1].mark is Mark.ABSENT
        ):
            job = attempt.job(self.job)
            return Mark.ABSENT if job and job.may_have_skipped(last.symptom) else mark
        return mark
