"""The sandbox repository: what in it is the suite's own, how that is written, and how removed."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from tests.live.api import status
from tests.live.facts import Broken, describe

NAME = "live-check"  # in each path, branch, commit message and watch of the suite's
WORKFLOW, SCRIPT, ROOM = f".github/workflows/{NAME}.yml", f"{NAME}/test.sh", f"{NAME}/room.txt"
FILES = {
    path: (Path(__file__).parent / "files" / Path(path).name).read_text(encoding="utf-8")
    for path in (WORKFLOW, SCRIPT)
}
WORKFLOW_URL = f"/actions/workflows/{NAME}.yml"
README = "A sandbox for nightly-health-bot's `make live`.\n"
MARKER = re.compile(rf'(?m)^<!-- nightly-health-bot .*"watch":"{NAME}-[0-9a-f]{{8}}"')
MOST = 500  # items read of one list, so that a large repository is refused quickly


@dataclass
class Contents:
    files: list = field(default_factory=list)  # the suite's own, as are the next three
    branches: list = field(default_factory=list)
    issues: list = field(default_factory=list)  # with pull requests, and open or not
    runs: list = field(default_factory=list)
    foreign: list = field(default_factory=list)  # all else, in words

    def sort(self, is_own, kind, item, words):
        if is_own:
            kind.append(item)
        else:
            self.foreign.append(words)

    @property
    def leftovers(self):
        """What of the suite's own can be removed or closed, in words."""
        return [
            *self.files,
            *self.branches,
            *(issue["html_url"] for issue in self.issues if issue["state"] == "open"),
            *(run["html_url"] for run in self.runs),
        ]


class Sandbox:
    def __init__(self, api):
        self.api, self.pace = api, api.pace
        self.login = api.get(f"{api.url}/user")["login"]
        self.about = api.get("")
        self.main = self.about["default_branch"]

    def survey(self):
        """Sorts all that the repository holds into the suite's own and the rest. It only reads."""
        found, branches = Contents(), [branch["name"] for branch in self._list("/branches")]
        for name in branches:
            if name != self.main:
                found.sort(name.startswith(f"{NAME}/"), found.branches, name, f"branch {name}")
        if self.main in branches:
            self._survey_code(found)
        pulls = {pull["number"]: pull for pull in self._list("/pulls?state=all")}
        for number, issue in self._issues(pulls).items():
            if "head" in issue:
                kind, marked = "pull request", issue["head"]["ref"].startswith(f"{NAME}/")
            else:
                kind, marked = "issue", MARKER.search(issue["body"] or "")
            is_own = marked and (issue["user"] or {}).get("login") == self.login
            found.sort(is_own, found.issues, issue, f"{kind} #{number}")
        for run in self._list("/actions/runs", "workflow_runs"):
            is_own = run["path"].partition("@")[0] == WORKFLOW
            found.sort(is_own, found.runs, run, f"a run of {run['path']}")
        return found

    def _issues(self, pulls):
        """Issues and pull requests by number. Those that no list shows yet are read one by one."""
        found = {issue["number"]: issue for issue in self._list("/issues?state=all")} | pulls
        while (reply := self.api.send("GET", f"/issues/{max(found, default=0) + 1}")).is_success:
            found[reply.json()["number"]] = reply.json()
        return {
            number: self.api.get(f"/pulls/{number}") if "pull_request" in issue else issue
            for number, issue in found.items()
        }

    def _survey_code(self, found):
        for entry in self.api.get(f"/git/trees/{self.tip()}?recursive=1")["tree"]:
            path = entry["path"]
            if entry["type"] != "tree" and not self._is_first_readme(path):
                found.sort(path in (*FILES, ROOM), found.files, path, f"file {path}")
        found.foreign += [ref["ref"] for ref in self.api.get("/git/matching-refs/tags")]
        found.foreign += [
            f"commit {commit['sha'][:7]}"
            for commit in self._list("/commits")
            if commit["parents"] and not commit["commit"]["message"].startswith(f"{NAME}: ")
        ]

    def _is_first_readme(self, path):
        """Whether it is the suite's README, or GitHub's: the name, and perhaps a description."""
        if path != "README.md":
            return False
        text = b64decode(self.api.get(f"/contents/{path}")["content"]).decode(errors="replace")
        title, _, rest = text.strip().casefold().partition("\n")
        name = self.api.repo.partition("/")[2].casefold()
        return text == README or (title.strip() == f"# {name}" and "\n" not in rest.strip())

    def _list(self, path, under=None):
        path += f"{'&' if '?' in path else '?'}per_page=100"
        return list(islice(self.api.each(path, under), MOST))

    def tip(self, branch=None):
        return self.api.get(f"/git/ref/heads/{branch or self.main}")["object"]["sha"]

    def add_workflow(self, files):
        """Commits the workflow with these files, and returns the commit once GitHub knows it."""
        if not self.api.get("/branches"):  # the routes for git's objects need a first commit
            text = b64encode(README.encode()).decode()
            body = {"message": f"{NAME}: Add a README", "content": text}
            status(self.api.send("PUT", "/contents/README.md", body), 201)
            self.pace.until("the first commit", self.tip)
        sha = self.push("Add the workflow", FILES | files)
        # GitHub may not know a new workflow until an event has started it. This one skips its jobs.
        self.api.create("/git/refs", ref=f"refs/heads/{NAME}/register", sha=sha)
        self.pace.until("the workflow", lambda: self.api.get(WORKFLOW_URL)["state"] == "active")
        return sha

    def commit(self, message, files, parent):
        """Makes a commit that is on no branch. A file whose text is None is deleted."""
        entries = [
            {"path": path, "mode": "100644", "type": "blob"}
            | ({"sha": None} if text is None else {"content": text})
            for path, text in files.items()
        ]
        base = self.api.get(f"/git/commits/{parent}")["tree"]["sha"]
        tree = self.api.create("/git/trees", base_tree=base, tree=entries)["sha"]
        message = f"{NAME}: {message}"
        return self.api.create("/git/commits", message=message, tree=tree, parents=[parent])["sha"]

    def push(self, message, files):
        """Adds a commit to the default branch, which is never forced."""
        sha = self.commit(message, files, self.tip())
        status(self.api.send("PATCH", f"/git/refs/heads/{self.main}", {"sha": sha}), 200)
        self.pace.until("the branch to move", lambda: self.tip() == sha)
        return sha

    def clear(self):
        """Removes or closes all that is the suite's own, and nothing else.

        It goes by what GitHub lists, so it also clears up after a run that was killed.
        It goes on past each failure, and raises Broken if anything is left.
        """

        def attempt():
            errors = [error for one in self._removals(self.survey()) if (error := _error_of(one))]
            if left := self.survey().leftovers:
                raise Broken("; ".join([f"these are left: {', '.join(left)}", *errors]))
            return True

        self.pace.until("the clean-up", attempt)  # lists lag, and a cancelled run takes time to end

    def _removals(self, found):
        for run in found.runs:  # first, since these cost money
            path = f"/actions/runs/{run['id']}"
            if run["status"] == "completed":  # its logs and artifacts go with it
                yield partial(self._write, "DELETE", path, 204)
            else:
                yield partial(self._write, "POST", f"{path}/cancel", 202)
        for issue in found.issues:
            if issue["state"] == "open":
                path = f"/{'pulls' if 'head' in issue else 'issues'}/{issue['number']}"
                yield partial(self._write, "PATCH", path, 200, {"state": "closed"})
        for name in found.branches:
            yield partial(self._write, "DELETE", f"/git/refs/heads/{name}", 204)
        if found.files:
            yield partial(self.push, "Remove the files", dict.fromkeys(found.files))

    def _write(self, method, path, expected, body=None):
        status(self.api.send(method, path, body), expected)


def _error_of(removal):
    try:
        removal()
    except Exception as error:
        return describe(error)
    return None
