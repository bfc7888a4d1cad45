"""What a workflow file means: its slots, inputs, jobs and concurrency. No I/O and no clock."""

from bot.workflow.allowed import may_fail
from bot.workflow.concurrency import Collision, can_cancel, collision
from bot.workflow.contexts import RunContext
from bot.workflow.file import Called, WorkflowFile
from bot.workflow.inputs import BadInputs, accepted, check_inputs, missing_inputs, with_defaults
from bot.workflow.names import matrix_values, stands_for
from bot.workflow.parse import parse_workflow
from bot.workflow.skips import cannot_run_on, is_skipped_by_design
from bot.workflow.slots import explain, slots_after, slots_before
from bot.workflow.specs import Concurrency, Input, IssueStep, JobSpec, Schedule

__all__ = [
    "BadInputs",
    "Called",
    "Collision",
    "Concurrency",
    "Input",
    "IssueStep",
    "JobSpec",
    "RunContext",
    "Schedule",
    "WorkflowFile",
    "accepted",
    "can_cancel",
    "cannot_run_on",
    "check_inputs",
    "collision",
    "explain",
    "is_skipped_by_design",
    "matrix_values",
    "may_fail",
    "missing_inputs",
    "parse_workflow",
    "slots_after",
    "slots_before",
    "stands_for",
    "with_defaults",
]
