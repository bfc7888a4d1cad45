"""Checks a watch's `fix` against the permissions, the rulesets and the workflow files."""

from collections.abc import Iterator

from bot.config.file import ConfigReading
from bot.config.fix import FixOptions
from bot.core.errors import BadInput, Refused
from bot.core.files import decode
from bot.core.repos import ACTIONS_BOT
from bot.core.yaml import parse_yaml
from bot.experiments import scratch
from bot.experiments.permissions import check_may_experiment, may_open_drafts
from bot.experiments.pins.commits import read_pin_file
from bot.github import objects, refs, repos
from bot.github.api import Api
from bot.github.catalog import Catalog
from bot.github.client import GitHub
from bot.launches.chains import chain_after, started_by_draft, started_by_writing
from bot.onboarding.bisects import check_trial_inputs
from bot.onboarding.inputs import dispatched_file
from bot.onboarding.pin_files import check_use, lines_of
from bot.onboarding.results import CheckResult, fault
from bot.reconcile.collected import Collected
from bot.workflow import WorkflowFile


def check_fix(
    github: GitHub, catalog: Catalog, reading: ConfigReading, collected: Collected
) -> Iterator[CheckResult]:
    watch, api, base = collected.watch, collected.api, collected.snapshot.branch
    if not (options := watch.fix):
        return
    yield from _check_permissions(github, api, options)
    try:
        file = dispatched_file(catalog, collected)
    except BadInput as error:
        yield fault(reading.fault(watch, ("fix",), str(error)))
        return
    yield from check_trial_inputs(reading, collected, file, "fix", options.inputs)
    if file.publishes and not watch.confirm:
        publishers = ", ".join(file.publishes)
        yield CheckResult("warning", f"a trial may publish a fix ({publishers}); set `confirm`")
    yield from _check_branches(catalog, reading, collected, options, file)
    if options.pins:
        yield from _check_pins(reading, collected, options, file)
    started = ", ".join(started_by_draft(catalog, api, base)) or "no workflow"
    yield CheckResult("note", f"a draft pull request into {base} starts {started}")


def _check_permissions(github: GitHub, api: Api, options: FixOptions) -> Iterator[CheckResult]:
    try:
        check_may_experiment(github, api, options)
    except Refused as error:
        yield fault(error)
    if not github.is_app:
        text = "`fix` needs Actions: write, Contents: write and Pull requests: write"
        if github.identity == ACTIONS_BOT:
            text += ", and the repository's setting that lets GitHub Actions create pull requests"
        yield CheckResult("note", text)
    elif not may_open_drafts(github, api):
        yield CheckResult(
            "warning",
            f"the App lacks Pull requests: write in {api.repo}, so a proven fix stays a branch",
        )


def _check_branches(
    catalog: Catalog,
    reading: ConfigReading,
    collected: Collected,
    options: FixOptions,
    file: WorkflowFile,
) -> Iterator[CheckResult]:
    api, snapshot, branch = collected.api, collected.snapshot, f"{options.branch}/example"
    try:
        scratch.check_branch(api, branch)
        if refs.branch_tip(api, options.branch):
            raise Refused(
                f"{options.branch} is a branch, so Git allows none below it; rename either"
            )
    except Refused as error:
        yield fault(reading.fault(snapshot.watch, ("fix", "branch"), str(error)))
    started = set(chain_after(catalog, api, file, branch, snapshot.branch).workflows)
    if snapshot.identity != ACTIONS_BOT:
        started.update(started_by_writing(catalog, api, branch, snapshot.branch))
    if started:
        yield CheckResult(
            "warning",
            f"a trial on a branch of {options.branch}/ also starts {', '.join(sorted(started))}, so"
            " it needs --force and `auto` starts none; leave those branches out of their triggers",
        )


def _check_pins(
    reading: ConfigReading, collected: Collected, options: FixOptions, file: WorkflowFile
) -> Iterator[CheckResult]:
    api, branch = collected.api, collected.snapshot.branch
    if not (tip := refs.branch_tip(api, branch)):
        return
    tree = objects.known_commit(api, tip).tree
    workflows = {path: _lines(api, path, tip) for path in _files_with_steps(file)}
    for index, entry in enumerate(options.pins):
        try:
            found = read_pin_file(api, tree, entry.file)
            decode(found[1] if found else b"", entry.file)
        except (BadInput, Refused) as error:
            yield fault(reading.fault(collected.watch, ("fix", "pins", index, "file"), str(error)))
            continue
        for path, lines in workflows.items():
            yield check_use(entry, path.rpartition("/")[2], lines, exists=bool(found))


def _files_with_steps(file: WorkflowFile) -> list[str]:
    """The workflow, and those of the repository that it calls. Its `env` does not reach them."""
    called = (job.calls for job in file.jobs.values())
    paths = [one.removeprefix("./") if one.startswith("./") else file.path for one in called]
    return list(dict.fromkeys(paths))


def _lines(api: Api, path: str, ref: str) -> list[str]:
    found = repos.file(api, path, ref)
    return list(lines_of(parse_yaml(decode(found[1], path), path).data)) if found else []
