"""Compares what the bot said each night with the truth, and adds up the faults."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from benchmarks.failures.history import message
from benchmarks.failures.listing import (
    Claim,
    claims_of,
    has_a_former_name,
    is_falsely_fixed,
    right_counts,
    right_dates,
)
from benchmarks.failures.news import Reader
from benchmarks.failures.said import Said
from benchmarks.failures.truth import Spell, Truth

COLUMNS = (
    *("breakages", "missed", "misdated"),
    *("comments", "false comments", "falsely fixed"),
    *("counts", "wrong counts", "flaky ones", "not listed as flaky"),
)
NIGHTS_TO_READ_THE_PAST = 2


@dataclass(frozen=True)
class Fault:
    night: int
    column: str
    kind: str
    detail: str

    def __str__(self) -> str:
        return f"night {self.night}, {self.column} [{self.kind}]: {self.detail}"


class Score:
    def __init__(self, truth: Truth) -> None:
        self.tally = Counter[str]()
        self.faults: list[Fault] = []
        self._truth, self._reader = truth, Reader(truth)
        self._counted: set[tuple[str, Hashable]] = set()
        self._began_reading: int | None = None

    def judge(self, said: Said) -> None:
        """Judges the night that the truth has just observed."""
        truth, is_first = self._truth, self._began_reading is None
        if is_first or truth.night.database_lost:
            self._began_reading = truth.night.number
        self._judge_posts(said, is_first=is_first)
        if is_first and said.is_open:  # The first issue stands for all that was failing before.
            old = (spell for spell in truth.spells if spell.start < truth.night.number)
            self._reader.told.update(dict.fromkeys(old, truth.night.number))
        claims = claims_of(said.entries, truth)
        present = [claim for claim in claims if not has_a_former_name(claim, truth)]
        for spell in truth.spells:
            if spell.due:
                self._judge_breakage(spell, present)
        for claim in present:
            self._judge_claim(claim)
        if not self._is_reading:
            self._judge_flaky_ones(claims)

    @property
    def _is_reading(self) -> bool:
        return self._truth.night.number < self._began_reading + NIGHTS_TO_READ_THE_PAST

    def _judge_posts(self, said: Said, *, is_first: bool) -> None:
        truth = self._truth
        self._reader.begin_night()
        for post in said.posts:
            self.tally["comments"] += 1
            objection = self._reader.objection(post)
            if objection and not (is_first and post.opens_issue and truth.what_is_red):
                about = [spell for spell in truth.spells if message(spell.error) in post.text]
                self._fault("false comments", object(), _kinds(about), f"{objection}: {post}")
        if said.closed and truth.what_is_red:
            detail = f"the issue was closed, but {truth.what_is_red}"
            self._fault("falsely fixed", object(), _kinds(truth.failing), detail)

    def _judge_breakage(self, spell: Spell, claims: list[Claim]) -> None:
        self._once("breakages", spell)
        listed = [c for c in claims if c.is_about(spell) and c.status in ("new", "known")]
        if spell not in self._reader.told:
            self._fault("missed", spell, spell.kind, f"nobody was told of {spell}")
        elif not listed and not self._is_reading:
            found = [(c.status, c.fields["cause"]) for c in claims if c.subject == spell.subject]
            self._fault("missed", spell, spell.kind, f"{spell} is listed as {found}")
        for claim in listed:
            first, dates = claim.fields["first_run"], right_dates(claim, spell)
            is_open_ended = claim.fields["last_good_run"] is None and self._is_reading
            if dates and first not in dates and not (is_open_ended and first > min(dates)):
                detail = f"{claim} is dated {first}, not {sorted(dates)} ({spell.error})"
                self._fault("misdated", spell, spell.kind, detail)

    def _judge_claim(self, claim: Claim) -> None:
        truth, kind = self._truth, self._kind_of(claim.subject)
        if is_falsely_fixed(claim, truth):
            self._fault("falsely fixed", claim.subject, kind, f"{claim} has not passed")
        if self._is_reading:
            return
        self._once("counts", claim.subject)
        failed, of = claim.fields["failed_runs"], claim.fields["of_runs"]
        may_fail, may_run = right_counts(claim, truth)
        if failed not in may_fail or of not in may_run:
            right = f"{_spelled(may_fail)} of {_spelled(may_run)}"
            detail = f"{claim}, {claim.status}, has {failed} of {of}, not {right}"
            self._fault("wrong counts", claim.subject, kind, detail)

    def _judge_flaky_ones(self, claims: list[Claim]) -> None:
        """What is plainly flaky, and has never broken for good, is listed as flaky."""
        truth, night = self._truth, self._truth.night.number
        for subject, tracks in truth.tracks.items():
            for track in tracks.values():
                troubles = [result.trouble for result in track.recent(night) if result.trouble]
                if not troubles or any(t.real for t in troubles) or track.may_be_broken(night):
                    continue
                if track.must_be_flaky(troubles[-1].error, night):
                    self._once("flaky ones", subject)
                    statuses = [claim.status for claim in claims if claim.subject == subject]
                    if "flaky" not in statuses:
                        detail = f"{subject} is listed as {statuses}"
                        self._fault("not listed as flaky", subject, troubles[-1].kind, detail)

    def _kind_of(self, subject: str) -> str:
        results = (r for track in self._truth.tracks[subject].values() for r in track.results)
        return next((result.trouble.kind for result in results if result.trouble), "never failed")

    def _once(self, column: str, about: Hashable) -> bool:
        """Counts something in a column, unless an earlier night has."""
        if is_new := (column, about) not in self._counted:
            self._counted.add((column, about))
            self.tally[column] += 1
        return is_new

    def _fault(self, column: str, about: Hashable, kind: str, detail: str) -> None:
        if self._once(column, about):
            self.faults.append(Fault(self._truth.night.number, column, kind, detail))


def meets_the_targets(tally: Counter[str]) -> bool:
    faults = ("missed", "misdated", "falsely fixed", "wrong counts", "not listed as flaky")
    return not any(map(tally.get, faults)) and tally["false comments"] * 50 <= tally["comments"]


def _kinds(spells: list[Spell]) -> str:
    return ", ".join(sorted({spell.kind for spell in spells})) or "no failure"


def _spelled(values: range) -> str:
    return str(values.start) if len(values) == 1 else f"{values.start}..{values.stop - 1}"
