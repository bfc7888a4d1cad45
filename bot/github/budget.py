"""How much of the quota and of its time a pass may spend on details that no verdict needs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from bot.github.quota import Quota

# Shares of the hour's quota that are left.
LOW = 0.25
SCARCE = 0.1
RESERVE = 0.05  # below it, only people's commands and webhooks are served
# Shares of the hour's quota, up to which it may go to jobs that only the dashboard shows.
FOR_HISTORY, FOR_BACKLOG = 0.3, 0.7
HEAD_START = 0.05
REQUESTS_FOR_AN_ISSUE = 20  # set aside for each watch that still waits for its pass
SECONDS_TO_FILL_IN = 600.0


class Detail(Enum):
    """A kind of optional read. Its value is the share of the hour's quota to leave unspent."""

    PRESENT = 0.3  # about the deciding run: its other logs, its commits, the run before it
    PAST = 0.5  # about older runs, which date failures and fill the dashboard


# The past is read first, so it must leave the present some time.
SECONDS_BEFORE_A_FIRST_ISSUE = {Detail.PRESENT: 8.0, Detail.PAST: 5.0}


@dataclass
class Budget:
    """The quota and time that one pass may still spend on optional reads."""

    waiting: Callable[[], int] = lambda: 0  # how many other watches wait for a pass
    fleet: int = 0  # how many watches the rest of the hour's quota has to serve
    seconds: dict[Detail, float] = field(
        default_factory=lambda: {Detail.PRESENT: 120.0, Detail.PAST: 10.0}
    )
    refusals: int = 0
    out_of_time: bool = False
    _began: float = field(default_factory=time.monotonic)

    @classmethod
    def unhurried(cls) -> "Budget":
        """A budget for a command, which has the time to fill in a watch's past."""
        return cls(seconds=dict.fromkeys(Detail, SECONDS_TO_FILL_IN))

    def leaves_a_second_pass(self, quota: Quota) -> bool:
        """Whether a poll may go on, with more time, where this budget has refused a detail."""
        more = self.unhurried()
        is_short = self.seconds[Detail.PRESENT] < more.seconds[Detail.PRESENT]
        return is_short and more.allows(Detail.PRESENT, quota)

    def hurry(self) -> None:
        """Cuts the time short, because an issue is waiting to be opened."""
        self.seconds = {
            one: min(self.seconds[one], SECONDS_BEFORE_A_FIRST_ISSUE[one]) for one in Detail
        }

    def grant(self, detail: Detail, seconds: float) -> None:
        """Leaves at least that much time from now on, for work that comes last in a pass."""
        spent = time.monotonic() - self._began
        self.seconds = self.seconds | {detail: max(self.seconds[detail], spent + seconds)}

    def allows(self, detail: Detail, quota: Quota, count: int = 2) -> bool:
        """Whether to read one more such detail now. `count` of them are waiting in all."""
        in_time = time.monotonic() - self._began < self.seconds[detail]
        others = self.waiting() if detail is Detail.PRESENT else self.fleet
        reserved = REQUESTS_FOR_AN_ISSUE * others / quota.limit if quota.limit else 0
        plenty = quota.share_left > detail.value + reserved
        affordable = plenty or (
            quota.share_left > Detail.PRESENT.value
            and may_read_history(count, quota.share_left, quota.hour_gone)
        )
        self.out_of_time |= affordable and not in_time
        self.refusals += not (in_time and affordable)
        return in_time and affordable


def no_details() -> Budget:
    """A budget that allows only the reads which the verdict needs."""
    return Budget(seconds=dict.fromkeys(Detail, 0.0))


def may_read_history(unread: int, quota_left: float, hour_gone: float) -> bool:
    """Whether there is quota to spare for the jobs of past runs.

    There is while spending is below an even rate, so a busy hour leaves them to a quiet one.
    """
    share = FOR_BACKLOG if unread > 1 else FOR_HISTORY
    return 1 - quota_left < HEAD_START + (share - HEAD_START) * hour_gone
