"""Branches: reading them, and writing them under permissions and rules."""

from urllib.parse import quote

from bot.demo.standin.routes.call import REPO, Call, Json, found, route
from bot.demo.standin.wire import Listing, Refusal, Reply, json_reply
from bot.demo.standin.world.codebase import Rule
from bot.demo.standin.world.core import ACTIONS_BOT
from bot.demo.standin.world.git import Commit
from bot.demo.standin.world.trees import Tree
from bot.demo.standin.world.triggers import is_skipped, mapping, push_starts

WORKFLOWS = ".github/workflows/"
VIOLATIONS: dict[Rule, str] = {
    "creation": "Cannot create ref due to creations being restricted.",
    "update": "Cannot update this protected ref.",
    "deletion": "Cannot delete this branch",
    "non_fast_forward": "Cannot force-push to this branch",
    "pull_request": "Changes must be made through a pull request.",
}


def all_refs(call: Call) -> dict[str, Commit]:
    """Every branch and tag, by its name in URLs, such as "heads/main"."""
    git = call.repo.git
    refs = {f"heads/{name}": commit for name, commit in git.branches.items()}
    return refs | {f"tags/{name}": commit for name, commit in git.tags.items()}


def ref_json(call: Call, ref: str, commit: Commit) -> Json:
    url = f"{call.repo_url}/git"
    return {
        "ref": f"refs/{ref}",
        "node_id": f"REF_{ref}",
        "url": f"{url}/refs/{quote(ref)}",
        "object": {"type": "commit", "sha": commit.sha, "url": f"{url}/commits/{commit.sha}"},
    }


def branch_json(call: Call, name: str) -> Json:
    sha = call.repo.git.branches[name].sha
    return {
        "name": name,
        "commit": {"sha": sha, "url": f"{call.repo_url}/commits/{sha}"},
        "protected": name in call.repo.protected or bool(call.repo.rulesets_for(name)),
    }


def the_branch(call: Call) -> str:
    kind, _, name = call.params["ref"].partition("/")
    if kind != "heads" or name not in call.repo.git.branches:
        raise Refusal(422, "Reference does not exist")
    return name


def the_target(call: Call) -> Commit:
    """The commit in the body."""
    commit = call.repo.git.commits.get(str(call.body.get("sha")))
    if not commit:
        raise Refusal(422, "Object does not exist")
    check_workflows(call, commit.tree)
    return commit


def may_edit_workflows(call: Call) -> bool:
    return call.token.permissions.get("workflows") == "write" and call.token.login != ACTIONS_BOT


def check_workflows(call: Call, tree: Tree) -> None:
    """It takes Workflows: write to put a workflow file on a branch, unless some branch has it."""
    tips = call.repo.git.branches.values()
    differs = any(
        path.startswith(WORKFLOWS) and all(tip.tree.get(path) != content for tip in tips)
        for path, content in tree.items()
    )
    if differs and not may_edit_workflows(call):
        raise call.not_accessible("contents=write,workflows=write")


def obey(call: Call, branch: str, rule: Rule) -> None:
    rulesets = call.repo.rulesets_for(branch)
    if any(rule in one.rules and call.token.login not in one.bypass for one in rulesets):
        raise Refusal(422, f"Repository rule violations found\n\n{VIOLATIONS[rule]}\n\n")
    if branch in call.repo.protected and rule in ("deletion", "non_fast_forward"):
        raise Refusal(422, VIOLATIONS[rule])


def fire(call: Call, event: str, branch: str) -> None:
    """Start the workflows that wait for this event, going by their files on that branch."""
    skipped = event == "push" and is_skipped(call.repo.head(branch).message)
    if skipped or call.token.login == ACTIONS_BOT:
        return
    for workflow in call.repo.workflows:
        triggers = workflow.triggers(call.repo.head(branch))
        if event not in triggers or workflow.state.startswith("disabled"):
            continue
        if event != "push" or push_starts(mapping(triggers[event]), branch):
            run = workflow.start(
                status="queued", event=event, branch=branch, actor=call.token.login
            )
            if workflow.on_push:
                workflow.on_push(run)


@route("GET", REPO + "/branches", "contents")
def list_branches(call: Call) -> Listing:
    return call.page(sorted(call.repo.git.branches), branch_json)


@route("GET", REPO + "/git/ref/{ref}", "contents")
def get_ref(call: Call) -> Json:
    ref = call.params["ref"]
    return ref_json(call, ref, found(all_refs(call).get(ref)))


@route("GET", REPO + "/git/matching-refs/{ref}", "contents")
def list_matching_refs(call: Call) -> list[Json]:
    refs, prefix = all_refs(call), call.params["ref"]
    return [ref_json(call, ref, refs[ref]) for ref in sorted(refs) if ref.startswith(prefix)]


@route("GET", REPO + "/rules/branches/{branch}", "metadata")
def list_rules(call: Call) -> Listing:
    if call.repo.private and call.repo.free_plan:
        why = "Upgrade to GitHub Pro or make this repository public to enable this feature."
        raise Refusal(403, why)
    source = {"ruleset_source_type": "Repository", "ruleset_source": call.repo.full_name}
    rules = [
        {"type": rule, "ruleset_id": one.id, **source}
        for one in call.repo.rulesets_for(call.params["branch"])
        for rule in one.rules
    ]
    return call.page(rules, lambda _, rule: rule)


@route("GET", REPO + "/rulesets/{ruleset_id}", "metadata")
def get_ruleset(call: Call) -> Json:
    ruleset = found({str(one.id): one for one in call.repo.rulesets}.get(call.params["ruleset_id"]))
    return {
        "id": ruleset.id,
        "name": ruleset.branches,
        "source": call.repo.full_name,
        "enforcement": "active",
        "current_user_can_bypass": "always" if call.token.login in ruleset.bypass else "never",
    }


@route("POST", REPO + "/git/refs", "contents")
def create_ref(call: Call) -> Reply:
    """Only branches can be created here."""
    call.require_role("write")
    ref, branches = str(call.body.get("ref")), call.repo.git.branches
    branch = ref.removeprefix("refs/heads/")
    if branch in (ref, ""):
        raise Refusal(422, f"{ref} is not a valid ref name.")
    if branch in branches:
        raise Refusal(422, "Reference already exists")
    if any(other.startswith(f"{branch}/") or branch.startswith(f"{other}/") for other in branches):
        raise Refusal(422, "Reference update failed")
    commit = the_target(call)
    obey(call, branch, "creation")
    call.repo.force_push(commit, branch)
    fire(call, "create", branch)
    fire(call, "push", branch)
    return json_reply(201, ref_json(call, f"heads/{branch}", commit))


@route("PATCH", REPO + "/git/refs/{ref}", "contents")
def move_ref(call: Call) -> Reply:
    call.require_role("write")
    branch, commit = the_branch(call), the_target(call)
    before = call.repo.head(branch)
    obey(call, branch, "update")
    obey(call, branch, "pull_request")
    if not commit.contains(before):
        if not call.body.get("force"):
            raise Refusal(422, "Update is not a fast forward")
        obey(call, branch, "non_fast_forward")
    if commit is not before:
        call.repo.force_push(commit, branch)
        fire(call, "push", branch)
    return json_reply(200, ref_json(call, f"heads/{branch}", commit))


@route("DELETE", REPO + "/git/refs/{ref}", "contents")
def delete_ref(call: Call) -> Reply:
    call.require_role("write")
    branch = the_branch(call)
    if branch == call.repo.default_branch:
        raise Refusal(422, "Cannot delete the default branch")
    obey(call, branch, "deletion")
    call.repo.delete_branch(branch)
    fire(call, "delete", call.repo.default_branch)
    return Reply(204)
