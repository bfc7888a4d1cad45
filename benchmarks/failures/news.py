"""Judges the bot's comments: whether each one is news, and which spells it tells of."""

from collections import Counter

from benchmarks.failures.history import UNIT, is_test, message
from benchmarks.failures.said import Post
from benchmarks.failures.truth import Spell, Truth

LONGEST_LIST = 10


class Reader:
    """Someone who reads every comment, and remembers what they have been told."""

    def __init__(self, truth: Truth) -> None:
        self._truth = truth
        self.told: dict[Spell, int] = {}  # The night on which each was last told.
        self._told_as_flaky: set[tuple[str, str]] = set()
        self._state = (False, False)  # Whether a leg waits, and whether anything fails.
        self._state_is_news = False

    def begin_night(self) -> None:
        truth = self._truth
        self._told_as_flaky = {
            (subject, error)
            for subject, error in self._told_as_flaky
            if truth.may_be_flaky(subject, error) and not truth.is_renamed_tonight(subject)
        }
        was_waiting, state = self._state[0], (truth.is_waiting, bool(truth.failing))
        if state != self._state and (was_waiting or truth.is_waiting):
            self._state_is_news = True
        elif not was_waiting:
            self._state_is_news = False
        self._state = state

    def objection(self, post: Post) -> str | None:
        """Takes in a post, and says why it is false if it is."""
        if "Recovered" in post.text and not post.opens_issue:
            red = self._truth.what_is_red
            return red and f"it says Recovered, but {red}"
        named = self._named(post)
        spells = named + self._counted(post, named)
        news = [spell for spell in spells if self._take(spell, post, alone=len(spells) == 1)]
        if not news:
            return None if self._has_other_news(post) else "it tells nothing new"
        if post.opens_issue or post.has_word("known"):
            return None  # It may name old failures for what they are.
        if post.has_word("flaky"):
            news += [
                s for s in named if s not in news and self._truth.may_be_flaky(s.subject, s.error)
            ]
        victims = self._victims(post)
        if old := post.tests - victims - {spell.subject for spell in news}:
            return f"it gives {', '.join(sorted(old))} as news"
        if post.count > (most := len(victims) + sum(len(spell.legs) for spell in news)):
            return f"it counts {post.count} failures, and at most {most} are news"
        return None

    def _named(self, post: Post) -> list[Spell]:
        text, tests = post.text, post.tests
        return [
            spell
            for spell in self._truth.spells
            if message(spell.error) in text
            and (spell.subject in tests or not is_test(spell.subject))
        ]

    def _counted(self, post: Post, named: list[Spell]) -> list[Spell]:
        """The spells that a post leaves to a count: under one error, or in a list that is cut."""
        truth = self._truth
        rest = [spell for spell in truth.spells if spell not in named and spell not in self.told]
        shown, left = Counter(s.error for s in named), Counter(s.error for s in rest)
        grouped = [
            spell
            for spell in rest
            if shown[error := spell.error]
            and (post.has_word(str(left[error])) or post.has_word(str(shown[error] + left[error])))
        ]
        is_cut = len(post.tests) + sum(not is_test(s.subject) for s in named) >= LONGEST_LIST
        others = [s for s in rest if s not in grouped and (is_cut or shown[s.error])]
        others.sort(key=lambda spell: (truth.shows_late(spell), not spell.due, -spell.start))
        return grouped + others[: max(0, post.count - len(named) - len(grouped))]

    def _take(self, spell: Spell, post: Post, *, alone: bool) -> bool:
        """Notes that a spell has been told, and returns whether that was news."""
        truth, night = self._truth, self._truth.night.number
        flakes = truth.may_be_flaky(spell.subject, spell.error) and not truth.may_be_broken(spell)
        plainly = flakes and truth.must_be_flaky(spell)
        # In a comment on several failures, the word may be meant for another one.
        below = post.text.partition(message(spell.error))[2].partition("\n")[2]
        is_only_below = not alone and _flaky_words(below) == _flaky_words(post.text)
        if post.has_word("flaky") and not is_only_below and (plainly or (flakes and alone)):
            return self._take_as_flaky(spell)
        troubles = [track.results[-1].trouble for track in spell.legs.values()]
        if all(trouble.undone_by == "retry" for trouble in troubles):
            return False
        if plainly and not any(trouble.real for trouble in troubles):
            return False
        if spell in self.told and not self.told[spell] < spell.spread_on == night:
            return False
        self.told[spell] = night
        return True

    def _take_as_flaky(self, spell: Spell) -> bool:
        varies = any(track.may_vary(self._truth.night.number) for track in spell.legs.values())
        key = (spell.subject, "any error" if varies else spell.error)
        is_news = key not in self._told_as_flaky
        self._told_as_flaky.add(key)
        return is_news

    def _has_other_news(self, post: Post) -> bool:
        """A leg has begun or ceased to wait, or a job has broken whose report is yet to come."""
        truth = self._truth
        if self._state_is_news:
            self._state_is_news = False
            return True
        untold = any(UNIT in spell.legs and spell not in self.told for spell in truth.spells)
        names_it = any(job.leg == UNIT and f"`{job.name}`" in post.text for job in truth.work)
        return truth.night.late_reports and untold and names_it

    def _victims(self, post: Post) -> set[str]:
        """The tests that a machine took with it tonight, if the post is about that."""
        return {
            case.test.function
            for job in self._truth.work
            if job.cause and message(job.cause.error) in post.text
            for case in job.cases
        }


def _flaky_words(text: str) -> int:
    return text.casefold().count("flaky")
