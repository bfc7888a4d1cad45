"""Git's own objects: blobs, trees and commits, and the merge that makes new ones."""

from base64 import b64decode, encodebytes
from collections.abc import Iterator

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.routes.code import commit_json, signature
from bot.demo.standin.routes.refs import WORKFLOWS, check_workflows, fire, may_edit_workflows, obey
from bot.demo.standin.wire import Refusal, Reply, json_reply
from bot.demo.standin.world.git import Commit
from bot.demo.standin.world.merging import merged
from bot.demo.standin.world.trees import FOLDER, SUBMODULE, Tree, with_mode

KINDS = {FOLDER: "tree", SUBMODULE: "commit"}
UNSIGNED = {"verified": False, "reason": "unsigned"}


def entries_json(call: Call, sha: str, folder: str = "") -> Iterator[Json]:
    for name, mode, inner in call.repo.git.objects.entries[sha]:
        yield {"path": folder + name, "mode": mode, "type": KINDS.get(mode, "blob"), "sha": inner}
        if mode == FOLDER and "recursive" in call.query:  # Any value turns it on, even "false".
            yield from entries_json(call, inner, f"{folder}{name}/")


def tree_json(call: Call, sha: str) -> Json:
    url = f"{call.repo_url}/git/trees/{sha}"
    return {"sha": sha, "url": url, "truncated": False, "tree": list(entries_json(call, sha))}


def git_commit_json(call: Call, commit: Commit) -> Json:
    def links(sha: str) -> Json:
        page = f"{call.repo.html_url}/commit/{sha}"
        return {"sha": sha, "url": f"{call.repo_url}/git/commits/{sha}", "html_url": page}

    tree = call.repo.git.objects.add_tree(commit.tree)
    return {
        **links(commit.sha),
        **dict.fromkeys(["author", "committer"], signature(commit)),
        "node_id": f"C_{commit.sha}",
        "message": commit.message,
        "tree": {"sha": tree, "url": f"{call.repo_url}/git/trees/{tree}"},
        "parents": [links(parent.sha) for parent in commit.parents],
        "verification": UNSIGNED | dict.fromkeys(["signature", "payload", "verified_at"]),
    }


def files_of(call: Call, entry: Json) -> Tree:
    """What one entry of a new tree puts at its path."""
    objects, path, mode, sha = call.repo.git.objects, entry["path"], entry["mode"], entry.get("sha")
    if "content" in entry or mode == SUBMODULE:
        return {path: with_mode(mode, str(entry.get("content", sha)))}
    if mode == FOLDER and sha in objects.trees:
        return {f"{path}/{name}": content for name, content in objects.trees[sha].items()}
    if mode == FOLDER or sha not in objects.blobs:
        raise Refusal(422, f"tree.sha {sha} is not a valid {KINDS.get(mode, 'blob')}")
    return {path: with_mode(mode, objects.blobs[sha])}


@route("GET", REPO + "/git/blobs/{file_sha}", "contents")
def get_blob(call: Call) -> Json:
    sha = call.params["file_sha"]
    content = found(call.repo.git.objects.blobs.get(sha))
    return {
        "sha": sha,
        "node_id": f"B_{sha}",
        "url": f"{call.repo_url}/git/blobs/{sha}",
        "size": len(content),
        "encoding": "base64",
        "content": encodebytes(content).decode(),
    }


@route("POST", REPO + "/git/blobs", "contents")
def create_blob(call: Call) -> Reply:
    call.require_role("write")
    text, is_encoded = call.body["content"], call.body.get("encoding") == "base64"
    sha = call.repo.git.objects.add_blob(b64decode(text) if is_encoded else text.encode())
    return json_reply(201, {"sha": sha, "url": f"{call.repo_url}/git/blobs/{sha}"})


@route("GET", REPO + "/git/trees/{tree_sha}", "contents")
def get_tree(call: Call) -> Json:
    git, sha = call.repo.git, call.params["tree_sha"]
    if sha not in git.objects.trees:
        sha = git.objects.add_tree(found(git.resolve(sha)).tree)
    return tree_json(call, sha)


@route("POST", REPO + "/git/trees", "contents")
def create_tree(call: Call) -> Reply:
    call.require_role("write")
    objects, base = call.repo.git.objects, call.body.get("base_tree")
    if base and base not in objects.trees:
        raise Refusal(422, "base_tree is not a valid tree oid")
    tree = dict(objects.trees[base]) if base else {}
    for entry in call.body["tree"]:
        path = entry["path"]
        if path.startswith(WORKFLOWS) and not may_edit_workflows(call):
            raise Refusal()  # Here the lack of that permission is a 404.
        # A file gives way to a folder of its name, and a folder to a file.
        replaced = [old for old in tree if f"{old}/".startswith(f"{path}/")]
        deletes = entry.get("sha") is None and "content" not in entry
        if deletes and not replaced:
            raise Refusal(422, "GitRPC::BadObjectState")
        for old in replaced or [old for old in tree if path.startswith(f"{old}/")]:
            del tree[old]
        tree |= {} if deletes else files_of(call, entry)
    return json_reply(201, tree_json(call, objects.add_tree(tree)))


@route("GET", REPO + "/git/commits/{commit_sha}", "contents")
def get_git_commit(call: Call) -> Json:
    """Unlike `/commits`, it takes neither a branch nor a short sha."""
    return git_commit_json(call, found(call.repo.git.commits.get(call.params["commit_sha"])))


@route("POST", REPO + "/git/commits", "contents")
def create_commit(call: Call) -> Reply:
    call.require_role("write")
    git, body = call.repo.git, call.body
    if body.get("tree") not in git.objects.trees:
        raise Refusal(422, "Tree SHA does not exist")
    if not git.commits.keys() >= set(body.get("parents", ())):
        raise Refusal(422, "Parent SHA does not exist or is not a commit object")
    parents = [git.commits[sha] for sha in body.get("parents", ())]
    tree = git.objects.trees[body["tree"]]
    commit = call.repo.commit_tree(parents, body["message"], tree, by=call.token.login)
    return json_reply(201, git_commit_json(call, commit))


@route("POST", REPO + "/merges", "contents")
def merge(call: Call) -> Reply:
    call.require_role("write")
    repo, branch, source = call.repo, call.body["base"], call.body["head"]
    ours, theirs = repo.git.branches.get(branch), repo.git.resolve(source)
    if not ours or not theirs:  # The base must be a branch.
        raise Refusal(404, f"{'Head' if ours else 'Base'} does not exist")
    if ours.contains(theirs):
        return Reply(204)
    base = ours.merge_base(theirs)
    if not base or (tree := merged(base.tree, ours.tree, theirs.tree)) is None:
        raise Refusal(409, "Merge conflict")
    check_workflows(call, tree)
    obey(call, branch, "update")
    obey(call, branch, "pull_request")
    message = call.body.get("commit_message") or f"Merge {source} into {branch}"
    commit = repo.commit_tree([ours, theirs], message, tree, by=call.token.login)
    repo.force_push(commit, branch)
    fire(call, "push", branch)
    return json_reply(201, commit_json(call, commit))
