"""Builds a launch from a watch or from names, and finds out what would stand in its way."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from bot.config.watch import Watch
from bot.core.clock import Clock
from bot.core.errors import BadInput
from bot.core.names import stem
from bot.github import repos, runs
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.health.context import run_data
from bot.health.records import Verdict
from bot.launches.conflicts import context_of, find_conflicts
from bot.launches.launch import Launch
from bot.launches.refusals import refuse_rerun
from bot.launches.reruns import jobs_to_rerun
from bot.render.inputs import is_template, render_input
from bot.render.reasons import Mistake, Refusal
from bot.render.templates import Data
from bot.workflow import RunContext, WorkflowFile, check_inputs, with_defaults

Inputs = Mapping[str, str]
Ask = Callable[[WorkflowFile, Inputs], Inputs]


@dataclass(frozen=True)
class Preparer:
    """Builds launches and checks them against GitHub. It sends nothing."""

    github: GitHub
    catalog: Catalog
    clock: Clock
    watches: Iterable[Watch]

    def watch_dispatch(
        self,
        watch: Watch,
        verdict: Callable[[], Verdict],
        *,
        ref: str | None = None,
        preset: str | None = None,
        given: Inputs | None = None,
        ask: Ask | None = None,
    ) -> Launch:
        """A dispatch of the watch's workflow.

        Inputs are layered: config, preset, `given`. `verdict` is called if a template needs it.
        """
        options = watch.dispatch
        given = given or {}
        configured = _configured_inputs(watch, preset, given)
        known = {}
        if any(map(is_template, configured.values())):
            found = verdict()
            known = {"run": run_data(found.run), "last_green": run_data(found.last_green)}
        inputs = {name: render_input(name, value, known) for name, value in configured.items()}
        api = self.github.watched(watch)
        target, ref = options.workflow or watch.workflow, ref or options.ref or watch.branch
        launch = self._dispatch(api, target, ref, {**inputs, **given}, ask)
        return self._with_watch(launch, watch.repo, watch, known)

    def dispatch(
        self, repo: str, workflow: str, ref: str | None, given: Inputs, ask: Ask | None = None
    ) -> Launch:
        launch = self._dispatch(self.github.repo(repo), workflow, ref, given, ask)
        return self._with_watch(launch, repo, None)

    def trial(
        self, watch: Watch, given: Inputs, known: Data, ref: str | None, sha: str | None
    ) -> Launch:
        """An experiment's dispatch. With `sha`, the branch `ref` has yet to be put there."""
        values = {**_configured_inputs(watch, None, given), **given}
        inputs = {name: render_input(name, value, known) for name, value in values.items()}
        api, target = self.github.watched(watch), watch.dispatch.workflow or watch.workflow
        ref = ref or watch.dispatch.ref or watch.branch
        return self._with_watch(
            self._dispatch(api, target, ref, inputs, None, sha), watch.repo, watch
        )

    def rerun(self, api: Api, run_id: int, watch: Watch | None, *, all_jobs: bool) -> Launch:
        asked_as = api.repo
        api, repository = self.catalog.repository(api)
        run = runs.named_run(api, run_id)
        refuse_rerun(run, self.clock.now(), all_jobs)
        new = context_of(self.catalog, api, run, run.sha)
        launch = Launch(
            api, repository, run.workflow_id, run.branch, new, run=run, all_jobs=all_jobs
        )
        return self._with_watch(self.with_conflicts(launch), asked_as, watch)

    def reruns(
        self,
        api: Api,
        run_id: int,
        watch: Watch | None,
        job: int | str | None,
        *,
        all_jobs: bool = False,
    ) -> list[Launch]:
        """One re-run, or one for each job that an id or a glob chooses, to be sent in turn."""
        whole = self.rerun(api, run_id, watch, all_jobs=all_jobs or job is not None)
        if job is None:
            return [whole]
        assert whole.run
        run = runs.with_jobs(whole.api, whole.run)
        if isinstance(job, str):
            chosen = jobs_to_rerun(run, job, whole.context.file)
        else:  # the id may be from an earlier attempt
            name = runs.job_name(whole.api, run_id, job)
            chosen = [one for one in run.jobs or () if one.id == job]
            chosen = chosen or jobs_to_rerun(run, name, whole.context.file)[:1]
        whole = replace(whole, all_jobs=False)
        return [replace(whole, job=one) for one in chosen] or [whole]

    def in_the_latest_attempt(self, launch: Launch) -> Launch:
        """The re-run of that job, once another has made a new attempt."""
        assert launch.run
        assert launch.job
        return self.reruns(launch.api, launch.run.id, launch.watch, launch.job.id)[0]

    def with_conflicts(self, launch: Launch) -> Launch:
        found = find_conflicts(
            self.catalog,
            launch.api,
            launch.repository,
            launch.workflow_id,
            launch.context,
            self.clock.now(),
        )
        return replace(launch, conflicts=found)

    def _dispatch(
        self,
        api: Api,
        name: str,
        ref: str | None,
        given: Inputs,
        ask: Ask | None,
        sha: str | None = None,
    ) -> Launch:
        """With `sha`, the ref will be at that commit by the time that the launch is sent."""
        api, repository = self.catalog.repository(api)
        if not (workflow := self.catalog.workflow(api, name, fresh=True)):
            raise self.catalog.no_such_workflow(api, name)
        is_tag = (ref or "").startswith("refs/tags/")
        ref = re.sub(r"^refs/(heads|tags)/", "", ref or repository.default_branch)
        place = f"commit {sha[:7]}" if sha else ref
        sha = sha or repos.head(api, ref)
        if not sha or ref.startswith(("refs/", "pull/")) or (len(ref) >= 7 and sha.startswith(ref)):
            raise Mistake("no_such_ref", repo=api.repo, ref=ref)
        if not (parsed := self.catalog.file(api, workflow.path, sha)):
            raise Mistake("no_file", path=workflow.path, place=place)
        if not (file := parsed.file):
            raise Mistake("broken_file", place=place, problem=parsed.problem)
        if not file.dispatchable:
            raise Mistake("no_trigger", file=workflow.file_name, place=place, events=file.events)
        inputs = check_inputs(file, {**given, **(ask(file, given) if ask else {})})
        if workflow.state != "active":
            raise Refusal("disabled")
        full_ref = f"refs/{'tags' if is_tag else 'heads'}/{ref}"
        new = RunContext(
            file,
            api.repo,
            "workflow_dispatch",
            full_ref,
            sha,
            actor=self.github.identity,
            inputs=inputs,
        )
        return self.with_conflicts(Launch(api, repository, workflow.id, ref, new, inputs=inputs))

    def _with_watch(
        self, launch: Launch, repo: str, watch: Watch | None, known: Data | None = None
    ) -> Launch:
        """Adds what every watch on that workflow makes of the launch, however it is named."""
        spellings = {
            spelling
            for workflow in self.catalog.workflows(launch.api)
            if workflow.id == launch.workflow_id
            for spelling in (stem(workflow.file_name), stem(workflow.name), str(workflow.id))
        }

        def is_here(other: Watch) -> bool:
            if other.repo.casefold() in (repo.casefold(), launch.repository.name.casefold()):
                return True
            try:  # under a former name? That costs a request, so it is asked only where it matters
                api = self.github.watched(other) if other.confirm else None
                return bool(api and self.catalog.repository(api)[1].id == launch.repository.id)
            except BadInput:
                return False

        watches = [watch] if watch else []
        watches += [
            other
            for other in self.watches
            if any(
                stem(name) in spellings for name in (other.workflow, other.dispatch.workflow or "")
            )
            and is_here(other)
        ]
        confirm = next((other.confirm for other in watches if other.confirm), None)
        counts_for = {
            other.name.casefold()
            for other in watches
            if stem(other.workflow) in spellings and _has_inputs_of(launch, other, known or {})
        }
        first = next(iter(watches), None)
        return replace(launch, watch=first, confirm=confirm, counts_for=tuple(sorted(counts_for)))


def _configured_inputs(watch: Watch, preset: str | None, given: Inputs) -> dict[str, str]:
    """The config's inputs, less those that `given` overrides, which then need not render."""
    presets = watch.dispatch.presets
    if preset is not None and preset not in presets:
        raise Mistake("no_such_preset", watch=watch.name, typed=preset, presets=list(presets))
    configured = watch.dispatch.inputs | presets.get(preset or "", {})
    overridden = {name.casefold() for name in given}
    return {name: value for name, value in configured.items() if name.casefold() not in overridden}


def _has_inputs_of(launch: Launch, watch: Watch, known: Data) -> bool:
    """Whether it is a dispatch whose inputs come to the same as the watch's configured ones."""
    if launch.run or not (file := launch.context.file):
        return False
    try:
        own = {name: render_input(name, v, known) for name, v in watch.dispatch.inputs.items()}
        return with_defaults(file, check_inputs(file, own)) == with_defaults(file, launch.inputs)
    except BadInput:
        return False
