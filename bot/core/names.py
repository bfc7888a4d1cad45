"""Repositories, workflows and runs as people name them: bare, as paths, or as pasted URLs."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

_HOST = re.compile(
    r"^(?:(?:https?|ssh|git)://[^/]+/|git@[^:]+:|(?:www\.)?github\.com/)", re.IGNORECASE
)
_REPO = re.compile(r"[\w-]+/(?!\.+$)[\w.-]+", re.ASCII)
_RUN = re.compile(
    r"https?://[^/]+/(?P<repo>[^/]+/[^/]+)/actions/runs/(?P<run>\d{1,18})"
    r"(?:/attempts/(?P<attempt>\d{1,18}))?(?:/job/(?P<job>\d{1,18}))?(?:[/?#].*)?",
    re.ASCII,
)
_PULL = re.compile(
    r"https?://[^/]+/(?P<repo>[^/]+/[^/]+)/pull/(?P<number>\d{1,9})(?:[/?#].*)?", re.ASCII
)


@dataclass(frozen=True)
class PullAddress:
    repo: str
    number: int


@dataclass(frozen=True)
class RunAddress:
    repo: str
    run: int
    attempt: int | None = None
    job: int | None = None


def repo_name(text: str) -> str:
    """`owner/repo`. Raises ValueError."""
    name, is_url = _HOST.subn("", text.strip())
    if is_url:
        name = "/".join(re.split(r"[/?#]", name)[:2])
    name = name.strip("/").removesuffix(".git")
    if not _REPO.fullmatch(name):
        raise ValueError(f"{text!r} is not a repository; write owner/repo")
    return name


def without_host(text: str) -> str:
    """The path of a URL, without its query. Any other text is only trimmed."""
    path, is_url = _HOST.subn("", text.strip())
    return (re.split(r"[?#]", path)[0] if is_url else path).strip("/")


def workflow_name(text: str) -> str:
    """The file's name. Raises ValueError."""
    path = text.strip()
    if _HOST.match(path):
        path = unquote(re.split(r"[?#]", path)[0]).removesuffix("/badge.svg")
    path = re.sub(r"(?i)(\.ya?ml)@.*", r"\1", path)  # as after `uses:`
    name = re.split(r"[/\\]", path.rstrip("/"))[-1]
    if not name or _RUN.fullmatch(text.strip()):
        raise ValueError(f"{text!r} is not a workflow; write its file name, like nightly.yml")
    return name


def is_workflow_path(path: str) -> bool:
    """Whether a path of a repository lies in the folder of its workflows, or is that folder."""
    return f"{path}/".casefold().startswith(".github/workflows/")


def subject_of(repo: str, workflow: str, branch: str | None) -> str:
    """What a watch is about. Two configs may give one name to watches with different subjects."""
    return f"{repo.casefold()}:{stem(workflow)}:{branch or ''}"


def stem(file_name: str) -> str:
    return re.sub(r"\.ya?ml$", "", file_name.casefold())


def run_address(text: str) -> RunAddress | None:
    """From the URL of a run, or of one of its jobs or attempts."""
    match = _RUN.fullmatch(text.strip())
    if not match or not _REPO.fullmatch(match["repo"]):
        return None
    attempt, job = (int(digits) if digits else None for digits in match.group("attempt", "job"))
    return RunAddress(match["repo"], int(match["run"]), attempt, job)


def pull_address(text: str) -> PullAddress | None:
    """The pull request that a URL names, on any of its tabs."""
    match = _PULL.fullmatch(text.strip())
    if not match or not _REPO.fullmatch(match["repo"]):
        return None
    return PullAddress(match["repo"], int(match["number"]))
