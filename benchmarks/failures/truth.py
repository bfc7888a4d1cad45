"""What happened, as far as an observer can know it: each leg's results, and the open spells."""

from collections import defaultdict
from dataclasses import dataclass

from benchmarks.failures.history import BUILD, OPS, UNIT, Night, Trouble, family, is_test
from benchmarks.failures.jobs import Work
from benchmarks.failures.tracks import ALWAYS_A_BREAKAGE, WINDOW, Result, Track


@dataclass(eq=False)
class Spell:
    """A stretch of nights on which a subject fails with one error, in any of its legs."""

    subject: str
    error: str
    kind: str
    start: int
    legs: dict[str, Track]  # Those in which it fails, or failed tonight before a second try.
    spread_on: int = 0  # The last night on which a further leg joined.
    due: bool = False  # It is a real breakage, and an observer must know that by now.

    def __str__(self) -> str:
        return f"{self.subject} in {', '.join(self.legs)} since {self.start} ({self.error})"


class Truth:
    def __init__(self) -> None:
        self.night = Night(0)
        self.work: list[Work] = []
        self.tracks: dict[str, dict[str, Track]] = defaultdict(lambda: defaultdict(Track))
        self.spells: list[Spell] = []
        self._lasting: list[Spell] = []  # Those that last night left open.
        self.job_errors: dict[str, str] = {}  # The subject of each error that names no test.
        self.early_stops: set[int] = set()
        self._seen_to_retry: dict[str, int] = {}  # When a leg's red log last showed a retry.

    def observe(self, night: Night, work: list[Work]) -> None:
        self.night, self.work = night, work
        if night.stops_early:
            self.early_stops.add(night.number)
        for job in work:
            self._record(job)
        self._follow_spells()

    @property
    def failing(self) -> list[Spell]:
        """The spells that have not been seen to end."""
        return [s for s in self.spells if any(t.error == s.error for t in s.legs.values())]

    @property
    def is_waiting(self) -> bool:
        """Whether a leg waits for a runner. None does after a failed build."""
        return bool(self.night.dead_leg) and (BUILD, BUILD) not in self.night.troubles

    @property
    def what_is_red(self) -> str | None:
        """Why the nightly has not recovered, if it has not."""
        if self.failing:
            return f"{self.failing[0]} has not passed"
        return f"{self.night.dead_leg} has no runner" if self.is_waiting else None

    def is_renamed_tonight(self, subject: str) -> bool:
        return any(t.renamed_on == self.night.number for t in self.tracks[subject].values())

    def shows_late(self, spell: Spell) -> bool:
        """Whether only a late report or a second attempt shows it tonight."""
        late = {job.leg for job in self.work if job.cause}
        if self.night.late_reports:
            late.add(UNIT)
        return is_test(spell.subject) and spell.legs.keys() <= late

    def may_be_flaky(self, subject: str, error: str) -> bool:
        tracks = self.tracks[subject].values()
        return any(track.may_be_flaky(error, self.night.number) for track in tracks)

    def must_be_flaky(self, spell: Spell) -> bool:
        return all(t.must_be_flaky(spell.error, self.night.number) for t in spell.legs.values())

    def may_be_broken(self, spell: Spell) -> bool:
        return any(track.may_be_broken(self.night.number) for track in spell.legs.values())

    def _record(self, job: Work) -> None:
        number = self.night.number
        if job.failed and any(case.test.retries and case.trouble for case in job.cases):
            self._seen_to_retry[job.leg] = number
        if job.cause:
            self.job_errors[job.cause.error] = family(job.leg)
        if job.leg != OPS:
            # While its tests fail, a job's step is red although its machine works.
            self._add(family(job.leg), job.leg, job.cause, plain=bool(job.cause) or not job.failed)
        if job.cause and not job.cause.undone_by:
            return  # A machine's fault says nothing about the tests.
        is_read = job.failed or self._seen_to_retry.get(job.leg, -WINDOW) > number - WINDOW
        for case in job.cases:
            overlooked = case.trouble and (job.cause or not is_read) and case.trouble.undone_by
            self._add(case.test.function, job.leg, case.trouble, plain=not overlooked)

    def _add(self, subject: str, leg: str, trouble: Trouble | None, *, plain: bool) -> None:
        night, track = self.night, self.tracks[subject][leg]
        result = Result(night.number, trouble, plain)
        has_twin = result.error and result.error == track.error
        if family(leg) in (night.renamed, night.moved):
            self._seen_to_retry.pop(leg, None)
            if not has_twin:
                track.renamed_on = night.number
        track.results.append(result)

    def _follow_spells(self) -> None:
        number = self.night.number
        earlier = {(spell.subject, spell.error): spell for spell in self._lasting}
        found: dict[tuple[str, str], dict[str, Track]] = defaultdict(dict)
        for subject, tracks in self.tracks.items():
            for leg, track in tracks.items():
                last = track.results[-1]
                if last.trouble and (last.error or last.night == number):
                    found[subject, last.trouble.error][leg] = track
        self.spells = []
        for (subject, error), legs in found.items():
            kind = next(iter(legs.values())).results[-1].trouble.kind
            spell = earlier.get((subject, error)) or Spell(subject, error, kind, number, legs)
            if legs.keys() - spell.legs.keys():
                spell.spread_on = number
            spell.legs = legs
            spell.due = spell.due or self._is_due(spell)
            self.spells.append(spell)
        self._lasting = self.failing

    def _is_due(self, spell: Spell) -> bool:
        number = self.night.number
        for track in spell.legs.values():
            streak = track.streak
            if len(streak) >= ALWAYS_A_BREAKAGE:
                return True
            if not (streak and streak[-1].trouble.real):
                continue
            if not self.may_be_flaky(spell.subject, spell.error):
                return True
            if track.may_be_flaky(spell.error, number):
                return track.must_be_broken(number, self._flaky_count())
        return False

    def _flaky_count(self) -> int:
        """How many subjects have flaked lately, which is the most that can be known as flaky."""
        return sum(
            any(
                result.trouble and not result.trouble.real
                for track in tracks.values()
                for result in track.recent(self.night.number)
            )
            for tracks in self.tracks.values()
        )
