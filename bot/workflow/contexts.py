"""What a run's expressions can see, as far as that can be known from outside."""

from dataclasses import dataclass, field
from typing import Any

from bot.workflow.file import Called, WorkflowFile
from bot.workflow.holes import ANY, FRESH, NUMBER, SHA, SOME
from bot.workflow.inputs import with_defaults
from bot.workflow.specs import Input
from bot.workflow.values import PartlyKnown

_ON_MERGE_REF = {"pull_request", "pull_request_review", "pull_request_review_comment"}
_WITH_HEAD_REF = {"pull_request", "pull_request_target"}
_WITHOUT_SUBJECT = {"schedule", "push", "workflow_dispatch"}
_SUBJECTS = (
    "action",
    "client_payload",
    "comment",
    "issue",
    "label",
    "merge_group",
    "release",
    "review",
    "workflow_run",
)


@dataclass(frozen=True)
class RunContext:
    """A run, live or about to start. None stands for what is not known."""

    file: WorkflowFile | None
    repository: str
    event: str
    ref: str | None = None  # in full: refs/heads/main
    sha: str | None = None
    run_id: int | None = None  # None: not yet created
    run_number: int | None = None
    actor: str = ""
    inputs: dict[str, str] | None = None
    waiting: bool = False  # pending on its concurrency group
    head_ref: str = ""
    called: Called = field(default_factory=dict)


def contexts(run: RunContext, file: WorkflowFile) -> PartlyKnown:
    refs = _refs(run)
    inputs = _inputs(run, file)
    github = PartlyKnown(
        workflow=file.name,
        workflow_ref=tuple(f"{run.repository}/{file.path}@{ref}" for ref in refs),
        repository=run.repository,
        repository_owner=run.repository.partition("/")[0],
        event_name=run.event,
        event=_payload(run, inputs),
        ref=refs,
        ref_name=tuple(ref.split("/", 2)[-1] for ref in refs),
        ref_type=tuple("tag" if ref.startswith("refs/tags/") else "branch" for ref in refs),
        head_ref=(run.head_ref or SOME) if run.event in _WITH_HEAD_REF else "",
        base_ref=SOME if run.event in _WITH_HEAD_REF else "",
        sha=run.sha or SHA,
        run_id=str(run.run_id or FRESH),
        run_number=str(run.run_number or (NUMBER if run.run_id else FRESH)),
        run_attempt=NUMBER if run.run_id else "1",
        actor=run.actor or SOME,
    )
    # `inputs` keeps booleans, while `github.event.inputs` has only strings.
    typed = {
        name: tuple(v == "true" for v in values) if file.inputs[name].type == "boolean" else values
        for name, values in inputs.items()
    }
    return PartlyKnown(github=github, inputs=typed)


def _refs(run: RunContext) -> tuple[str, ...]:
    if run.event in _ON_MERGE_REF and not (run.ref or "").startswith("refs/pull/"):
        return (f"refs/pull/{NUMBER}/merge",)
    return (run.ref,) if run.ref else (f"refs/heads/{SOME}", f"refs/tags/{SOME}")


def _inputs(run: RunContext, file: WorkflowFile) -> dict[str, tuple[str, ...]]:
    """The values that each input could have. Other events get none, not even the defaults."""
    if run.event != "workflow_dispatch":
        return {}
    if run.inputs is None:
        return {name: _allowed(spec) for name, spec in file.inputs.items()}
    values = with_defaults(file, run.inputs)
    return {
        name: (values.get(name, "false" if spec.type == "boolean" else ""),)
        for name, spec in file.inputs.items()
    }


def _allowed(spec: Input) -> tuple[str, ...]:
    if spec.type == "choice" and spec.options:
        return (*spec.options, spec.default or "")
    return ("true", "false") if spec.type == "boolean" else (ANY,)


def _payload(run: RunContext, inputs: dict[str, Any]) -> PartlyKnown:
    payload = PartlyKnown(pull_request=None, number=None, schedule=None, inputs=inputs or None)
    if run.event in _WITHOUT_SUBJECT:
        payload.update(dict.fromkeys(_SUBJECTS))
    if run.event == "schedule":
        crons = tuple(schedule.cron for schedule in run.file.schedules) if run.file else ()
        payload["schedule"] = crons or SOME
    if run.event in _ON_MERGE_REF | _WITH_HEAD_REF:
        ref = run.ref or ""
        number = ref.split("/")[2] if ref.startswith("refs/pull/") else NUMBER
        head = PartlyKnown(ref=run.head_ref or SOME, sha=run.sha or SHA)
        payload["pull_request"] = PartlyKnown(number=number, head=head)
        payload["number"] = number if run.event in _WITH_HEAD_REF else None
    if run.event in ("issues", "issue_comment"):
        payload["issue"] = PartlyKnown(number=NUMBER)
    return payload
