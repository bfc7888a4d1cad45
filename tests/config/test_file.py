"""The config as people really type and save it: the clean result, or a file, a line and a cause."""

import codecs
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.config import load_config
from bot.config.file import read_config
from bot.core.errors import BadFile

CLEAN = "watches:\n  - repo: acme/gpu\n    workflow: nightly.yml\n"


def saved(content):
    path = Path("bot.yml")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def watch(content):
    [only] = load_config(saved(content)).watches
    return only


def faults(content):
    try:
        return [str(fault) for fault in read_config(saved(content)).faults]
    except BadFile as fault:
        return [str(fault)]


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        codecs.BOM_UTF8 * 2 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.rstrip(),
        f"---\n{CLEAN}...\n",
        '{"watches": [{"repo": "acme/gpu", "workflow": "nightly.yml"}]}',
        "watches:\n  repo: acme/gpu\n  workflow: nightly.yml",
        "defaults: {repo: acme/gpu}\nwatches: [{workflow: nightly.yml}]",
        CLEAN + "    branch:\n    issue:\n    jobs:\n    confirm: no\ndefaults:\n",
    ],
    ids=repr,
)
def test_it_reads_the_same_however_it_was_saved(content):
    assert watch(content) == watch(CLEAN)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("acme/gpu", "https://github.com/acme/gpu"),
        ("acme/gpu", "https://github.com/acme/gpu/actions?query=branch%3Amain"),
        ("acme/gpu", "github.com/acme/gpu/"),
        ("acme/gpu", "git@github.com:acme/gpu.git"),
        ("acme/gpu", "ssh://git@github.com/acme/gpu.git"),
        ("nightly.yml", ".github/workflows/nightly.yml"),
        ("nightly.yml", r".github\workflows\nightly.yml"),
        ("nightly.yml", "acme/gpu/.github/workflows/nightly.yml@refs/heads/main"),
        ("nightly.yml", "https://github.com/acme/gpu/actions/workflows/nightly.yml?query=x"),
        ("nightly.yml", "https://github.com/acme/gpu/actions/workflows/nightly.yml/badge.svg"),
        ("nightly.yml", "https://github.com/acme/gpu/blob/main/.github/workflows/nightly.yml#L3"),
    ],
)
def test_pasted_urls_and_paths_name_the_same_thing(clean, typed):
    assert watch(CLEAN.replace(clean, typed)) == watch(CLEAN)


@pytest.mark.parametrize(
    ("repo", "workflow"),
    [("acme/gpu", "nightly.yaml"), ("ACME/Gpu", "Nightly.YML"), ("acme/gpu", "nightly")],
)
def test_another_ending_or_letter_case_finds_the_workflow_and_keeps_the_name(story, repo, workflow):
    story.configure({"watches": {"repo": repo, "workflow": workflow}})
    story.night()
    status = story.poll_once()
    assert (status.name, status.state) == ("acme-gpu-nightly", "passing")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("jobs: test (a, b)", "jobs: ['test (a, b)']"),
        ("events: Push, SCHEDULE", "events: [push, schedule]"),
        ("must_run: test", "must_run: [{job: test}]"),
        ("branch: refs/heads/main", "branch: main"),
        ("issue: {labels: 'a, b', assignees: '@al'}", "issue: {labels: [a, b], assignees: [al]}"),
        ("issue: {adopt: Yes}", "issue: {adopt: true}"),
        ("retry: {rerun: off, dispatch: Missed}", "retry: {dispatch: [missed]}"),
        ("open_after: '2'", "open_after: 2"),
    ],
)
def test_a_lenient_form_means_the_strict_one(typed, clean):
    assert watch(f"{CLEAN}    {typed}") == watch(f"{CLEAN}    {clean}") != watch(CLEAN)


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [("90m", 90), ("1h30m", 90), ("1.5 Hours", 90), ("1 hour and 30 min", 90), ("2 days", 2880)],
)
def test_durations_are_read_as_people_write_them(typed, minutes):
    assert watch(f"{CLEAN}    grace: {typed}").grace == timedelta(minutes=minutes)


@pytest.mark.parametrize("typed", ["3.10", "007", "on", "22:30", "1e3", "2026-03-02", "0x1F"])
def test_an_input_stays_the_text_that_was_typed(typed):
    content = f"{CLEAN}    dispatch:\n      inputs:\n        python: {typed}"
    assert watch(content).dispatch.inputs == {"python": typed}


def test_an_emptied_block_does_not_undo_the_defaults():
    content = f"defaults:\n  issue: {{repo: me/health}}\n{CLEAN}    issue:\n      # adopt: true\n"
    assert watch(content).issue_repo == "me/health"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("brnach: main", "unknown key (did you mean 'branch'?)"),
        ("Branch: main", "did you mean 'branch'"),
        ("open-after:", "did you mean 'open_after'"),
        ("labels: ci", "it belongs under `issue:`"),
        ("issue: {lables: ci}", "issue.lables: unknown key (did you mean 'labels'?)"),
        ("must_run: {jobs: x}", "did you mean 'job'"),
        ("token: hunter2hunter2", "secrets go in the environment"),
        ("repo: acme/cpu", "already set on line 2"),
        ("grace: 6", "write it with a unit"),
        ("grace: 1,5h", "not a duration"),
        ("open_after: 0", "greater than or equal to 1"),
        ("events: [shedule]", "did you mean 'schedule'"),
        ("jobs: *test", "starts with * needs quotes"),
        ("jobs: !docs", "starts with ! needs quotes"),
        ("jobs: \u201c*test\u201d", "curly quotes"),
        ("\xa0\xa0branch: main", "unusual space"),
        ("issue: {assignees: @al}", "starts with @ needs quotes"),
        ("dispatch: {inputs: {id: {{ run.id }}}}", "needs quotes"),
        ("confirm: publishes: to PyPI", "quote a value"),
        ("confirm: true", "should name the consequence"),
        ('issue: {template: "my\\mail.md"}', "use single quotes"),
        ("name: my nightly", "cannot name a watch"),
        ("retry: {rerun: sometimes}", "'never', 'transient' or 'always'"),
    ],
)
def test_a_mistake_is_named_with_its_line(line, words):
    [fault] = faults(f"{CLEAN}    {line}\n")
    assert fault.startswith("bot.yml:4: ")
    assert words in fault
    assert "hunter2" not in fault


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ("", "bot.yml:1: expected `watches:`"),
        (f"```yaml\n{CLEAN}```", "bot.yml:1: not valid YAML: a Markdown fence"),
        ("watches: []", "bot.yml:1: watches: is empty"),
        (CLEAN + "  -\n", "bot.yml:4: watches: has an empty entry"),
        (CLEAN.replace("workflow", "worklfow"), "bot.yml:3: worklfow: unknown key"),
        (CLEAN.replace("    workflow", "\tworkflow"), "bot.yml:3: not valid YAML: a tab"),
        (CLEAN + "   branch: main", "bot.yml:4: not valid YAML: this does not fit"),
        (CLEAN + "branch: main", "bot.yml:4: branch: unknown key; it belongs to a watch"),
        (CLEAN + "templates: absent", "bot.yml:4: templates: there is no folder absent"),
        (CLEAN + "rules: .", "bot.yml:4: rules: there is no file"),
        (CLEAN + "poll_interval: 0.1s", "bot.yml:4: poll_interval: should be at least 1s"),
        (CLEAN + "---\n" + CLEAN, "bot.yml:5: a second YAML document"),
        (CLEAN.encode() + b"# caf\xe9", "bot.yml:4: is not UTF-8"),
        ("watches:\n  repo: a/b\n  workflow: c\n  grace: 6", "bot.yml:4: grace: "),
        (CLEAN + "  - {repo: ACME/gpu, workflow: nightly.yaml}", "bot.yml:4: the watch on line 2"),
        (f"defaults:\n\n  grace: 6\n{CLEAN}  - {{repo: a/b, workflow: c}}", "bot.yml:3: grace: "),
        (f"defaults: {{grace: 1h}}\n{CLEAN}    grace: 6", "bot.yml:5: grace: "),
        (
            f"defaults:\n  issue: {{repo: x}}\n{CLEAN}    issue: {{logs: no}}",
            "bot.yml:2: issue.repo",
        ),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_a_fault_in_the_files_shape_is_told_once_and_in_its_place(content, start):
    [fault] = faults(content)
    assert fault.startswith(start)


def test_every_fault_is_found_and_the_sound_watches_are_kept():
    broken = "  - repo: gpu\n    workflow: a.yml\n    grce: 1h\n    job: x\npoll: 1m\n"
    reading = read_config(saved(CLEAN + broken))
    assert [fault.line for fault in reading.faults] == [4, 6, 7, 8]
    assert [one.name for one in reading.config.watches] == ["acme-gpu-nightly"]


def test_anchors_and_merges_work():
    content = "watches:\n- &a {repo: a/b, workflow: c, grace: 1h}\n- {<<: *a, workflow: d}"
    assert load_config(saved(content)).watches[1].grace == timedelta(hours=1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("#" * 2**20 + "\n", "larger than the limit of 1 MiB"),
        ("a: " + "[" * 50 + "]" * 50, "more than 40 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(50)), "40 levels"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "more than 200,000 values",
        ),
    ],
    ids=["size", "nesting", "nesting through aliases", "aliases"],
)
def test_the_limits_hold(content, words):
    [fault] = faults(content)
    assert words in fault


KEYS = "watches defaults repo workflow name issue dispatch inputs presets must_run retry rules <<"
SHAPES = st.recursive(
    st.sampled_from(["a/b", "c.yml", "1h", "~", "''", "3", "~nobody-at-all/x", "x" * 300]),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4).map(
            lambda block: "{" + ", ".join(f"{key}: {value}" for key, value in block.items()) + "}"
        )
    ),
    max_leaves=8,
)


@settings(deadline=None, suppress_health_check=list(HealthCheck), derandomize=True)
@given(st.sampled_from(["defaults", "templates", "  - issue", "    must_run"]), SHAPES, SHAPES)
def test_any_shape_gives_watches_or_a_fault_with_a_line(key, shape, watches):
    for content in (f"{CLEAN}{key}: {shape}", f"defaults: {shape}\nwatches: {watches}"):
        found = faults(content)
        assert found or load_config(Path("bot.yml")).watches
        assert all(fault.split(":")[1].isdigit() for fault in found)
