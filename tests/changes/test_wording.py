"""What an issue says of moved commits, changed hardware, and strong and weak suspects."""

from tests.failures.suites import MOE, lead, pytest_job

LIKELY, RELATED = "Most likely", "ommits that may be related"
IMPORT_ERROR = "ImportError: cannot import name 'Cache' from 'tokenlib'"


def told(story, green, red, error, *paths):
    story.night(jobs=[pytest_job((), before=green)])
    story.poll_once()
    for path in paths:
        story.repo.commit(f"Change {path}", files=[path])
    story.night(jobs=[pytest_job({MOE: error}, before=red)])
    story.poll_once()
    return lead(story.issue.body)


def test_a_clone_that_the_error_points_to_is_blamed_and_weak_suspects_are_not(story):
    green, red = (["Cloning into 'tokenlib'...", sha] for sha in ("1cc453d33", "9e2b07a41"))
    text = told(story, green, red, IMPORT_ERROR, "src/cache.py", "src/moe/gate.py")
    assert "The error points to `tokenlib` 1cc453d33 → 9e2b07a41." in text
    assert LIKELY not in text
    assert RELATED not in text


def test_other_hardware_is_said_before_the_commits_and_only_once(story):
    green, red = (["GPU 0: NVIDIA " + model] for model in ("L4", "A10G"))
    text = told(story, green, red, "assert 0", "src/moe/gate.py")
    said = "**The hardware changed in the same run:** `GPU` NVIDIA L4 → NVIDIA A10G."
    assert text.index(said) < text.index("1 commit")
    assert text.count("A10G") == 1
    assert RELATED not in text


def test_only_a_strong_suspect_is_called_most_likely(story):
    own_file = MOE.partition("::")[0]
    text = told(story, [], [], "assert 0", own_file, "src/moe/gate.py")
    places = [text.index(part) for part in (LIKELY, f"Change {own_file}", RELATED, "Change src/")]
    assert places == sorted(places)
