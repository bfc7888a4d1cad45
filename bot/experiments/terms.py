"""Works out what each kind of experiment is to test, from a person's words. This only reads."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

from bot.changes.records import Change
from bot.core.files import decode
from bot.core.redact import clean
from bot.core.repos import Commit
from bot.experiments.commits import read_commits
from bot.experiments.packages import as_typed, has_installed, held_back, moved_packages, pointed_to
from bot.experiments.pins.commits import obstacles_to
from bot.experiments.pins.files import Pin
from bot.experiments.pins.lines import are_plain, can_pin, file_for, pin_line, pin_pattern
from bot.experiments.reading import NotYet, RunReader
from bot.experiments.records import CandidateCommit, Fix, Package
from bot.experiments.targets import Target, choose_target, ends_of, own_run_of, targets
from bot.github import commits, objects, pulls, refs, repos
from bot.github.api import Api
from bot.render.reasons import Mistake, Refusal

MOST_PACKAGES = 100  # of those that moved, the likeliest so many are searched


@dataclass(frozen=True)
class Choices:
    """What a person has chosen in place of the defaults."""

    job: str | None = None
    test: str | None = None
    good: str | None = None
    bad: str | None = None
    max_runs: int | None = None
    force: bool = False
    names: tuple[str, ...] = ()  # the commit to revert, the packages, or the branch to try
    target: Target | None = None  # in place of `job` and `test`
    base: str | None = None  # in place of the watched branch's tip
    trusts_the_record: bool = False  # its culprit may lie outside the failure's range


@dataclass(frozen=True)
class Terms:
    target: Target | None
    good: str
    bad: str
    commits: tuple[Commit, ...] = ()
    fix: Fix | None = None
    packages: tuple[Package, ...] = ()


def _bisect(reader: RunReader, choices: Choices) -> Terms:
    api, target = reader.api, _target(reader, choices)
    good, bad = ends_of(reader.assessment, target)
    good, bad = _commit(api, choices.good) or good, _commit(api, choices.bad) or bad
    if not good:
        raise Refusal("no_good_run")
    return Terms(target, good, bad, read_commits(api, good, bad))


def _revert(reader: RunReader, choices: Choices) -> Terms:
    api, named = reader.api, _commit(reader.api, _one_name(choices, "revert"))

    def suits(one: Target) -> int:
        is_culprit = bool(one.culprit) and named in (None, one.culprit)
        return is_culprit + any(suspect.sha == named for suspect in one.subject.suspects)

    target = _target(reader, choices, suits)
    if not (sha := named or target.culprit):
        raise Refusal("no_culprit", suspects=[one.sha for one in target.subject.suspects[:1]])
    if not named and not choices.trusts_the_record:  # the culprit may be known from a marker
        good, bad = ends_of(reader.assessment, target)
        line = read_commits(api, good, bad) if good and good != bad else ()
        if all(one.sha != sha for one in line):
            raise Refusal("no_culprit", suspects=[sha])
    terms = _on_the_tip(reader, choices, target)
    assert terms.fix
    since = commits.compare(api, sha, terms.fix.base, limit=1)
    if not since or not since.tip_contains_base:
        raise Refusal("not_on_branch", commit=sha, branch=reader.assessment.snapshot.branch)
    subject = clean(objects.known_commit(api, sha).message).partition("\n")[0][:100]
    commit = CandidateCommit(sha, subject, pulls.number_for_commit(api, sha))
    return replace(terms, fix=replace(terms.fix, commit=commit))


def _pin(reader: RunReader, choices: Choices) -> Terms:
    assessment, typed = reader.assessment, list(map(as_typed, choices.names))
    assert assessment.watch.fix
    files = assessment.watch.fix.pins

    def suits(one: Target) -> int:
        pointed = pointed_to(one)
        is_pointed = bool(pointed and (not typed or pointed.name in (one.name for one in typed)))
        return is_pointed + bool(moved_packages(assessment, one))

    target = _target(reader, choices, suits)
    moved = {one.name: held_back(one) for one in _in_its_job(reader, target)}
    if unclear := [one.name for one in typed if not are_plain(one.name, "0")]:
        raise Mistake("not_a_package", typed=unclear[0][:100])
    if twice := [one.name for one in typed if sum(one.name == other.name for other in typed) > 1]:
        raise Mistake("package_twice", name=twice[0])
    if unknown := [one.name for one in typed if not one.version and one.name not in moved]:
        raise Mistake("has_not_moved", typed=unknown[0], quoted=list(moved))
    wanted = [one if one.version else moved[one.name] for one in typed] or list(moved.values())
    if not wanted:
        raise Refusal("nothing_moved")
    if not files:
        lines = [
            pin_line(one.name, one.version) for one in wanted[:1] if can_pin(one.name, one.version)
        ]
        raise Mistake("no_pins_options", watch=assessment.watch.name, quoted=lines)
    return _of_those_that_fit(reader, _on_the_tip(reader, choices, target), wanted)


def _of_those_that_fit(reader: RunReader, terms: Terms, wanted: list[Package]) -> Terms:
    """A search leaves out what the files cannot take, unless the error points to it."""
    options, today = reader.assessment.watch.fix, reader.assessment.snapshot.now.date()
    assert options
    assert terms.fix
    assert terms.target
    pins = [Pin(one.name, one.version, today) for one in wanted]
    obstacles = obstacles_to(reader.api, options.pins, pins, terms.fix.base)
    packages = tuple(one for one in wanted if one.name not in obstacles)[:MOST_PACKAGES]
    first = held_back(change) if (change := pointed_to(terms.target)) else None
    is_barred = first and first.name in obstacles and file_for(options.pins, *astuple(first))
    if obstacles and (terms.fix.asked or is_barred or not packages):
        raise next(iter(obstacles.values()))
    fix = replace(
        terms.fix,
        packages=tuple(one.id for one in packages),
        pointed=first == packages[0] and not terms.fix.asked,
        left_out=tuple(one.id for one in wanted if one.name in obstacles)[:MOST_PACKAGES],
    )
    return replace(terms, fix=fix, packages=packages)


def _unpin(reader: RunReader, choices: Choices) -> Terms:
    if not (word := _one_name(choices, "unpin")) or not are_plain(word, "0"):
        raise Mistake("name_one", kind="unpin")
    terms, name = _on_the_tip(reader, choices, None), as_typed(word).name
    assert terms.fix
    if not (version := next(_pinned_versions(reader, name, terms.fix.base), None)):
        raise Mistake("not_pinned", name=name, branch=reader.assessment.snapshot.branch)
    package = Package(name, version)
    fix = replace(terms.fix, packages=(package.id,), pinned_at=version)
    return replace(terms, fix=fix, packages=(package,))


def _try(reader: RunReader, choices: Choices) -> Terms:
    assessment, api = reader.assessment, reader.api
    if not (branch := _one_name(choices, "try")):
        raise Mistake("name_one", kind="try")
    if branch == assessment.snapshot.branch:
        raise Mistake("is_the_watched_branch", branch=branch)
    if not (tip := refs.branch_tip(api, branch)):
        raise Mistake("no_such_branch", repo=api.repo, branch=branch)
    if not targets(assessment):
        raise Refusal("nothing_fails")
    terms, latest = _on_the_tip(reader, choices, None), assessment.verdict.run
    assert terms.fix
    return replace(terms, bad=tip, fix=replace(terms.fix, base_run=latest.id if latest else None))


# Each raises BadInput or Refused, which say what to do.
TERMS: dict[str, Callable[[RunReader, Choices], Terms]] = {
    "bisect": _bisect,
    "revert": _revert,
    "pin": _pin,
    "unpin": _unpin,
    "try": _try,
}


def _target(
    reader: RunReader, choices: Choices, suits: Callable[[Target], int] = lambda _: 0
) -> Target:
    return choices.target or choose_target(reader.assessment, choices.job, choices.test, suits)


def _on_the_tip(reader: RunReader, choices: Choices, target: Target | None) -> Terms:
    """The terms that every fix has: its base, and the nightly's run of that."""
    snapshot = reader.assessment.snapshot
    if not (base := choices.base or refs.branch_tip(reader.api, snapshot.branch)):
        raise Mistake("no_such_branch", repo=reader.api.repo, branch=snapshot.branch)
    fix = Fix(base, own_run_of(base, reader.assessment, target), choices.names)
    good, bad = (target.good.sha if target.good else "", target.bad.sha) if target else ("", "")
    return Terms(target, good, bad, fix=fix)


def _in_its_job(reader: RunReader, target: Target) -> list[Change]:
    """The packages that moved in the target's own job. Its range has those of other jobs too."""
    moved = moved_packages(reader.assessment, target)
    with suppress(NotYet):
        run = reader.run(target.bad.id) if len(moved) > 1 else None
        job = reader.results(run, [target.job], most_others=0).job(target.job) if run else None
        if job and job.report:
            log = job.report.log.environment
            own = [one for one in moved if has_installed(log, Package(one.name, one.after or ""))]
            return own or moved
    return moved


def _pinned_versions(reader: RunReader, name: str, commit: str) -> Iterator[str]:
    assert reader.assessment.watch.fix
    for entry in reader.assessment.watch.fix.pins:
        if file_for([entry], name) and (found := repos.file(reader.api, entry.file, commit)):
            lines = decode(found[1], entry.file).splitlines()
            matches = filter(None, map(pin_pattern(name, entry.line).match, lines))
            yield from (one["version"] for one in matches if one["version"])


def _one_name(choices: Choices, kind: str) -> str | None:
    if len(choices.names) > 1:
        raise Mistake("name_one", kind=kind)
    return next(iter(choices.names), None)


def _commit(api: Api, typed: str | None) -> str | None:
    if typed is None:
        return None
    if not typed.strip() or not (sha := repos.head(api, typed.strip())):
        raise Mistake("no_such_commit", repo=api.repo, typed=typed)
    return sha
