"""The watches that exist now. They can change while the daemon runs."""

from collections.abc import Iterable, Iterator

from bot.config.watch import Watch


class WatchSet:
    """The current watches. Any thread may read them, since a change replaces them all."""

    def __init__(self, watches: Iterable[Watch]) -> None:
        self._by_name = {watch.name: watch for watch in watches}

    def __iter__(self) -> Iterator[Watch]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, watch: object) -> bool:
        return watch in self._by_name.values()

    def get(self, name: str) -> Watch | None:
        return self._by_name.get(name)

    def replace(self, watches: Iterable[Watch]) -> None:
        self._by_name = {watch.name: watch for watch in watches}
