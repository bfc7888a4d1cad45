"""Pushes to main, and runs on pull requests, half an hour apart."""


def push(story, *jobs):
    story.repo.commit("Change something", ["src/a.py"])
    story.wait(minutes=30)
    return story.nightly.run(jobs=jobs)


def run_on(story, pull, *jobs, workflow=None):
    story.wait(minutes=30)
    return (workflow or story.nightly).run(jobs=jobs, pull_request=pull)


def opened(story, *jobs):
    """A pull request from a fork, whose run has those jobs."""
    pull = story.repo.pull_request(fork=True)
    run_on(story, pull, *jobs)
    return pull
