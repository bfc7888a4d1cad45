"""Links the job names that the API shows to the file's jobs; the API never gives a job's key."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from bot.workflow.expressions import outline, render
from bot.workflow.holes import ANY, can_equal, known_length
from bot.workflow.specs import JobSpec
from bot.workflow.values import PartlyKnown, to_text

# GitHub cuts each part of `caller / inner` that is over 100 characters to 97 and three dots.
_KEPT = 97
_CUT = re.compile(rf"((?:^| / ).{{{_KEPT}}})\.\.\.(?= / |$)")


def best_match(jobs: Iterable[JobSpec], display_name: str) -> JobSpec | None:
    fits = [(fit, job) for job in jobs if (fit := _fit(job, display_name))]
    best = max((fit for fit, _ in fits), default=None)
    winners = [job for fit, job in fits if fit == best]
    return winners[0] if len(winners) == 1 else None


def stands_for(skipped_name: str, name: str) -> bool:
    """Whether a skipped job would have become the job called `name`, had it run.

    GitHub skips a job before it expands its matrix or called workflow, so one stands for many.
    """
    forms = _forms(outline(_uncut(skipped_name)), calls=True)
    return skipped_name == name or any(_shows_as(form, _uncut(name)) for form in forms)


def matrix_values(name: str) -> tuple[str, ...]:
    """The values in parentheses, less any that is unexpanded or was cut short."""
    values = []
    depth = start = 0
    text = outline(_uncut(name))
    for mark in re.finditer(rf"[()]|, |{ANY}(?= / )", text):
        if mark[0] == ANY:
            depth = 0
        elif mark[0] == "(":
            depth += 1
            start = mark.end() if depth == 1 else start
        else:
            if depth == 1:
                values.append(text[start : mark.start()].strip())
                start = mark.end()
            depth = max(depth - (mark[0] == ")"), 0)
    return tuple(value for value in values if value and ANY not in value)


def legs_named(job: JobSpec, legs: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Those of these legs of the job's matrix that could have this name."""
    if "matrix" in job.name:
        names = ((leg, render(job.name, PartlyKnown(matrix=leg))) for leg in legs)
        return [leg for leg, texts in names if any(_shows_as(t, _uncut(name)) for t in texts)]
    # GitHub adds the leg's values, though not always those that `include` extended it with.
    shown, own = matrix_values(name), matrix_values(job.name)
    rows = [(leg, own + matrix_values(f"({', '.join(_flat(leg))})")) for leg in legs]
    in_order = [leg for leg, values in rows if values[: len(shown)] == shown]
    return in_order or [leg for leg, values in rows if set(shown) <= set(values)]


def _flat(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [text for part in parts for text in _flat(part)]
    return [to_text(value)]


def _fit(job: JobSpec, display_name: str) -> tuple[int, int] | None:
    """How much of the name this job explains: its characters, then its matrix values."""
    bases = set(render(job.name, PartlyKnown(matrix=PartlyKnown(job.matrix))))
    if known_length(loose := outline(job.name)):
        bases.add(loose)
    shown = _uncut(display_name)
    forms = (form for base in bases for form in _forms(base, calls=bool(job.calls)))
    lengths = [known_length(form) for form in forms if _shows_as(form, shown)]
    if display_name == job.name:
        lengths.append(len(display_name))
    if not lengths:
        return None
    own = {value for values in job.matrix.values() for value in values}
    return max(lengths), len(own.intersection(matrix_values(display_name)))


def _forms(base: str, *, calls: bool) -> Iterator[str]:
    for form in (base, f"{base} ({ANY})"):
        yield form
        if calls:
            yield f"{form} / {ANY}"


def _shows_as(form: str, name: str) -> bool:
    # Most forms differ at the start, which is far quicker to see.
    start, other = form.partition(ANY)[0], name.partition(ANY)[0]
    return start[: len(other)] == other[: len(start)] and can_equal(form, name)


def _uncut(name: str) -> str:
    return _CUT.sub(rf"\1{ANY}", name)
