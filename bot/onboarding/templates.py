"""Tries templates out, so that a fault shows now and not on the night that a run fails."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from bot.config.file import ConfigReading
from bot.config.patterns import Pattern
from bot.config.watch import Watch
from bot.core.bundled import bundled
from bot.core.errors import BadFile, did_you_mean
from bot.health.records import State
from bot.issues.records import MARKER_VERSION, Marker
from bot.onboarding.results import CheckResult, fault
from bot.reconcile.collected import Collected
from bot.reconcile.wording import WatchWording
from bot.render.inputs import unsound_values
from bot.render.templates import Templates


@dataclass(frozen=True)
class SampleIssue:
    """What rendering an issue's template gave."""

    title: str
    assignees: tuple[str, ...]
    unset: tuple[str, ...]  # names in `env` that the template asked for in vain
    unset_in_title: tuple[str, ...]


class _Env(dict[str, Any]):
    """Notes the names that a template misses."""

    def __init__(self, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.missed: dict[str, None] = {}

    def __missing__(self, name: str) -> None:
        self.missed[str(name)] = None
        raise KeyError(name)


def render_sample(templates: Templates, collected: Collected) -> SampleIssue:
    """Renders the issue as it would be now, or if all is well as for a failure. Raises BadFile."""
    snapshot, verdict, options = collected.snapshot, collected.verdict, collected.watch.issue
    marker = Marker(
        MARKER_VERSION, snapshot.watch.name, "failing", since=verdict.since or snapshot.now
    )
    wording = WatchWording(templates, collected)
    wording.section(marker)
    if verdict.state.healthy:
        wording = WatchWording(
            templates, replace(collected, verdict=replace(verdict, state=State.FAILING))
        )
    context = wording.context(marker)
    context["env"] = env = _Env(context["env"])
    heading = templates.heading(options.template, context)
    in_title = tuple(env.missed)
    templates.body(options.template, context)
    assignees = tuple(dict.fromkeys((*heading.assignees, *options.assignees)))
    return SampleIssue(heading.title, assignees, tuple(env.missed), in_title)


def check_template_files(reading: ConfigReading, templates: Templates) -> Iterator[CheckResult]:
    config = reading.config
    users = {entry.issue.template: entry for entry in reversed(config.entries)}
    for error in templates.faults(sorted(users)):
        name = str(error).removesuffix(f": {error.problem}")
        if name in users and error.problem.startswith("no such template"):
            problem = f"{name}: {error.problem}; put it beside the config, or in `templates`"
            error = reading.fault(users[name], ("issue", "template"), problem)
        yield fault(error)
    known = [path.name for path in bundled("issue_templates").iterdir()]
    for path in sorted(config.templates.glob("*")) if config.templates else ():
        if path.name not in (*known, *users) and (hint := did_you_mean(path.name, known)):
            yield CheckResult("warning", f"{path} overrides no bundled template{hint}")


def check_values(reading: ConfigReading, watch: Watch | Pattern) -> Iterator[CheckResult]:
    """A fault for each value in the config that does not compile as a template."""
    for keys, problem in unsound_values(watch):
        yield fault(reading.fault(watch, keys, f"not a sound template: {problem}"))


def check_sample(
    reading: ConfigReading, collected: Collected, tried: SampleIssue
) -> Iterator[CheckResult]:
    watch = collected.watch
    if tried.unset:
        names = ", ".join(f"env.{name}" for name in tried.unset)
        text = f"{watch.issue.template} uses {names}, which nothing sets; add to `issue.env`"
        yield CheckResult("warning", text + ("" if tried.title else ", or the title is empty"))
    if not tried.title and not tried.unset_in_title:
        problem = "its title renders empty; see the names in the bot's docs/reference/templates.md"
        yield fault(BadFile(watch.issue.template, None, problem))
    step = collected.snapshot.file.issue_step if collected.snapshot.file else None
    at_home = collected.snapshot.repository.id == collected.tracker.repository.id
    titles = [issue.title for issue in collected.tracker.adoptable]
    if step and at_home and not watch.issue.adopt:
        advice = "remove that step, or set `issue.adopt` and give the template the same title"
        yield CheckResult(
            "warning", f"the workflow files an issue too, with create-an-issue; {advice}"
        )
    elif step and watch.issue.adopt and not at_home:
        problem = f"the workflow's own issue is in {watch.repo}, but only `issue.repo` is looked in"
        yield CheckResult("warning", str(reading.fault(watch, ("issue", "adopt"), problem)))
    elif tried.title not in titles and (hint := did_you_mean(tried.title, titles)):
        yield CheckResult("warning", f"no open issue is titled {tried.title!r}, to adopt{hint}")
