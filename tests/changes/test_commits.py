"""The commit of a dependency that was cloned or installed from git stands for its version."""

from pathlib import Path

import pytest

from bot.changes.packages import changed
from bot.changes.records import Change
from bot.logs.records import Environment
from bot.logs.stream import BLOCK_BYTES
from tests.logs.joblog import job, report, step

DRIFTS = Path(__file__).parent / "drifts"
OLD, NEW = "1cc453d33" + "a" * 31, "9e2b07a41" + "b" * 31
URL = "https://git.example/acme/dep"
CLONE, CLONING = f"git clone {URL}", "Cloning into 'dep'..."
INSTALLED = "Successfully installed dep-1.0.dev0"


def checkout(repo, commit, folder=""):
    return step(
        "actions/checkout@v4",
        f"Syncing repository: acme/{repo}\n"
        f"Working directory is '/home/runner/work/app/app{folder}'\n"
        f"HEAD is now at 0000000 What the runner had before\n"
        f"[command]/usr/bin/git log -1 --format='%H'\n'{commit}'",
    )


def environment(text, commit):
    return report(job(text.replace("{long}", commit).replace("{short}", commit[:9]))).environment


def moved(text):
    return changed(environment(text, OLD), environment(text, NEW))


PRINTED = {
    "rev-parse": step(f"{CLONE}\ncd dep\ngit rev-parse --short HEAD", f"{CLONING}\n{{short}}"),
    "one line": step(f"{CLONE} && cd dep && git rev-parse HEAD", f"{CLONING}\n{{long}}"),
    "after the install": step(
        f"{CLONE}\npushd dep\npip install .\ngit rev-parse HEAD\npopd",
        f"{CLONING}\nProcessing /w/dep\n{INSTALLED}\n{{long}}",
    ),
    "in a later step": step(CLONE, CLONING) + "\n" + step("git -C dep rev-parse HEAD", "{long}"),
    "a kept clone": step("cd /opt/dep\ngit pull\ngit rev-parse HEAD", f"{{long}}\n{INSTALLED}"),
    "with a label": step(
        f'{CLONE}\necho "dep is at: $(git -C dep rev-parse HEAD)"',
        f"{CLONING}\ndep is at: {{long}}",
    ),
    "in a variable's folder": step(
        f"{CLONE} $D\ncd $D\ngit rev-parse HEAD", f"{CLONING}\n{{long}}"
    ),
    "beside the project's": step(
        f"{CLONE}\ngit rev-parse HEAD\n(cd dep && git rev-parse HEAD)\ngit rev-parse HEAD",
        f"{CLONING}\nc{{short}}\n{{long}}\nc{{short}}",
    ),
    "log": step(f"{CLONE}\ncd dep\ngit log -1", f"{CLONING}\ncommit {{long}} (HEAD -> main)"),
    "after the project's date": step(
        f"git log -1 --format=%cd\n{CLONE}\ncd dep\ngit rev-parse HEAD",
        f"Mon Jan 5\n{CLONING}\n{{long}}",
    ),
    "log, one line": step(f"{CLONE}\ncd dep\ngit log --oneline", f"{CLONING}\n{{short}} Fix"),
    "a script's trace": step("./ci.sh", f"{CLONING}\n+ cd dep\n+ git rev-parse HEAD\n{{long}}"),
    "a detached head": step(
        "./ci.sh", f"{CLONING}\nNote: switching to 'origin/main'.\n\nHEAD is now at {{short}} Fix"
    ),
    "docker build": step("docker build .", f"#9 0.312 {CLONING}\n#9 4.100 {{short}}"),
    "actions/checkout": checkout("app", "c{short}") + "\n" + checkout("dep", "{long}", "/dep"),
    "pip": f"  Resolved {URL}.git to commit {{long}}",
    "pip, with a token": "  Resolved https://me:secret@git.example/acme/dep to commit {long}",
    "pip freeze": f"dep @ git+{URL}@{{long}}",
    "pip freeze, over ssh": "dep @ git+ssh://git@git.example/acme/dep.git@{long}#subdirectory=py",
    "pip freeze, editable": f"-e git+{URL}.git@{{long}}#egg=dep",
    "uv": f" + dep==1.0 (from git+{URL}@{{long}})\n - dep==0.9 (from git+{URL}@{'c' * 40})",
    "Poetry": "  - Installing dep (1.0.dev0 {short})",
    "Poetry, updating": "  • Updating dep (1.0.dev0 ccccccc -> 1.0.dev0 {short})",
    "uv, fetching": f"    Updated {URL} ({{short}})",
}


@pytest.mark.parametrize("how", PRINTED)
def test_a_moved_commit_is_a_change_with_its_hash_as_printed(how):
    length = 40 if "{long}" in PRINTED[how] else 9
    assert moved(PRINTED[how]) == (Change("dep", OLD[:length], NEW[:length]),)


@pytest.mark.parametrize(
    "text",
    [
        step(
            "./ci.sh",
            "Cloning into 'flash-attention'...\n{long}\nProcessing /w/flash-attention\n"
            "Building wheels for collected packages: flash_attn",
        ),
        "Resolved https://git.example/x/flash-attention to commit {long}\n"
        "Building wheels for collected packages: flash_attn",
        "Collecting flash_attn@ git+https://git.example/x/flash-attention.git@main\n"
        "Resolved https://git.example/x/flash-attention.git to commit {long}",
        "flash_attn @ git+https://git.example/x/flash-attention@{long}",
    ],
)
def test_a_commit_goes_by_the_name_of_the_package_that_is_built_from_it(text):
    assert moved(text) == (Change("flash-attn", OLD, NEW),)


NO_DEPENDENCY = {
    "the checkout": checkout("app", "{long}"),
    "the project's commit": step("git rev-parse HEAD", "{long}"),
    "the same after a clone": step(f"{CLONE}\ngit rev-parse HEAD", f"{CLONING}\n{{long}}"),
    "after leaving the clone": step(
        f"{CLONE}\ncd dep\ncd ..\ngit log -1", f"{CLONING}\ncommit {{long}}"
    ),
    "in a script": checkout("app", "{long}") + "\n" + step("./ci.sh", f"{CLONING}\n{{short}}"),
    "in the next step": step("./a.sh", CLONING) + "\n" + step("./b.sh", "{long}"),
    "a folder of the project": step("cd tests\ngit rev-parse HEAD", "{long}"),
    "the project in pip freeze": checkout("app", "c" * 40)
    + "\n-e git+https://git.example/acme/app@{long}#egg=kernels",
    "a container's id": step("./ci.sh", f"{CLONING}\n+ docker run -d image\n{{short}}"),
    "a banner that is not the echo's": step(
        f"{CLONE}\ncd dep\necho {'== ' * 20}at $(git rev-parse HEAD)", "=" * 100 + " {long}"
    ),
    "a branch": f"dep @ git+{URL}@fix-{{short}}",
    "a clone that a release replaced": step(
        "./ci.sh", f"{CLONING}\n{{long}}\n{INSTALLED}\nSuccessfully installed dep-0.9"
    ),
    "a tip that was left quietly": step(
        f"{CLONE}\ncd dep\ngit rev-parse HEAD\ngit checkout -q v1\npip install .",
        f"{CLONING}\n{{long}}\n{INSTALLED}",
    ),
    "a tip that a later step left quietly": PRINTED["rev-parse"]
    + "\n"
    + step("cd dep\ngit checkout -q v1\npip install .", INSTALLED),
    "a tip that was reset": step(
        f"{CLONE}\ngit -C dep log -1\ngit -C dep reset -q --hard v1", f"{CLONING}\ncommit {{long}}"
    ),
    "a tip that was left for a fixed commit": step(
        f"{CLONE}\ncd dep\ngit rev-parse HEAD\ngit checkout v1",
        f"{CLONING}\n{{long}}\nHEAD is now at ccccccc Release",
    ),
}


@pytest.mark.parametrize("what", NO_DEPENDENCY)
def test_a_hash_that_is_no_dependencys_version_is_no_change(what):
    assert moved(NO_DEPENDENCY[what]) == ()


def test_the_error_points_to_a_clone_whose_version_number_stood_still():
    green, red = (
        report((DRIFTS / f"tokenlib{end}").read_bytes()) for end in (".green.log", ".log")
    )
    assert changed(green.environment, red.environment, red.diagnosis) == (
        Change("tokenlib", "1cc453d33", "9e2b07a41", suspected=True),
    )


def test_a_package_whose_number_moved_too_is_one_change():
    text = f"Resolved {URL} to commit {{long}}\nSuccessfully installed dep-1.0+g{{short}}"
    assert moved(text) == (Change("dep", OLD, NEW),)


def test_one_commit_at_two_lengths_is_no_change():
    assert changed(environment(PRINTED["pip"], OLD), environment(PRINTED["rev-parse"], OLD)) == ()


@pytest.mark.parametrize(
    ("stored", "changes"),
    [({}, 0), ({"git.example/acme/dep": NEW[:12]}, 0), ({"git.example/acme/dep": OLD[:12]}, 1)],
)
def test_a_record_from_before_commits_were_kept_invents_no_change(stored, changes):
    older = Environment(packages={"dep": "1.0", **stored}, listed=True)
    newer = environment(f"{PRINTED['pip']}\nPackage Version\n--- ---\ndep 1.0\n", NEW)
    assert newer.listed
    assert (len(changed(older, newer)), len(changed(newer, older))) == (changes, changes)


@pytest.mark.parametrize("room", range(100, 600, 50))
def test_a_commit_is_read_wherever_the_log_is_cut_into_blocks(room):
    filler = "\n".join(["." * 994] * (BLOCK_BYTES // 1024 - 1) + ["." * (994 - room)])
    assert moved(f"{filler}\n{PRINTED['after the install']}") == (Change("dep", OLD, NEW),)


@pytest.mark.parametrize(
    "clone",
    [
        f"git clone {URL}.git /tmp/src",
        f'git clone --depth 1 -b main "{URL}" "$RUNNER_TEMP/src"',
        f"git clone {URL} --branch main src && ls",
        "git clone git@git.example:acme/dep.git src --depth 1",
    ],
)
def test_a_clone_goes_by_its_repositorys_name_in_any_folder(clone):
    text = step(f"{clone}\ncd /tmp/src\ngit rev-parse HEAD", "Cloning into '/tmp/src'...\n{long}")
    assert moved(text) == (Change("dep", OLD, NEW),)


@pytest.mark.parametrize(
    "then",
    [
        "git checkout -- setup.py",
        "git checkout -b work",
        "git reset --hard",
        "git -C ../other checkout v1",
        "pip install .\ngit checkout -q v1",
    ],
)
def test_a_commit_counts_unless_it_is_left_before_it_is_used(then):
    text = step(f"{CLONE}\ncd dep\ngit rev-parse HEAD\n{then}", f"{CLONING}\n{{long}}")
    assert moved(text) == (Change("dep", OLD, NEW),)


@pytest.mark.parametrize(
    "later",
    [
        step("git checkout -q v1"),
        step("pip install -q ./dep\ngit -C dep checkout -q v1"),
        step("./install.sh", INSTALLED) + "\n" + step("git -C dep checkout -q v1"),
    ],
)
def test_a_later_checkout_does_not_take_back_a_commit_that_was_used(later):
    assert moved(f"{PRINTED['rev-parse']}\n{later}") == (Change("dep", OLD[:9], NEW[:9]),)


def test_an_options_value_is_no_clones_folder():
    text = step(f"{CLONE} -b main\ncd main\ngit rev-parse HEAD", f"{CLONING}\n{{long}}")
    assert moved(text) == ()
