"""Saves a bisect in mid-flight: `python -m tests.upgrades.bisect_history NAME`.

Its first trial has an answer. The process died just after it had sent the second.
"""

import json
import sys
from pathlib import Path

from tests.experiments.breakage import BY_BRANCH, Breakage
from tests.faults.trouble import killed
from tests.upgrades.history import save

BISECTS = Path(__file__).parent / "bisects"


def killed_in_its_second_trial(story):
    scene = Breakage(story, BY_BRANCH)
    story.poll_once()
    story.issue.comment("alice", "/bot bisect")
    story.poll_once()
    scene.answer(scene.probes[0])
    with killed("POST", "*/dispatches", after=True):
        story.poll_once()
    runs = [{"id": run.id, "commit": run.commit.sha} for run in scene.probes]
    return {"runs.json": json.dumps(runs, indent=1) + "\n"}


if __name__ == "__main__":
    save(BISECTS / sys.argv[1], killed_in_its_second_trial)
