"""Files, commits and comparisons."""

from base64 import encodebytes
from urllib.parse import quote

from bot.demo.standin.routes.call import REPO, Call, Json, moment, route
from bot.demo.standin.routes.shapes import stamp, user
from bot.demo.standin.wire import Listing, Refusal
from bot.demo.standin.world.git import Commit
from bot.demo.standin.world.trees import blob_sha, differing

COMPARED_COMMITS, FILES_A_PAGE, FILES_A_COMMIT = 250, 300, 3000


def resolve(call: Call, ref: str | None, status: int = 404) -> Commit:
    commit = call.repo.git.resolve(ref) if ref and ref != "HEAD" else call.repo.head()
    if not commit:
        raise Refusal(status, f"No commit found for the ref {ref}")
    return commit


def entry(call: Call, commit: Commit, path: str) -> Json:
    content = commit.tree.get(path)
    url = f"{call.repo_url}/contents/{quote(path)}"
    return {
        "type": "dir" if content is None else "file",
        "name": path.rpartition("/")[2],
        "path": path,
        "sha": blob_sha(path.encode() if content is None else content),
        "size": len(content or b""),
        "url": url,
        **dict.fromkeys(["git_url", "html_url", "download_url"]),
        "_links": {"self": url, "git": None, "html": None},
    }


@route("GET", REPO + "/contents/{path}", "contents")
def get_contents(call: Call) -> Json | list[Json]:
    commit, path = resolve(call, call.query.get("ref")), call.params["path"]
    if path in commit.tree:
        content = encodebytes(commit.tree[path]).decode()
        return entry(call, commit, path) | {"encoding": "base64", "content": content}
    folder = f"{path}/" if path else ""
    inside = (file.removeprefix(folder) for file in commit.tree if file.startswith(folder))
    names = sorted({file.partition("/")[0] for file in inside})
    if not names:
        raise Refusal()
    return [entry(call, commit, folder + name) for name in names]


def signature(commit: Commit) -> Json:
    return {"name": commit.author, "email": "dev@example.com", "date": stamp(commit.at)}


def commit_json(call: Call, commit: Commit) -> Json:
    url = f"{call.repo_url}/commits/{commit.sha}"
    parents = [parent.sha for parent in commit.parents]
    return {
        "sha": commit.sha,
        "node_id": f"C_{commit.sha}",
        "url": url,
        "html_url": f"{call.repo.html_url}/commit/{commit.sha}",
        "comments_url": f"{url}/comments",
        **dict.fromkeys(["author", "committer"], user(call, commit.author)),
        "parents": [{"sha": sha, "url": f"{call.repo_url}/commits/{sha}"} for sha in parents],
        "commit": {
            **dict.fromkeys(["author", "committer"], signature(commit)),
            "message": commit.message,
            "comment_count": 0,
            "tree": {"sha": commit.sha, "url": url},
            "url": url,
        },
    }


def changed_files(call: Call, base: Commit | None, head: Commit) -> list[Json]:
    before, after = base.tree if base else {}, head.tree
    return [
        {
            "filename": path,
            "sha": blob_sha(after.get(path, b"")),
            "status": "added" if path not in before else "modified" if path in after else "removed",
            "additions": 1,
            "deletions": 1,
            "changes": 2,
            "blob_url": f"{call.repo.html_url}/blob/{head.sha}/{quote(path)}",
            "raw_url": f"{call.repo.html_url}/raw/{head.sha}/{quote(path)}",
            "contents_url": f"{call.repo_url}/contents/{quote(path)}?ref={head.sha}",
        }
        for path in differing(before, after)
    ]


@route("GET", REPO + "/commits", "contents")
def list_commits(call: Call) -> Listing:
    path = call.query.get("path", "").strip("/")
    since, until = call.since(), moment(call.query.get("until", "9999-01-01"))
    commits = [
        commit
        for commit in resolve(call, call.query.get("sha")).history()
        if since <= commit.at <= until
        and (not path or any(f"{file}/".startswith(f"{path}/") for file in commit.changed))
    ]
    return call.page(commits, commit_json, version=lambda commit: commit.sha)


@route("GET", REPO + "/commits/{ref}", "contents")
def get_commit(call: Call) -> Listing:
    commit = resolve(call, call.params["ref"], 422)
    files = changed_files(call, commit.parent, commit)[:FILES_A_COMMIT]
    shown, headers = call.cut(files, FILES_A_PAGE)
    document = commit_json(call, commit) | {"files": shown}
    return Listing(repr(document), lambda: document, headers)


@route("GET", REPO + "/compare/{basehead}", "contents")
def compare(call: Call) -> Listing:
    base_ref, dots, head_ref = call.params["basehead"].partition("...")
    if not dots:
        raise Refusal()
    base, head = resolve(call, base_ref), resolve(call, head_ref)
    merge_base = base.merge_base(head)
    if not merge_base:
        raise Refusal(404, f"No common ancestor between {base_ref} and {head_ref}.")
    old, new = set(base.history()), set(head.history())
    ahead, behind = sorted(new - old, key=lambda commit: commit.serial), old - new
    paged = call.query.keys() & {"page", "per_page"}
    shown, headers = call.cut(ahead) if paged else (ahead[-COMPARED_COMMITS:], {})
    statuses = ("identical", "ahead", "behind", "diverged")
    page = f"{call.repo.html_url}/compare/{base.sha}...{head.sha}"
    document: Json = {
        "url": f"{call.repo_url}/compare/{base.sha}...{head.sha}",
        **dict.fromkeys(["html_url", "permalink_url", "diff_url", "patch_url"], page),
        "base_commit": commit_json(call, base),
        "merge_base_commit": commit_json(call, merge_base),
        "status": statuses[bool(ahead) + 2 * bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [commit_json(call, commit) for commit in shown],
    }
    if call.query.get("page", "1") == "1":  # Nothing says that the files were cut.
        document["files"] = changed_files(call, merge_base, head)[:FILES_A_PAGE]
    return Listing(repr(document), lambda: document, headers)
