"""A pattern: one entry of the config that stands for many watches."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema, model_validator

from bot.config.fields import Branch, OneOrMore, Words, WorkflowName
from bot.config.watch import Watch, WatchOptions
from bot.core.globs import matches_branch, matches_name
from bot.core.names import repo_name, stem, without_host

_WILDCARD = re.compile(r"[*?\[]")


def is_glob(text: str) -> bool:
    """Whether the name of a repository or a branch has a wildcard. No real one can have any."""
    return bool(_WILDCARD.search(text))


def fixed_start(glob: str) -> str:
    """The text before the first wildcard."""
    return _WILDCARD.split(glob)[0]


def is_pattern(entry: Any) -> bool:
    """Whether an entry of `watches`, as it was typed, can stand for more than one watch."""
    if not isinstance(entry, dict):
        return False
    repo, workflow, branch = (entry.get(key) or "" for key in ("repo", "workflow", "branch"))
    return (
        (isinstance(repo, str) and is_glob(without_host(repo)))
        or (isinstance(workflow, str) and _is_file_glob(workflow))
        or (isinstance(branch, str) and is_glob(branch))
        or isinstance(_branch_list(branch), list | tuple)
    )


def _is_file_glob(workflow: str) -> bool:
    """Whether `workflow` is a glob over files. With a space, it is a display name instead."""
    return "*" in workflow and " " not in workflow.strip()


def _branch_list(value: Any) -> Any:
    """Splits `a, b` into branches. A name may hold a comma, but never a space."""
    typed_as_list = isinstance(value, str) and ", " in value
    return [name for name in value.split(",") if name.strip()] if typed_as_list else value


def _repo_glob(text: str) -> str:
    glob = without_host(text)
    if not is_glob(glob):
        return repo_name(text)
    if not re.fullmatch(r"[\w-]+/[\w.*?\[\]!-]+", glob, re.ASCII):
        raise ValueError(f"{text!r} should name one owner and its repositories, like acme/*")
    return glob


def _exclusion(text: str) -> str:
    glob = text.strip().replace("\\", "/")
    glob = re.sub(r"^(https?://[^/]+|github\.com)/|\.git$|/$", "", glob)
    glob = re.sub(r"/(actions|(blob/[^/]+/)?\.github)/workflows/", "/", glob)
    if "/" not in glob and not glob.startswith("*"):
        raise ValueError(f"{text!r} can match nothing; write owner/repo or owner/repo/file")
    return glob


class Pattern(WatchOptions):
    """One watch, or with globs or a list of branches, every watch that fits."""

    repo: Annotated[str, AfterValidator(_repo_glob)]
    """The repository as `owner/repo`, or a glob over one owner's, like `acme/*`."""
    workflow: WorkflowName
    """The workflow's file name, or a glob. `"*"` is every workflow with a schedule. A called
    workflow has no runs of its own, so watch its caller and set `jobs`."""
    branch: Annotated[OneOrMore[Branch], BeforeValidator(_branch_list)] = ()
    """The branch whose runs count. A list or a glob gives one watch for each branch. Default: the
    repository's default branch."""
    exclude: Words[
        Annotated[str, AfterValidator(_exclusion), WithJsonSchema({"type": "string"})]
    ] = ()
    """Globs over `owner/repo` and `owner/repo/file`, which a pattern leaves out."""

    @property
    def owner(self) -> str:
        return self.repo.partition("/")[0]

    @property
    def label(self) -> str:
        """The pattern in one line, for messages."""
        workflows = "every scheduled workflow" if self.workflow == "*" else self.workflow
        branches = f" on {', '.join(self.branch)}" if self.branch else ""
        return f"{self.repo} ({workflows}{branches})"

    def fits_file(self, file: str, display_name: str) -> bool:
        if not _is_file_glob(self.workflow):
            return names_workflow(self.workflow, file, display_name)
        return _fits_either_ending(file, self.workflow)

    def fits_branch(self, branch: str, default_branch: str) -> bool:
        if not self.branch:
            return branch == default_branch
        scratch = self.bisect and self.bisect.branch == branch
        is_the_bots = scratch or (self.fix and self.fix.owns(branch))
        return not is_the_bots and any(matches_branch(branch, glob) for glob in self.branch)

    def exclusions(self, repo: str, file: str = "") -> list[str]:
        """The globs in `exclude` that leave out a whole repository, or that file in it."""
        return [
            glob
            for glob in self.exclude
            if matches_name(repo, glob) or (file and _fits_either_ending(f"{repo}/{file}", glob))
        ]

    def watch(self, **own: Any) -> Watch:
        """A watch with the pattern's options, and these values of its own."""
        options: dict[str, Any] = {key: getattr(self, key) for key in WatchOptions.model_fields}
        return Watch.model_construct(**(options | own))

    @model_validator(mode="after")
    def _names_one_workflow(self) -> Self:
        if self.name and (is_glob(self.repo) or _is_file_glob(self.workflow)):
            raise ValueError("a pattern names each of its matches itself; remove `name`")
        return self


def names_workflow(typed: str, file: str, display_name: str) -> bool:
    """Whether the `workflow` of a config means that file."""
    return stem(typed) == stem(file) or typed.casefold() == display_name.casefold()


def _fits_either_ending(path: str, glob: str) -> bool:
    return any(matches_name(stem(path) + end, glob) for end in (".yml", ".yaml", ""))


@dataclass(frozen=True)
class Match:
    """A watch, and the pattern that it came from."""

    watch: Watch
    pattern: Pattern
    ended: bool = False  # its branch was deleted, or its repository archived
