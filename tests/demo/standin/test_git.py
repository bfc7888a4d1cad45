"""Git's objects, merges and pull requests, as GitHub answers them."""

import pytest

from bot.demo.standin import executable, submodule, symlink
from bot.demo.standin.world.merging import git, import_text, merged

LINES = b"".join(b"line %d\n" % number for number in range(20))
TOP, BOTTOM = LINES.replace(b"line 0", b"top"), LINES.replace(b"line 19", b"bottom")
BOTH = TOP.replace(b"line 19", b"bottom")
DRAFT = {"title": "Mend it", "head": "mend", "base": "main", "draft": True}


def test_a_tree_has_the_id_that_git_gives_it(gpu, api, tmp_path):
    files = {"a/b": executable("x"), "a.b": symlink("a/b"), "a-": submodule("1" * 40), "é": b"\0"}
    commit = gpu.commit(files=files)
    git(tmp_path, "init")
    git(tmp_path, "fast-import", stdin=import_text("one", commit.tree))

    tree = api.get(f"/git/commits/{commit.sha}").json()["tree"]["sha"]

    assert tree == git(tmp_path, "rev-parse", "one^{tree}").decode().strip()


@pytest.mark.parametrize(
    ("ours", "theirs", "result"),
    [
        ({"a": TOP}, {"a": LINES, "b": b"new"}, {"a": TOP, "b": b"new"}),
        ({"a": TOP}, {"a": BOTTOM}, {"a": BOTH}),
        ({"moved": LINES}, {"a": BOTTOM}, {"moved": BOTTOM}),
        ({"a": executable(LINES)}, {"a": TOP}, {"a": executable(TOP)}),
        ({"a": TOP}, {"a": LINES.replace(b"line 0", b"other")}, None),
        ({}, {"a": TOP}, None),
        ({"a": LINES, "b": b"file"}, {"a": LINES, "b/c": b"folder"}, None),
    ],
)
def test_merges(ours, theirs, result):
    assert merged({"a": LINES}, ours, theirs) == result


def test_the_merge_route_has_four_answers(standin, gpu, api):
    standin.permit(contents="write")
    old = gpu.commit(files={"a": LINES})
    clean, clashing = (gpu.write_commit([old], files={"a": text}) for text in (BOTTOM, "other"))
    tip = gpu.commit(files={"a": TOP})
    asked = [("main", old), (tip.sha, clean), ("main", clashing), ("main", clean)]

    replies = [api.post("/merges", json={"base": base, "head": head.sha}) for base, head in asked]

    assert [reply.status_code for reply in replies] == [204, 404, 409, 201]
    assert (gpu.head().tree["a"], gpu.head().parents) == (BOTH, (tip, clean))


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ({"path": "README.md", "sha": None}, 201),
        ({"path": "absent", "sha": None}, 422),
        ({"path": "a", "sha": "1" * 40}, 422),
        ({"path": ".github/workflows/a.yml", "content": "on: push"}, 404),
    ],
)
def test_what_a_new_tree_may_hold(standin, api, entry, status):
    standin.permit(contents="write")
    base = api.get("/git/trees/main").json()["sha"]
    body = {"base_tree": base, "tree": [{"mode": "100644", "type": "blob", **entry}]}
    assert api.post("/git/trees", json=body).status_code == status


def test_a_draft_starts_the_workflows_that_wait_for_one(standin, gpu, api):
    triggers = ["pull_request", "pull_request_target", "push"]
    triggers += ["{pull_request: {branches: [v1]}}", "{pull_request: {types: [labeled]}}"]
    workflows = [gpu.workflow(f"{n}.yml", f"on: {on}") for n, on in enumerate(triggers)]
    gpu.commit(branch="mend")
    assert api.post("/pulls", json=DRAFT).status_code == 403

    standin.permit(pull_requests="write")

    assert api.post("/pulls", json=DRAFT).json()["draft"]
    assert [len(workflow.runs) for workflow in workflows] == [1, 1, 0, 0, 0]
    assert "already exists" in api.post("/pulls", json=DRAFT).text
    assert "No commits" in api.post("/pulls", json=DRAFT | {"head": "main"}).text


def test_a_pull_request_follows_its_branch(gpu, api):
    pull, other = gpu.pull_request(branch="mend"), gpu.pull_request()
    pushed = gpu.commit(branch="mend")
    gpu.delete_branch("mend")

    [listed] = api.get("/pulls?state=all&head=acme:mend").json()

    assert (listed["number"], listed["state"]) == (pull.number, "closed")
    assert listed["head"]["sha"] == pushed.sha
    assert [one["number"] for one in api.get("/pulls?head=mend").json()] == [other.number]
