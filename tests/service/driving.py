"""A story's daemon, driven beat by beat on the simulated clock."""

from contextlib import contextmanager
from datetime import timedelta

from bot.service.daemon import Daemon


class Driver:
    def __init__(self, story, bot, daemon):
        self.story, self.bot, self.daemon = story, bot, daemon

    def run(self, step=60, **span):
        """The requests made while that time goes by, with a beat after every `step` seconds."""
        clock, requests = self.story.clock, self.story.hub.requests
        requests.clear()
        end = clock.now() + timedelta(**span)
        while clock.now() < end:
            clock.advance(timedelta(seconds=step))
            self.daemon.settle()
        return list(requests)

    def wake(self, name="nightly"):
        self.bot.store.watches.wake([name])
        self.daemon.settle()

    def status(self, name="nightly"):
        return self.bot.store.watches.statuses([self.bot.config.watch(name)])[0]


@contextmanager
def driving(story, **options):
    """Its first passes are made already."""
    with story.bot() as bot:
        daemon = Daemon(bot, **options)
        try:
            daemon.settle()
            yield Driver(story, bot, daemon)
        finally:
            daemon.stop()


def to(ending, requests):
    return [request for request in requests if request.path.endswith(ending)]


def many(story, count):
    """That many workflows in the story's repository, each watched as `w0`, `w1` and so on."""
    names = [f"w{number}" for number in range(count)]
    watches = [{"name": name, "repo": "acme/gpu", "workflow": f"{name}.yml"} for name in names]
    story.configure({"watches": watches})
    return [story.repo.workflow(f"{name}.yml") for name in names]
