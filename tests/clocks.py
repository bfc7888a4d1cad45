"""A clock that is wrong."""

from datetime import datetime, timedelta

from bot.core.clock import Clock


class SkewedClock(Clock):
    """The clock of a host that is `ahead` of the `true` time."""

    def __init__(self, true: Clock, ahead: timedelta) -> None:
        self._true, self.ahead = true, ahead

    def host_time(self) -> datetime:
        return self._true.now() + self.ahead

    def signing_time(self) -> datetime:
        return super().signing_time() + self.ahead

    def sleep(self, seconds: float) -> None:
        self._true.sleep(seconds)
