"""Tries whether the template of a workflow's create-an-issue step can serve the bot too."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bot.config.watch import IssueOptions, Watch
from bot.core.errors import BadFile
from bot.core.files import decode
from bot.github import repos
from bot.onboarding.templates import SampleIssue, render_sample
from bot.reconcile.collect import Collector
from bot.render.templates import Templates


@dataclass(frozen=True)
class Adoption:
    """The template that the workflow's create-an-issue step uses."""

    path: str
    text: str
    tried: SampleIssue


def try_adoption(collector: Collector, watch: Watch, path: str) -> Adoption:
    """Renders the template at `path` for the watch as it is now. Raises BadFile."""
    api, repository = collector.catalog.repository(collector.github.watched(watch))
    path = re.sub(r"^(?:\$\{\{ *github\.workspace *\}\}/|\./)+", "", path)
    if "${{" in path or ".." in path.split("/") or path.endswith("/"):
        raise BadFile(path, None, "is not a fixed path in the repository")
    if not (found := repos.file(api, path, repository.default_branch)):
        raise BadFile(path, None, f"is not on {repository.default_branch}")
    text = decode(found[1], path)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.md")
        copy.write_text(text, encoding="utf-8")
        collected = collector.look_now(
            watch.model_copy(update={"issue": IssueOptions(template=copy.name)})
        )
        try:
            tried = render_sample(Templates(None, copy.parent), collected)
        except BadFile as error:
            raise BadFile(path, error.line, error.problem) from None
    if not tried.title and not tried.unset_in_title:
        raise BadFile(path, None, "its title renders empty")
    return Adoption(path, text, tried)
