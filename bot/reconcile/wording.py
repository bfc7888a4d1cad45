"""Puts an issue together: the watch's template, then the evidence, within GitHub's limits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from bot.config.watch import IssueOptions
from bot.failures.context import FailureData
from bot.health.records import State
from bot.issues import section
from bot.issues.assessment import Assessment
from bot.issues.records import Marker
from bot.issues.section import MAX_COMMENT, room_for
from bot.launches.retry_rules import Withheld
from bot.reconcile.context import issue_context, news_context
from bot.render.markdown import fit, without_backlinks
from bot.render.templates import Data, Heading, Templates

MAX_LABELS = 100
SHORTER_LISTS = (0.5, 0.2, 0.05)  # shares of the usual length, tried in turn


@dataclass(frozen=True)
class WatchWording:
    """Everything there is to say about a watch, ready to be worded."""

    templates: Templates
    assessment: Assessment
    withheld: Withheld | None = None

    def heading(self, marker: Marker) -> Heading:
        options, context = self.assessment.watch.issue, self.context(marker)
        own = self.templates.heading(options.template, context)
        return replace(
            own,
            title=own.title or self.templates.heading(IssueOptions().template, context).title,
            labels=tuple(dict.fromkeys((*own.labels, *options.labels)))[:MAX_LABELS],
            assignees=tuple(dict.fromkeys((*own.assignees, *options.assignees))),
        )

    def titles(self, marker: Marker) -> Iterator[str]:
        for state, detail in (*((one, "") for one in State), (State.DISABLED, "removed")):
            verdict = replace(self.assessment.verdict, state=state, detail=detail)
            assessment = replace(self.assessment, verdict=verdict)
            title = replace(self, assessment=assessment).heading(marker).title
            yield from (title, title.replace(" is overdue", " did not run"))  # as it was until 0.4

    def section(self, marker: Marker, others_length: int = 0) -> str:
        """Shortened to leave room for the characters that people have written around it."""
        context = self.context(marker)
        opening = self._contained(
            self.templates.body(self.assessment.watch.issue.template, context)
        )
        room = room_for(marker, others_length)
        evidence = self._with_lists_to_fit("evidence.md", context, room - len(opening) - 2)
        opening = fit(opening.strip(), max(room // 2, room - len(evidence) - 2))
        text = f"{opening}\n\n{fit(evidence, room - len(opening) - 2)}"
        return section.fence(marker, text if room > 0 else "")

    def comment(self, marker: Marker) -> str:
        news = partial(news_context, self.assessment, marker)
        text = self._with_lists_to_fit("comment.md", self.context(marker), MAX_COMMENT, news)
        return fit(text, MAX_COMMENT)

    def other_comment(self, template: str, marker: Marker) -> str:
        """A comment that is not the issue's news, such as an experiment's result."""
        return fit(self._part(template, self.context(marker)), MAX_COMMENT)

    def context(self, marker: Marker) -> Data:
        context = issue_context(self.assessment, marker, self.withheld)
        context["failures"] = self._failures
        context["env"] |= {
            name: self.templates.value(text, context, f"issue.env.{name}")
            for name, text in self.assessment.watch.issue.env.items()
        }
        return context

    @cached_property
    def _failures(self) -> Data:
        """The variable `failures`, which is costly to make and the same for any marker."""
        public = self.assessment.public
        return FailureData(public.evidence, public.snapshot.repository.url).of_the_issue(
            public.snapshot.now
        )

    def _with_lists_to_fit(
        self, name: str, context: Data, room: int, more: Callable[[float], Data] = lambda _: {}
    ) -> str:
        """Names fewer failures where the text is too long, so that its end is not cut off.

        `more` gives further variables, with their lists at that share of the usual length.
        """
        text = self._part(name, context | more(1))
        for share in SHORTER_LISTS:
            if len(text) <= room:
                break
            public = self.assessment.public
            shorter = FailureData(public.evidence, public.snapshot.repository.url, share)
            lists = more(share) | {"failures": shorter.of_the_issue(public.snapshot.now)}
            text = self._part(name, context | lists)
        return text

    def _part(self, name: str, context: Data) -> str:
        """Includes that have nothing to say leave blank lines behind."""
        return self._contained(re.sub(r"\n{3,}", "\n\n", self.templates.part(name, context)))

    def _contained(self, text: str) -> str:
        watched = self.assessment.snapshot.repository
        if watched.id != self.assessment.tracker.repository.id:
            text = without_backlinks(text, watched.url.rsplit("/", 2)[0])
        return section.without_markers(text)
