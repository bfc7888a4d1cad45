"""A stand-in GitHub on loopback: the one fake for the tests, the demo and the benchmarks.

    with StandIn(now=clock) as hub:           # point a client at hub.url, with hub.token
        repo = hub.repo("acme/gpu")           # private=False, default_branch="main"
        nightly = repo.workflow("nightly.yml")    # or (file, text); daily at 03:00 by default
        nightly.run()                         # green, and just finished
        nightly.run(jobs=[Job("build"), Job("test", failed_step="Pytest", log="boom")])
        ...
        [issue] = repo.issues

Only the script moves the clock or ends a run. `ago=timedelta(...)` back-dates a workflow, a
commit or a run. `StandIn(enterprise=True)` is Enterprise Server 3.19. Routes answer under both
`/` and `/api/v3`. An exception in a route or a callback is raised again as the block ends.
Every reply has a `Date` header from the stand-in's clock.

People and credentials
    hub.token is "nightly-bot"'s; "alice" is whoever acts by default. Both can write everywhere.
    hub.user(login)   repo.grant(login, "none|read|triage|write|maintain|admin")
    hub.personal_token(login, lasts=, checks=None, actions="read")   hub.actions_token(repo)
    hub.revoke(token)   hub.exhaust(token, left=0)   hub.quota.limit = 100
    app = hub.app(public_key=None, slug=)   .id .private_key .login .install(*repos).tokens
    hub.permit(token=None, contents="write", workflows="write") changes a token, by default the
        bot's. Tokens begin with actions and issues "write", and with checks, contents, metadata and
        pull_requests "read". Without the last, issue lists leave out pull requests.
    A token whose user cannot push gets 403 when it asks for someone's role.
Repositories (an owner is an organization, unless hub.user(login) has made it a person)
    repo.rename("acme/new")   .archived   .disabled   .fork   .has_issues   .pushed_at
    repo.milestones[number] = title
    workflow.edit(text, branch=)  .disable("inactivity")  .enable()  .delete()  .rename(file)
Code
    repo.commit(message, files=[paths] or {path: text}, branch=, by=)   .head(branch)
    repo.branch(name)  .delete_branch(name)  .tag(name)  .force_push(commit, branch=)
    repo.merge(branch, into=, squash=)   .write_commit([parents]) is on no branch
    commit.sha .message .parent .parents .changed .contains(other) .tree .text(path)
    A file's content may be executable(text), symlink(target) or submodule(sha).
    The script's merges never conflict: the source wins. The API's are made by real `git`.
    pull = repo.pull_request(title, files, base=, fork=, by=)   .number .head .html_url
    pull.push(message, files)   pull.merge(squash=True) gives the commit   pull.issue.close()
    pull.rebase() merges it too, and gives the copies   pull.draft .reviewers .branch .commits
    repo.pulls[number]   repo.has_drafts = False   repo.actions_may_open_pulls = True
    Opening one through the API takes pull_requests="write", and starts `pull_request` workflows.
    repo.forbid("bot/*", "creation", "update", "deletion", "non_fast_forward") is a ruleset
    repo.forbid("bot/*", "pull_request", bypass=["nightly-bot"]) is one that a login may bypass
    repo.protect(branch) is classic protection, which the rules route does not show
    Writing a branch through the API takes contents="write", and workflows="write" too if the
        commit's workflow files are on no branch. It starts the workflows with a matching `push`,
        `create` or `delete` trigger (path filters are ignored), and calls workflow.on_push(run).
Runs (a conclusion left out follows from the jobs; `jobs=[]` is a run that could not start)
    workflow.run(conclusion, jobs, took=, event=, branch=, commit=, fork=, actor=, title=)
    workflow.run(pull_request=pull) takes its event, branch and commit from there
    workflow.start(jobs, status=, ...) is live: .update(jobs) .finish(conclusion, jobs) .cancel(by)
    run.rerun() queues an attempt; .rerun(conclusion, jobs, failed_only=, only=[names]) ends it too
    run.id .number .attempt .status .conclusion .jobs .inputs .html_url .delete()
    Job(name, conclusion, status=, failed_step=, steps={name: result}, runner=, labels=,
        annotations=[text], waited=, took=, gzip=, log=text | bytes | generator | 404 | 410,
        continue_on_error=, needs=[names of jobs whose re-run repeats this one])
    Job.timed_out  .queued_for_a_day  .lost_runner  .superseded  .cancelled_by(login)  .fail_fast
    workflow.on_dispatch = workflow.on_rerun = lambda run: run.finish("success")
    run.tested is the commit that an input names, or else run.commit. To fail from a commit on:
        lambda run: run.finish("failure" if run.tested.contains(culprit) else "success")
        To go by the files instead: "failure" if "bug" in run.tested.text("src/main.py") else ...
    workflow.cancels_in_progress = True   run.refuses_cancel = True answers a cancel with 409
    run.cancel("github-actions[bot]") is a run that cancels itself
    workflow.enqueue(jobs) starts a run, or leaves it pending and drops the one that was pending;
        workflow.one_at_a_time = True does so for dispatches. The script moves pending runs on.
Artifacts (a name may repeat; running all jobs again removes the earlier ones)
    run.upload("junit", {path: content}, kept=timedelta(days=90), at=) is a zip
    run.upload("report.xml", text | bytes | generator) is served as it is
    artifact.id .name .size .digest .created_at .expire() .delete()
Issues
    repo.issues   .open_issues   .open_issue(title, body, by=, labels=, pull_request=)
    repo.closed_pull_requests(10_000, by=)   Search knows the qualifiers that the bot uses.
    issue.number .title .body .state .state_reason .labels .assignees .author .comments
    issue.edit(body=) .close("not_planned") .reopen() .lock() .transfer(repo) .delete()
    issue.comment(by, text) gives a comment: .author .body .edit(text) .delete()
Trouble
    hub.list_lag = timedelta(...) for issue and comment lists   hub.max_page = 2 for more pages
    repo.freeze_run_index() and .thaw_run_index() for stale filtered run listings
    Filtered run listings end after 1,000 runs. A full page is still 304 when a next one appears.
    hub.fail("POST", "*/issues", status=502, after_write=True, times=1, skip=0, where=); also
    .throttle(status=, retry_after=) .drop .hang .drip .garble .before(..., call) .after(..., call)
    .drip_headers and hub.truncate("*/runs", keep=0). `times=None` lasts.
    hub.fail_large_job_pages(above=30)   hub.overload_commits()
    hub.block_storage("drop|page|stall"). Storage is hub.storage.url, and its paths are "/blobs/*".
    Each gives a fault: .hits, .reached (an Event), .clear(). hub.heal() clears them all.
Records
    hub.requests (the last `keep_requests`) and hub.writes (those carried out, whatever the reply):
        .method .path .query .headers .json .login .status .at
    workflow.dispatches (.ref .inputs .by .run)   workflow.reruns
    hub.quota.spent .requests .by_account .worst_hour() .worst_minute() .forget()
"""

from bot.demo.standin.hub import StandIn
from bot.demo.standin.wire import Request
from bot.demo.standin.world.issues import Issue
from bot.demo.standin.world.jobs import Job
from bot.demo.standin.world.runs import Run
from bot.demo.standin.world.trees import executable, submodule, symlink
from bot.demo.standin.world.workflows import Workflow

__all__ = [
    "Issue",
    "Job",
    "Request",
    "Run",
    "StandIn",
    "Workflow",
    "executable",
    "submodule",
    "symlink",
]
