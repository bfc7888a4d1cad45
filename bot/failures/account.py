"""The account of a watch's failures, which the issue, the commands and the pages all read.

It is made in four steps: follow each leg through the runs (`following`), cut its trail into spells
(`spells`), judge which of those are flakes (`flakiness`), and date the latest (`legs`).
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.failures.crashed_steps import with_steps_apart
from bot.failures.erratic_jobs import joint_trails
from bot.failures.flakiness import Claim, FlakeJudge, is_a_commits_doing, may_be_flaky
from bot.failures.following import follow
from bot.failures.ids import failure_id
from bot.failures.legs import CommitsUnread, RunsInHand, leg_of
from bot.failures.machine_faults import steadily_grouped
from bot.failures.records import STATUSES, UNEXPLAINED, Failure, Leg, listed
from bot.failures.second_faults import with_second_faults
from bot.failures.shared_kernels import with_late_spoilers_known
from bot.failures.spells import TrailSpell, spells_of
from bot.failures.trail import Trail

Spells = dict[Trail, list[TrailSpell]]
_COUNTED_FIRST = "FRP?!-_"  # which of its legs' marks stands for a failure


def account(watch: str, runs: RunsInHand, stored: Sequence[Failure] = ()) -> list[Failure]:
    """Every failure that is open, flaky or lately fixed, in the order shown."""
    if not runs.attempts:
        return []
    grouped, start = list(steadily_grouped(runs.attempts, stored)), runs.attempts[0].at.number
    apart = list(with_steps_apart(grouped, stored))
    runs = replace(runs, attempts=with_second_faults(apart, stored, start))
    trails = [one for one in follow(runs.attempts, stored) if _still_counts(one, runs)]
    places = {job: position for position, job in enumerate(runs.last_whole.jobs or ())}
    trails.sort(key=lambda one: (places.get(one.job, len(places)), one.job))
    by_failure: dict[str, Spells] = defaultdict(dict)
    for trail in trails:
        name = trail.failure if trail.is_test or trail.key == UNEXPLAINED else trail.key
        by_failure[name][trail] = spells_of(trail.seen, trail.remembered)
    doubtful = [
        legs
        for name, legs in by_failure.items()
        if may_be_flaky(legs) and all(trail.key != UNEXPLAINED for trail in legs)
    ]
    since = runs.attempts[runs.recent_runs[0].start].at.number
    judge = FlakeJudge(since, 1, runs.on_pushes, runs.has_suspect)
    judge = replace(judge, flaky_tests=sum(bool(_claims(judge, legs)) for legs in doubtful))
    claims = {spell: claim for legs in doubtful for spell, claim in _claims(judge, legs).items()}
    _add_erratic_jobs(by_failure, trails, claims, judge)
    legs = {
        name: [leg_of(trail, spells, claims, runs) for trail, spells in trails.items()]
        for name, trails in by_failure.items()
    }
    failures = list(_failures(watch, with_late_spoilers_known(legs, runs.attempts), start))
    failures += _fixed_lately(stored, {one.id for one in failures}, runs)
    return sorted(failures, key=lambda f: (STATUSES.index(f.status), -f.lead.first.number, f.key))


def _fixed_lately(stored: Sequence[Failure], ids: set[str], runs: RunsInHand) -> Iterator[Failure]:
    """The last week's fixes whose failed runs have left those in hand, as on a busy branch."""
    start, now = runs.attempts[0].at.number, runs.attempts[-1].at.at
    recent = [runs.attempts[attempts][-1] for attempts in runs.recent_runs]

    def counted_anew(leg: Leg) -> Leg:
        marks = (one.mark(leg.job, leg.key, leg.symptom, allowed=leg.allowed) for one in recent)
        return replace(leg, marks="".join(marks))

    for one in listed((one for one in stored if one.status == "fixed"), now):
        if one.id not in ids and one.lead.latest.number < start:
            yield _failure(one.id, one.key, [*map(counted_anew, one.legs)])


def _claims(judge: FlakeJudge, legs: Spells) -> dict[TrailSpell, Claim]:
    """Suspects speak against a flake only once all the commits that bear on it are read."""
    try:
        return judge.claims(legs)
    except CommitsUnread:
        return replace(judge, has_suspect=lambda *_: False).claims(legs)


def _still_counts(trail: Trail, runs: RunsInHand) -> bool:
    if not any(one.found for one in trail.seen) or runs.is_gone(trail):
        return False
    if trail.key != UNEXPLAINED and not trail.last.is_stale:
        return True
    # What was not diagnosed, or by other rules, gives way when its job is seen to fail again.
    last = max(position for position, one in enumerate(trail.seen) if one.found)
    later = runs.attempts[max(last + 1 - trail.remembered, 0) :]
    replaced = any((job := one.job(trail.job)) and job.fault and not job.unread for one in later)
    return not replaced and (trail.is_open or trail.key != UNEXPLAINED)


def _add_erratic_jobs(
    by_failure: dict[str, Spells],
    trails: Sequence[Trail],
    claims: dict[TrailSpell, Claim],
    judge: FlakeJudge,
) -> None:
    """Puts each erratic job in place of its brief causes. One that lasts, or a commit's, stays."""
    for joint, causes in joint_trails(trails):
        spells = spells_of(joint.seen)
        found = judge.erratic_claims(joint, spells)
        if not found:
            continue
        lasting = {key for key, one in causes.items() if _stands_apart(one, by_failure[key][one])}
        for spell, claim in found.items():
            if claim.refuted_in and len(spell.runs) > 1:  # it is news from its second run
                own = by_failure[spell.error][causes[spell.error]]
                claims |= {one: claim for one in own if one.first == spell.first}
        brief = [spell for spell in spells if spell.error not in lasting]
        for key in causes.keys() - lasting:
            del by_failure[key][causes[key]]
        if brief:
            since = min((claim.since for claim in found.values()), key=lambda run: run.place)
            claims |= {one: found.get(one, Claim(since, erratic=True)) for one in brief}
            joint.key, joint.last = brief[-1].error, brief[-1].found
            by_failure[joint.failure] = {joint: brief}


def _stands_apart(trail: Trail, spells: Sequence[TrailSpell]) -> bool:
    return any(len(one.runs) > 1 or is_a_commits_doing(trail, one) for one in spells)


def _failures(watch: str, by_failure: Mapping[str, list[Leg]], start: int) -> Iterator[Failure]:
    explained = {
        leg.job
        for legs in by_failure.values()
        for leg in legs
        if leg.key != UNEXPLAINED and leg.is_open and leg.status != "flaky"
    }
    for key, legs in by_failure.items():
        legs = [
            leg
            for leg in legs
            if not (leg.key == UNEXPLAINED and leg.job in explained)
            and not (leg.fixed_in and leg.fixed_in.number < start)
        ]
        if legs:
            yield _failure(failure_id(watch, key), key, legs)


def _failure(its_id: str, key: str, legs: Sequence[Leg]) -> Failure:
    if len(legs) == 1:
        return Failure(its_id, key, (legs[0],), legs[0].marks)
    runs = zip(*(leg.marks for leg in legs), strict=True)
    marks = "".join(min(marks, key=_COUNTED_FIRST.index) for marks in runs)
    return Failure(its_id, key, _in_order(legs), marks)


def _in_order(legs: Sequence[Leg]) -> tuple[Leg, ...]:
    """The legs with the lead first: of those that matter most, the first with the newest error."""
    began: dict[str, tuple[int, int]] = {}  # by error, in the legs that still have it
    for leg in sorted(legs, key=lambda leg: leg.first.place, reverse=True):
        if leg.is_trouble:
            began[leg.error] = leg.first.place

    def rank(leg: Leg) -> tuple[object, ...]:
        if leg.is_trouble:
            return 0, [-part for part in began[leg.error]], leg.first.place
        order = ("new", "known", "flaky", "fixed").index(leg.status) if not leg.allowed else 2.5
        return 1, leg.status == "fixed", order, not leg.is_open, -leg.latest.number

    def echoed(leg: Leg) -> Leg:
        """The leg as no news, if it has an older leg's error and had not been passing."""
        broke_here = leg.last_good and not (leg.is_new_test or leg.error_changed)
        if leg.is_trouble and not broke_here and began[leg.error][0] < leg.first.number:
            return replace(leg, status="known", is_echo=True)
        return leg

    return tuple(map(echoed, sorted(legs, key=rank)))
