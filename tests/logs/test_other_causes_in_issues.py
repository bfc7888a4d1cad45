"""The other causes in an issue."""

from tests.story import broken, log


def test_a_close_second_cause_is_in_the_fold(story):
    story.night(jobs=[broken(log=log("error: the cache of @bob is stale", "KeyError: 'lr'"))])
    story.poll()
    fold = story.issue.body.partition("<details>")[2].partition("</details>")[0]
    assert "Also in the log:\n- Line " in fold
    assert ": `error: the cache of @bob is stale`" in fold
