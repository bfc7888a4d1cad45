"""Runs the steps of action.yml as GitHub's runner would, with a cache that can fail."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import yaml

from bot.action.poll import main
from bot.demo.standin.world.repos import CacheEntry

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOW = (ROOT / "deploy/nightly-health.yml").read_text()
OWN_PATH = ".github/workflows/nightly-health.yml"


@dataclass
class Outcome:
    code: int
    log: str
    summary: str


class Runner:
    """Runs the shell steps for real only `with_shell`. Otherwise the poll runs in this process."""

    def __init__(self, story, *, with_shell=False):
        self.story, self.with_shell = story, with_shell
        self.restore_fails = self.save_fails = False
        self.saved = []  # the folder of each cache entry
        self.workspace = Path(mkdtemp(dir=story.folder))
        self.workflow = story.repo.workflow("nightly-health.yml", WORKFLOW)
        granted = yaml.safe_load(WORKFLOW)["jobs"]["poll"]["permissions"]
        levels = {name.replace("-", "_"): level for name, level in granted.items()}
        self.token = story.hub.actions_token(story.repo, **levels)

    def run(self, event_name="schedule", event=None, ref="refs/heads/main", **inputs):
        temp = Path(mkdtemp(dir=self.story.folder))
        (temp / "event").write_text(json.dumps(event or {}))
        defaults = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
        given = defaults | {name.replace("_", "-"): value for name, value in inputs.items()}
        self.values = {"github.token": self.token, "runner.temp": str(temp), "github.ref": ref}
        self.values |= {"github.run_id": temp.name, "github.run_attempt": "1"}
        self.values |= {f"inputs.{name}": self.filled(value) for name, value in given.items()}
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("BOT_", "GITHUB_"))}
        environment = inherited | {
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_API_URL": self.story.hub.url,
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(temp / "event"),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_REF": ref,
            "GITHUB_REPOSITORY": "acme/gpu",
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_WORKFLOW": "Nightly health",
            "GITHUB_WORKFLOW_REF": f"acme/gpu/{OWN_PATH}@{ref}",
            "RUNNER_TEMP": str(temp),
        }
        code, log = 0, ""
        for step in ACTION["runs"]["steps"]:
            if not self.is_due(step, failed=bool(code)):
                continue
            if "uses" in step:
                options = {name: self.filled(str(value)) for name, value in step["with"].items()}
                outputs = self.use(step["uses"].partition("@")[0], options)
            else:
                (temp / "output").write_text("")
                own = {name: self.filled(value) for name, value in step["env"].items()}
                code, printed = self.shell(step, environment | own)
                log += printed
                outputs = dict(re.findall(r"(.+)=(.*)", (temp / "output").read_text()))
            self.values |= {f"steps.{step.get('id')}.outputs.{k}": v for k, v in outputs.items()}
        summary = temp / "summary"
        return Outcome(code, log, summary.read_text() if summary.exists() else "")

    def filled(self, text):
        def value(match):
            return next(filter(None, map(self.values.get, match[1].split(" || "))), "")

        return re.sub(r"\$\{\{ (.+?) \}\}", value, text)

    def is_due(self, step, failed):
        if "if" not in step:
            return not failed
        name, wanted = re.fullmatch(r"always\(\) && (\S+) == '(.*)'", step["if"]).groups()
        return self.values.get(name) == wanted

    def use(self, action, options):
        caches = self.story.repo.caches
        if action == "actions/setup-python":
            return {"python-path": sys.executable}
        if action == "actions/cache/save":
            if not self.save_fails:  # the real one only warns
                self.saved.append(shutil.copytree(options["path"], f"{options['path']}-saved"))
                now = self.story.clock.now()
                caches.append(CacheEntry(options["key"], self.values["github.ref"], now))
            return {}
        assert action == "actions/cache/restore"
        if self.restore_fails or not caches:
            return {}
        assert caches[-1].key.startswith(options["restore-keys"])
        shutil.copytree(self.saved[-1], options["path"])
        return {"cache-matched-key": caches[-1].key}

    def shell(self, step, environment):
        if self.with_shell:
            command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(
                command, env=environment, cwd=self.workspace, capture_output=True, text=True
            )
            return done.returncode, done.stdout + done.stderr
        if step.get("id") != "poll":
            return 0, ""
        log = io.StringIO()
        with patch.dict(os.environ, environment, clear=True), chdir(self.workspace):  # noqa: SIM117
            with redirect_stdout(log):
                return main(), log.getvalue()
