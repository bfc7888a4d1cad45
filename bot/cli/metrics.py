"""`bot metrics`: the numbers in a file or of a watch, and their shifts."""

import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, cast

import typer

from bot.cli import session
from bot.cli.output import AsJson, fail, note, print_json
from bot.cli.series import of_a_watch, print_series
from bot.core.errors import BadFile, BadInput, BotError
from bot.core.files import typed_path
from bot.numbers.listed import ListedSeries, as_data

if TYPE_CHECKING:
    from bot.config.metrics import MetricSource
    from bot.numbers.readings import Reading

_ARCHIVES = (".zip", ".tar", ".tgz", ".gz")


def metrics(
    targets: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...|WATCH",
            help="Results, a log, a zip, a folder, a dashboard's data.js, - for stdin, or a watch.",
        ),
    ],
    match: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Read other text. It captures `value`.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="A name for what --match finds.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Keep only these values.")
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Read only these files of a zip or folder."),
    ] = None,
    better: Annotated[
        str | None, typer.Option(metavar="higher|lower", help="Which way is good.")
    ] = None,
    tolerance: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="The least shift in a history. Default: 2%."),
    ] = None,
    limit: Annotated[
        float | None, typer.Option(help="In a history, tell at once of a value past this.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the numbers in a file or of a watch, and the shifts in a history of them.

    Example: bot metrics results.json dev/bench/data.js
    """
    source = _source(
        match=match,
        name=name,
        only=only,
        files=files,
        better=better,
        tolerance=tolerance,
        limit=limit,
    )
    exit_code = 0
    for target in targets:
        try:
            series = _read(target, source)
        except BotError as error:
            fail(error)
            exit_code = max(exit_code, error.exit_code)
            continue
        if as_json:
            print_json(as_data(target, series))
        else:
            print_series(target, series)
    raise typer.Exit(exit_code)


def _source(**options: Any) -> "MetricSource":
    """Checks the options as the config would. Local files are read as an artifact is."""
    from pydantic import ValidationError

    from bot.config.metrics import MetricSource

    try:
        return MetricSource(artifact="*", **options)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(
            f"--{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}"
        ) from None


def _read(target: str, source: "MetricSource") -> list[ListedSeries]:
    from bot.numbers import readers as numbers

    path = typed_path(target)
    if target != "-" and not path.exists() and not session.names_a_file(target):
        return of_a_watch(target, source.only)
    try:
        if path.is_dir():
            return _listed(numbers.read_files(_files_in(path, source), target, source))
        with _opened(target, path) as file:
            if numbers.is_history(file):
                return _backtest(file, target, source)
            if path.suffix.lower() in _ARCHIVES or zipfile.is_zipfile(file):
                return _listed(numbers.read_artifact(file, target, source))
            return _listed(numbers.read_file(file, target, source))
    except OSError as error:
        raise BadFile(error.filename or target, None, f"cannot be read: {error.strerror}") from None


def _opened(target: str, path: Path) -> BinaryIO:
    """The file, or a copy of it if it is a pipe, since the readers seek."""
    file = sys.stdin.buffer if target == "-" else path.open("rb")
    if file.seekable():
        return file
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    return cast(BinaryIO, copy)


def _files_in(folder: Path, source: "MetricSource") -> Iterator[tuple[str, BinaryIO]]:
    from bot.core.globs import matches_path
    from bot.numbers.readers import DEFAULT_FILES

    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder).as_posix()
        if path.is_file() and any(
            matches_path(inner, glob) for glob in source.files or DEFAULT_FILES
        ):
            with path.open("rb") as file:
                yield inner, file


def _listed(reading: "Reading") -> list[ListedSeries]:
    if not reading.values:
        raise BadInput("; ".join(reading.problems))
    for problem in reading.problems:
        note(problem)
    return [ListedSeries(value) for value in reading.values]


def _backtest(file: BinaryIO, target: str, source: "MetricSource") -> list[ListedSeries]:
    from bot.numbers.detector import Criteria
    from bot.numbers.readers import read_history
    from bot.numbers.readers.directions import is_time_or_rate
    from bot.numbers.shifts import judge

    listed = []
    for series in read_history(file, target, source):
        latest = series.latest
        is_timed = is_time_or_rate(latest.name, latest.unit)
        summary = judge(
            series.points, Criteria(latest.better, source.tolerance, source.limit, is_timed)
        )
        history = [value for _, value in series.points]
        listed.append(ListedSeries(latest, history, summary.shifts, summary.state.regression))
    if not listed:
        raise BadFile(target, None, "has no values" + (" that fit --only" if source.only else ""))
    return listed
