"""The pages: what each reads, and the template that shows it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from fastapi import Request, Response

from bot.briefs.context import brief_data
from bot.core.redact import clean
from bot.failures.evidence import Evidence
from bot.failures.records import Failure
from bot.fleet.runners.waits import is_awaited
from bot.health.status import Status
from bot.web import timing
from bot.web.access import Visitor
from bot.web.board import NEWS_PERIODS, Row, board
from bot.web.failure_page import commands, has_flaked_since
from bot.web.grid import JOBS_A_PAGE, grid
from bot.web.pages import asked, render
from bot.web.paging import has_words, paging
from bot.web.pasted import pasted_words

FAILURES_A_PAGE = 50
# How many a watch's page shows of each status. A link leads to the rest.
FAILURES_OF_A_WATCH = {"new": 10, "known": 5, "flaky": 5, "fixed": 5}
PLOTS_A_PAGE = 4
RUNNERS_A_PAGE = 100
# A stranger may ask for these alone, since each period is worked out afresh.
PERIODS = {f"{days}d": timedelta(days=days) for days in (1, 7, 14, 30)}


def fleet(visitor: Visitor, request: Request) -> Response:
    query, now = asked(request, "state", "q", "since", "page"), visitor.site.clock.now()
    if not (period := NEWS_PERIODS.get(query["since"] or "1d")):
        return _no_such_period(visitor, request, NEWS_PERIODS)
    statuses = visitor.statuses()
    briefs = zip(statuses, visitor.overviews(statuses, runs=False), strict=True)
    every = (Row(*watch, now, period) for watch in briefs)
    found = board(every, query["state"], query["q"], query["page"])
    shown = [row.status for row in found.rows]
    rows = [Row(*watch, now) for watch in zip(shown, visitor.overviews(shown), strict=True)]
    return render(
        "fleet.html",
        visitor,
        request,
        query=query,
        periods=NEWS_PERIODS,
        board=replace(found, rows=rows),
        fitting_failures=_search(visitor, statuses, query["q"])[1]
        if query["q"] and not found.total
        else {},
        gone=visitor.left_behind(),
        unconfirmed=visitor.unconfirmed(statuses),
    )


def watch(visitor: Visitor, request: Request) -> Response:
    if not (status := visitor.status(request.path_params["name"])):
        return missing(visitor, request)
    query, now = asked(request, "jobs", "series", "page"), visitor.site.clock.now()
    [overview] = visitor.overviews([status])
    runs, counts = visitor.runs(status, overview), visitor.failure_counts([status])
    row, times = Row(status, overview, now), visitor.job_times(overview)
    failures = {
        name: visitor.failures([status], status=name, most=FAILURES_OF_A_WATCH[name])
        for name in counts
    }
    evidence, numbers = visitor.evidence(status), visitor.numbers(status)
    series = visitor.series(status, numbers) if numbers else []
    chosen = [one for one in series if has_words(one.label, query["series"])]
    pages = paging(query["page"], PLOTS_A_PAGE, len(chosen))
    experiment, sought_ids = visitor.experiment(status), visitor.sought_ids(status)
    sought = experiment and visitor.failure(sought_ids.get(experiment.sought.digest, ""))
    return render(
        "watch.html",
        visitor,
        request,
        query=query,
        row=row,
        experiment=experiment,
        sought_ids=sought_ids,
        flaked_since=has_flaked_since(experiment, sought[1] if sought else None),
        counts=counts,
        failures=failures,
        leading=_leading(visitor, evidence, [one for own in failures.values() for _, one in own]),
        numbers=numbers,
        series_count=len(series),
        series_paging=pages,
        plots=visitor.plots(status, numbers, pages.of(chosen)) if numbers else [],
        grid=grid(visitor.watch(status), overview, runs, query["jobs"]),
        durations=timing.durations(overview.runs, times),
        waits=timing.waits(overview.runs, times, row.known_until),
        evidence=evidence,
        activity=visitor.activity(status),
    )


def _leading(visitor: Visitor, evidence: Evidence, listed: Sequence[Failure]) -> Failure | None:
    """The failure that the issue leads with, or else the first one that is trouble."""
    how = evidence.reproduction
    if not (how and (found := visitor.failure(how.failure))):
        return next((one for one in listed if one.lead.is_trouble), None)
    return replace(found[1], legs=tuple(sorted(found[1].legs, key=lambda leg: leg.job != how.job)))


def failure(visitor: Visitor, request: Request) -> Response:
    query = asked(request, "job", "page")
    if not (found := visitor.failure_page(request.path_params["id"], query["job"])):
        return missing(visitor, request)
    status, page = found
    [overview], experiment = visitor.overviews([status]), visitor.experiment(status)
    drafts = experiment.drafts if experiment else ()
    return render(
        "failure.html",
        visitor,
        request,
        query=query,
        status=status,
        overview=overview,
        group=page.failure,
        newest=page.newest,
        is_withheld=page.is_withheld,
        facts=brief_data(page.brief),
        changes=page.brief.changes,
        legs=paging(query["page"], JOBS_A_PAGE, len(page.failure.legs)),
        experiment=experiment if experiment and experiment.sought.digest == page.digest else None,
        sought_ids=visitor.sought_ids(status),
        flaked_since=has_flaked_since(experiment, page.failure),
        drafts=[one for one in drafts if one.sought.digest == page.digest],
        commands=list(commands(page, overview, experiment)),
    )


def _search(visitor: Visitor, watches: Sequence[Status], typed: str) -> tuple[str, dict[str, int]]:
    """The words to search failures by, and how many they find of each status."""
    counts = visitor.failure_counts(watches, typed)
    if counts or (words := pasted_words(typed)) in (typed, ""):
        return typed, counts
    return words, visitor.failure_counts(watches, words)


def failures(visitor: Visitor, request: Request) -> Response:
    query = asked(request, "watch", "status", "q", "page")
    watches, status = named_or_all(visitor, query["watch"]), query["status"]
    words, counts = _search(visitor, watches, query["q"])
    total = counts.get(status, 0) if status else sum(counts.values())
    pages = paging(query["page"], FAILURES_A_PAGE, total)
    found = visitor.failures(watches, words, status, pages.skipped, pages.size)
    hidden = 0 if query["watch"] else visitor.unconfirmed(watches)
    page = partial(render, query=query, counts=counts, paging=pages, failures=found)
    return page("failures.html", visitor, request, unconfirmed=hidden)


def runners(visitor: Visitor, request: Request) -> Response:
    """The list of runners or, with `?name=`, one runner's jobs. A name may hold any character."""
    query = asked(request, "since", "q", "name", "show", "page")
    query["since"] = query["since"] or "14d"
    if not (period := PERIODS.get(query["since"])):
        return _no_such_period(visitor, request, PERIODS)
    made = visitor.runners(period)
    survey, records = made.value, made.value.records
    page = partial(render, query=query, periods=PERIODS, survey=survey, made_at=made.at)
    if name := query["name"]:
        one = next((one for one in records if clean(one.name).strip() == name), None)
        only_failed = query["show"] == "failed"
        jobs = visitor.jobs_of(survey, one, only_failed=only_failed) if one else []
        waits = [entry for entry in survey.waits if one and is_awaited(one, entry[1])]
        code = 200 if one else 404
        return page("runner.html", visitor, request, code, runner=one, jobs=jobs, waits=waits)
    found = [one for one in records if has_words(" ".join((one.name, *one.labels)), query["q"])]
    pages = paging(query["page"], RUNNERS_A_PAGE, len(found))
    hidden = visitor.unconfirmed(visitor.statuses())
    return page("runners.html", visitor, request, runners=found, paging=pages, unconfirmed=hidden)


def report(visitor: Visitor, request: Request) -> Response:
    query = {"since": asked(request, "since")["since"] or "7d"}
    if not (period := PERIODS.get(query["since"])):
        return _no_such_period(visitor, request, PERIODS)
    found, hidden = visitor.review(period).value, visitor.unconfirmed(visitor.statuses())
    page = partial(render, query=query, periods=PERIODS)
    return page("report.html", visitor, request, report=found, unconfirmed=hidden)


def missing(visitor: Visitor, request: Request) -> Response:
    return render("missing.html", visitor, request, 404, periods=())


def _no_such_period(visitor: Visitor, request: Request, periods: Iterable[str]) -> Response:
    return render("missing.html", visitor, request, 400, periods=periods)


def named_or_all(visitor: Visitor, name: str) -> list[Status]:
    """The one watch of that name, if the visitor may see it. With no name, every watch."""
    return list(filter(None, [visitor.status(name)])) if name else visitor.statuses()
