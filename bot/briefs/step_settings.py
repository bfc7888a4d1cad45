"""Works out what a step's `working-directory` and `env:` were, as far as a command may repeat them.

Only the workflow file has the folder, and only the log has the values that the step really got.
"""

import re
from collections.abc import Iterable, Mapping

from bot.core.redact import clean
from bot.failures.reproduction import StepSettings
from bot.logs.tests.shell import without_secrets
from bot.workflow.expressions import outline
from bot.workflow.holes import can_equal
from bot.workflow.scripts import Script

_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_OF_A_SECRET = re.compile(
    r"(?i)(?:key|token|secret|pass|passw\w+|passphrase|pwd|cred\w*|auth|dsn|salt|cookie|webhook"
    r"|private|(?<![a-z])pat)s?(?![a-z])"
)
# An action such as setup-python notes where it has put its tool. That is the job's setup.
_WHERE_A_TOOL_IS = re.compile(r"[^:]*/(?:hostedtoolcache/|_tool/|__t/|_temp/setup-)[^:]*")
_WORKSPACE = re.compile(r"^\$\{\{ *github\.workspace *\}\}")


def step_settings(
    echoed: str, printed: Mapping[str, str] | None, scripts: Iterable[Script]
) -> StepSettings:
    """`echoed` and `printed` are the script and the variables that the step's log shows.

    Nothing is known unless all the job's steps with that script come to the same.
    """
    fitting = (one for one in scripts if can_equal(_as_echoed(one.text), echoed.strip()))
    found = {_settings(one, printed) for one in fitting} if printed is not None else set()
    return found.pop() if len(found) == 1 else StepSettings()


def _as_echoed(script: str) -> str:
    lines = (line.rstrip() for line in without_secrets(clean(script)).strip().splitlines())
    return outline("\n".join(lines))


def _settings(script: Script, printed: Mapping[str, str]) -> StepSettings:
    folder = _WORKSPACE.sub(".", script.folder or "")
    if not folder or re.search(r"[$\\]|^[/~-]", folder):
        folder = ""
    # An earlier step can change a variable through GITHUB_ENV, so the log must agree.
    kept = {
        name: value
        for name, value in printed.items()
        if script.variables.get(name) == value and _is_plain(name, value)
    }
    lacking = [
        name
        for name, value in printed.items()
        if name not in kept and not _WHERE_A_TOOL_IS.fullmatch(value)
    ]
    is_whole = bool(folder) and not lacking and not script.has_others
    return StepSettings(folder or ".", tuple(kept.items()), is_whole)


def _is_plain(name: str, value: str) -> bool:
    is_secret = _OF_A_SECRET.search(name) or without_secrets(clean(value)) != value
    return bool(_NAME.fullmatch(name)) and value.isprintable() and not is_secret
