"""A nightly that a package or a commit breaks, and a stand-in that runs each commit as it is."""

import re

from bot.demo.standin import Job
from tests.experiments.breakage import SOUGHT, TAKES_A_COMMIT
from tests.story import log

OLD = {"numpy": "2.1.0", "tokenizers": "0.22.0", "torch": "2.9.0+rocm6.2", "transformers": "4.57.1"}
NEW = {"numpy": "2.2.0", "tokenizers": "0.23.0", "torch": "2.10.0+rocm6.2", "transformers": "5.3.0"}
POINTING = "ImportError: cannot import name 'LegacyCache' from 'transformers'"
SILENT = "RuntimeError: rank 3 lost its peer"
OTHER = "tests/test_moe.py::test_route"
PINS = {"pins": {"file": "constraints.txt"}}


class Drift:
    """After one green night all four packages move, or with `culprit` a commit adds a bug."""

    workflow = TAKES_A_COMMIT

    def __init__(self, story, fix=PINS, guilty=("transformers",), error=POINTING, **watch):
        self.story, self.repo, self.nightly = story, story.repo, story.nightly
        self.guilty, self.error, self.newest, self.obeys = guilty, error, OLD, True
        self.nightly.edit(self.workflow)
        self.repo.commit("Begin", {"constraints.txt": "scipy<2\n", "ring.py": "sound\n"})
        story.watch(fix=fix, **watch)
        story.hub.permit(contents="write", pull_requests="write")
        self.night()
        if guilty:
            self.newest = NEW
        else:
            self.culprit = self.repo.commit("Fuse the ring", {"ring.py": "bug\n"}, by="alice")
            self.repo.commit("Describe it", {"README.md": "A ring\n"})
        self.night()

    def night(self):
        return self.story.night(jobs=self.jobs_at(self.repo.head()))

    def installed_at(self, commit):
        pins = re.findall(r"^(\w+)==(\S+)", commit.text("constraints.txt"), re.MULTILINE)
        return self.newest | dict(pins if self.obeys else ())

    def failures_at(self, commit):
        installed = self.installed_at(commit)
        has_moved = any(installed[name] != OLD[name] for name in self.guilty)
        return [SOUGHT] if has_moved or "bug" in commit.text("ring.py") else []

    def jobs_at(self, commit):
        failed, installed = self.failures_at(commit), self.installed_at(commit)
        text = log(
            "Successfully installed " + " ".join(map("-".join, installed.items())),
            "=== test session starts ===",
            "=== short test summary info ===",
            *(f"FAILED {name} - {self.error}" for name in failed),
            f"=== {f'{len(failed)} failed, ' * bool(failed)}40 passed in 9.00s ===",
        )
        return [Job("test", failed_step="Unit tests" if failed else None, log=text)]

    def answer(self, run):
        run.finish(jobs=self.jobs_at(run.tested))

    def answer_at_once(self):
        self.nightly.on_dispatch = self.answer
        return self

    @property
    def trials(self):
        return [dispatch.run for dispatch in self.nightly.dispatches]

    @property
    def pulls(self):
        return list(self.repo.pulls.values())

    @property
    def branches(self):
        return [name for name in self.repo.git.branches if name != "main"]

    def ask(self, command):
        self.story.poll_once()
        return self.story.issue.comment("alice", command)

    def play(self, between=lambda: None):
        """Ends each trial and polls, until the fix is over. Gives its standing."""
        for _ in range(20):
            for run in self.trials:
                if not run.conclusion:
                    self.answer(run)
            self.story.wait(minutes=11)
            between()
            status = self.story.poll_once()
            assert not status.error
            if status.fix and status.fix.state != "running":
                return status.fix
        raise AssertionError(f"the fix did not end: {status.held}")
