"""What the steps share: the sandbox, the bot as a process, and what earlier steps have made."""

import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

from tests.live.facts import Broken, Untried, same
from tests.live.sandbox import NAME, ROOM, WORKFLOW_URL

ROOT = Path(__file__).parents[2]
MOST_PROBES, MOST_TRIALS = 4, 2


def room(lamp="on", door="shut"):
    """The file under test. Its two settings are far enough apart for git to merge changes."""
    return {ROOM: f"lamp={lamp}\n" + "#\n" * 5 + f"door={door}\n"}


class Scene:
    def __init__(self, sandbox, score, folder):
        self.sandbox, self.api, self.folder = sandbox, sandbox.api, folder
        self.fact, self.pace, self.until = score.fact, sandbox.pace, sandbox.pace.until
        self.watch = f"{NAME}-{secrets.token_hex(4)}"  # a new name reopens no earlier issue
        self.green = self.red = self.issue = self.pull = None
        self.commits = []  # since the green run; the middle one is the culprit
        watch = {
            "name": self.watch,
            "repo": self.api.repo,
            "workflow": f"{NAME}.yml",
            "events": ["workflow_dispatch"],
            "tests": {"artifacts": "junit"},
            "bisect": {"branch": f"{NAME}/bisect", "max_runs": MOST_PROBES},
            "fix": {"branch": f"{NAME}/fix", "max_runs": MOST_TRIALS},
        }
        config = {"poll_interval": f"{max(1, 2 * self.pace.pause):g}s", "watches": [watch]}
        (folder / "bot.yml").write_text(json.dumps(config), encoding="utf-8")

    def needs(self, made, what):
        if not made:
            raise Untried(f"there is no {what}")
        return made

    def bot(self, *arguments, runs=1, database="bot.db", **expected):
        """Runs a command, and returns its JSON, which must have the `expected` fields.

        It has time for so many runs. It gets none of the user's own settings, such as a database,
        an App or a chat.
        """
        env = {name: text for name, text in os.environ.items() if not name.startswith("BOT_")} | {
            "GITHUB_API_URL": self.api.url,
            "GITHUB_TOKEN": self.api.token,
            "BOT_CONFIG": "bot.yml",
            "BOT_DATABASE_URL": f"sqlite:///{self.folder / database}",
            "PYTHONPATH": str(ROOT),
        }
        command = [sys.executable, "-m", "bot", *arguments, "--json"]
        limit = runs * self.pace.run
        try:
            done = subprocess.run(
                command,
                cwd=self.folder,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                timeout=limit,
            )
            printed = json.loads(done.stdout)
            same({name: printed[name] for name in expected}, expected)
            return printed
        except subprocess.TimeoutExpired as late:
            said = (late.stderr or b"").decode(errors="replace").strip()
            raise Broken(f"waited {limit:g} s for `bot {arguments[0]}`: {said}") from None
        except (json.JSONDecodeError, Broken):  # its runs will be deleted, so tell all that it said
            said = f"{done.stdout}{done.stderr}".strip()
            problem = f"exited with {done.returncode}" + f", without {expected}" * bool(expected)
            raise Broken(f"`bot {arguments[0]}` {problem}: {said}") from None

    def poll(self, **how):
        [row] = self.bot("poll", **how)["watches"]
        if row["error"]:
            raise Broken(f"`bot poll` says: {row['error']}")
        return row

    def poll_until(self, what, look):
        """Makes passes until `look` sees something in a pass's row, since GitHub's lists lag."""
        return self.until(what, lambda: look(self.poll()))

    def dispatch(self, **body):
        return self.api.send("POST", f"{WORKFLOW_URL}/dispatches", body)

    def run(self, run_id):
        return self.api.get(f"/actions/runs/{run_id}")

    def ended(self, run_id, attempt=1):
        def look():
            run = self.run(run_id)
            return run["run_attempt"] >= attempt and run["status"] == "completed" and run

        return self.until(f"attempt {attempt} of run {run_id} to end", look, self.pace.run)

    def jobs(self, run, attempt):
        """A finished attempt's jobs by name. They may be shown as ended later than their run."""

        def look():
            listed = self.api.get(f"/actions/runs/{run['id']}/attempts/{attempt}/jobs")["jobs"]
            return all(job["conclusion"] for job in listed) and {job["name"]: job for job in listed}

        return self.until(f"the jobs of run {run['id']}", look)

    def log(self, job):
        content = self.until("a log", lambda: self.api.download(f"/actions/jobs/{job['id']}/logs"))
        return content.decode().replace("\ufeff", "")

    def artifacts(self, run, name="junit"):
        return self.api.get(f"/actions/runs/{run['id']}/artifacts?name={name}")["artifacts"]

    def comments(self):
        """The texts of all the issue's comments. Their list lags, so the issue's count decides."""
        path = f"/issues/{self.issue}"
        count = self.api.get(path)["comments"]

        def look():
            listed = [each["body"] for each in self.api.each(f"{path}/comments")]
            return len(listed) >= count and listed

        return self.until("the list of comments", look) if count else []

    def wait_until_gone(self, prefix):
        """Waits until no branch begins like this."""
        path = f"/git/matching-refs/heads/{prefix}"
        self.until(f"{prefix} to go", lambda: self.api.get(path) == [])
