"""Finds, checks and renders templates. Values are escaped unless they are marked as Markup."""

import re
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import ChainableUndefined, FunctionLoader, Template, TemplateSyntaxError, Undefined
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from bot.core.bundled import bundled
from bot.core.durations import format_duration
from bot.core.errors import BadFile, BotError, did_you_mean
from bot.core.files import read_text
from bot.core.redact import mask_tokens, redact
from bot.core.sparkline import figure
from bot.core.yaml import Document, parse_yaml
from bot.render import markdown
from bot.render.dates import format_date

Data = dict[str, Any]
Context = Mapping[str, Any]

MAX_TITLE = 256
MAX_LABEL = 50

_BUNDLED = "bundled:"  # before a file's name, asks for the bundled file even if it is overridden
_MACRO = re.compile(r"\{%[-+]?\s*macro\s+(\w+)")
_FRONT_MATTER = re.compile(
    r"(\s*---[ \t]*\n.*?)^(?:---|\.\.\.)[ \t]*$\s*", re.DOTALL | re.MULTILINE
)


@dataclass(frozen=True)
class Heading:
    """An issue's title, labels, assignees and milestone. All but the title are set only once."""

    title: str
    labels: tuple[str, ...] = ()
    assignees: tuple[str, ...] = ()
    milestone: int | None = None


class Templates:
    """The bundled templates, with the user's own laid over them."""

    def __init__(
        self,
        overrides: Path | None = None,
        beside: Path | None = None,
        dashboard: str | None = None,
    ) -> None:
        """`beside` is the config's folder, to which a template's path may be relative."""
        self._folders = [folder for folder in (overrides, bundled("issue_templates")) if folder]
        self._beside, self._dashboard = beside, dashboard
        self._source = cache(self._read)  # so that an edit cannot take effect half-way
        self._front_matter = cache(self._parse_front_matter)
        # An issue's own template keeps its white space, as it does under create-an-issue.
        self._issues = self._environment(markdown.escape, keep_trailing_newline=True)
        self._parts = self._environment(markdown.escape, trim_blocks=True, lstrip_blocks=True)
        self._plain = self._environment(markdown.defuse)

    def failure_page(self, failure_id: str) -> str:
        """The address of a failure's page, or nothing if the dashboard's is not known."""
        return f"{self._dashboard}/failures/{quote(failure_id)}" if self._dashboard else ""

    def check(self, issue_templates: Sequence[str]) -> None:
        """Raises BadFile for the first fault, so that it shows at the start and not at night."""
        for fault in self.faults(issue_templates):
            raise fault

    def faults(self, issue_templates: Sequence[str]) -> Iterator[BadFile]:
        """Yields a fault for each broken template, overrides included."""
        *overrides, own = self._folders
        replaced = [path.name for folder in overrides for path in sorted(folder.glob("*.md"))]
        for name in dict.fromkeys([*issue_templates, *(n for n in replaced if (own / n).exists())]):
            try:
                with self._blamed(name):
                    self._issues.get_template(name)
                if name in issue_templates:
                    self._front_matter(name)
            except BadFile as fault:
                yield fault

    def heading(self, name: str, context: Context) -> Heading:
        document, fields = self._front_matter(name)

        def values(key: str) -> list[str]:
            try:
                return [redact(value.render(context)).strip() for value in fields.get(key, ())]
            except Exception as error:
                raise document.error([key], f"{key}: {error}") from None

        def listed(key: str) -> Iterator[str]:
            commas = isinstance(document.data.get(key), str)
            for value in values(key):
                yield from filter(None, map(str.strip, value.split(",") if commas else [value]))

        milestone = "".join(values("milestone"))
        if milestone and not re.fullmatch(r"[0-9]{1,9}", milestone):
            raise document.error(["milestone"], "milestone: should be its number, not its name")
        return Heading(
            title=" ".join(values("title")[0].split())[:MAX_TITLE],
            labels=tuple(label[:MAX_LABEL] for label in listed("labels")),
            assignees=tuple(login.removeprefix("@") for login in listed("assignees")),
            milestone=int(milestone) if milestone else None,
        )

    def body(self, name: str, context: Context) -> str:
        with self._blamed(name):
            return mask_tokens(self._issues.get_template(name).render(context))

    def part(self, name: str, context: Context) -> str:
        """Renders one of the bot's own templates, or the file that overrides it."""
        with self._blamed(name):
            return mask_tokens(self._parts.get_template(name).render(context)).strip()

    def value(self, text: str, context: Context, source: str) -> Markup:
        """Renders a value from the config, which may be a template."""
        with self._blamed(source):
            rendered = self._plain.from_string(text).render(context) if "{{" in text else text
        return Markup(redact(rendered))

    def _environment(self, protect: Callable[[str], str], **options: Any) -> SandboxedEnvironment:
        def finalize(value: object) -> Markup:
            if value is None or isinstance(value, Undefined):
                return Markup()
            if isinstance(value, bool):
                return Markup(str(value).lower())
            return value if isinstance(value, Markup) else Markup(protect(str(value)))

        environment = SandboxedEnvironment(
            loader=FunctionLoader(self._load),
            undefined=ChainableUndefined,
            autoescape=True,  # so that what a macro has rendered is not escaped again
            finalize=finalize,
            **options,
        )
        environment.filters.update(
            date=format_date,
            duration=format_duration,
            figure=lambda number, digits=6: "" if number is None else figure(number, digits),
            code=markdown.code,
            block=markdown.block,
            page=lambda failure_id: Markup(self.failure_page(str(failure_id))),
        )
        return environment

    def _read(self, name: str) -> tuple[Path, str]:
        for folder in (*self._folders, self._beside):
            if folder and (path := folder / name.replace("\\", "/")).is_file():
                return path, read_text(path)
        names = [path.name for folder in self._folders for path in folder.glob("*.md")]
        raise BadFile(name, None, f"no such template{did_you_mean(name, names)}")

    def _load(self, name: str) -> tuple[str, str, None]:
        """Gives Jinja a template's source.

        Its front matter becomes a comment of as many lines, so that errors name the right line.
        """
        if name.startswith(_BUNDLED):
            path = self._folders[-1] / name.removeprefix(_BUNDLED)
            return read_text(path), str(path), None
        path, text = self._source(name)
        if front := _FRONT_MATTER.match(text):
            text = "{#" + "\n" * front[0].count("\n") + "#}" + text[front.end() :]
        return text + self._macros_left_out(name, text), str(path), None

    def _macros_left_out(self, name: str, text: str) -> str:
        """Tags that give a file of macros those of the bundled file which it does not define."""
        own = self._folders[-1] / name
        if not name.endswith("words.md") or not own.is_file():
            return ""
        lacking = sorted(set(_MACRO.findall(read_text(own))) - set(_MACRO.findall(text)))
        tags = "".join(f"{{% set {macro} = bundled.{macro} %}}" for macro in lacking)
        return f'{{% import "{_BUNDLED}{name}" as bundled %}}{tags}' if lacking else ""

    def _parse_front_matter(self, name: str) -> tuple[Document, dict[str, list[Template]]]:
        path, text = self._source(name)
        front = _FRONT_MATTER.match(text)
        document = parse_yaml(front[1].lstrip(" \t") if front else "", path)
        if not isinstance(document.data, dict) or not isinstance(document.data.get("title"), str):
            raise BadFile(path, 1, "needs front matter between two lines of ---, with a `title:`")
        fields = {}
        for key in ("title", "labels", "assignees", "milestone"):
            value = document.data.get(key) or ""
            items = value if isinstance(value, list) else [value]
            if not all(isinstance(item, str | None) for item in items):
                raise document.error([key], f"{key}: should be text, or a list of it")
            try:
                fields[key] = [self._plain.from_string(item or "") for item in items]
            except TemplateSyntaxError as error:
                raise document.error([key], f"{key}: {error.message}") from None
        return document, fields

    @contextmanager
    def _blamed(self, name: str) -> Iterator[None]:
        """Turns any error in the block into a BadFile that names the template and its line."""
        try:
            yield
        except BotError:
            raise
        except TemplateSyntaxError as error:
            raise BadFile(error.filename or name, error.lineno, error.message or "") from None
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if not frame.filename.endswith(".py")]
            source, line = (own[-1].filename, own[-1].lineno) if own else (name, None)
            raise BadFile(source, line, f"{type(error).__name__}: {error}") from None
