"""Packages, images and the runner, and how they differ from the last green run's."""

import pytest

from bot.changes.packages import changed, changed_platform
from bot.changes.records import Change
from bot.logs.records import Environment
from bot.logs.stream import BLOCK_BYTES
from tests.logs.joblog import job, report, step

INSTALLS = {
    "pip install": "Successfully installed Flash_Attn-2.7 torch-2.9.0+rocm7",
    "pip, nothing to do": """\
Requirement already satisfied: torch>=2 in /opt/venv (from vllm) (2.9.0+rocm7)
Requirement already satisfied: flash-attn in /opt/venv (2.7)""",
    "pip list": """\
Package    Version     Editable project location
---------- ----------- -------------------------
flash_attn 2.7         /src
torch      2.9.0+rocm7""",
    "pip freeze": "flash-attn==2.7\ntorch==2.9.0+rocm7",
    "uv": """\
 - torch==2.8.0
 + torch==2.9.0+rocm7
 \x1b[32m+\x1b[39m \x1b[1mflash-attn\x1b[0m\x1b[2m==2.7\x1b[0m""",
    "conda list": """\
# Name       Version      Build  Channel
flash-attn   2.7          py311  main
torch        2.9.0+rocm7  py311  main""",
    "conda install": """\
The following NEW packages will be INSTALLED:

  flash-attn   main/linux-64::flash-attn-2.7-py311_0

The following packages will be UPDATED:

  torch        2.8.0-py311_0 --> 2.9.0+rocm7-py311_0""",
    "mamba": """\
  Package       Version  Build  Channel  Size
──────────────────────────────────────────────
  Install:
──────────────────────────────────────────────

  + flash-attn  2.7      py311  main     1MB
  - torch       2.8.0    py311  main     1GB
  + torch       2.9.0+rocm7  py311  main  1GB""",
    "Poetry": """\
  - Installing flash-attn (2.7)
  - Downgrading torch (3.0 -> 2.9.0+rocm7): Installing...
  - Installing ours (0.1 /home/runner/work/app/app)""",
    "docker build": "#9 41.2 Successfully installed flash-attn-2.7 torch-2.9.0+rocm7",
}


def environment(*outputs: str) -> Environment:
    return report(job(*(step("install", output) for output in outputs))).environment


def listing(*rows: str) -> str:
    return "\n".join(["Package Version", "------- -------", *rows])


@pytest.mark.parametrize("tool", INSTALLS)
def test_packages_are_read_from_each_installer(tool):
    assert environment(INSTALLS[tool]).packages == {"flash-attn": "2.7", "torch": "2.9.0+rocm7"}


def test_the_framework_comes_first_and_new_packages_last():
    green = environment("Successfully installed attrs-1.0 idna-3.1 six-1.0 torch-2.8.0")
    red = environment("Successfully installed added-1 attrs-1.1 idna-4.0 six-1.0 torch-2.9.0")
    assert [change.name for change in changed(green, red)] == ["torch", "idna", "attrs", "added"]


def test_a_package_gone_from_a_whole_listing_has_changed():
    green, red = environment(listing("a 1", "b 1")), environment(listing("a 1"))
    assert changed(green, red) == (Change("b", "1", None),)


@pytest.mark.parametrize("later", ["Successfully installed b-1", listing("a 1", "b 1")])
def test_a_package_that_the_failed_job_never_reached_has_not_changed(later):
    assert changed(environment(listing("a 1"), later), environment(listing("a 1"))) == ()


def installing(*versions: str, fails: bool = False) -> Environment:
    """A job that installs torch and then tests it, for each version in turn."""
    steps = []
    for version in versions:
        steps += [step("install", f"Successfully installed torch-{version}"), step("test")]
    return report(job(*steps[:-1], step("test", code=int(fails)))).environment


def test_an_upgrade_that_the_failed_job_never_reached_is_no_change():
    assert changed(installing("2.8", "2.9"), installing("2.8", fails=True)) == ()


def test_an_upgrade_later_in_the_step_that_failed_is_no_change():
    old, new = (f"Successfully installed Flash_Attn-{version}" for version in ("1", "2"))
    green = environment(f"{old}\n  Successfully uninstalled flash-attn-1\n{new}")
    assert changed(green, report(job(step("all", old, code=1))).environment) == ()


def test_a_version_is_held_against_the_one_that_green_had_at_that_step():
    changes = changed(installing("2.7", "2.9", "3.0"), installing("2.8", fails=True))
    assert changes == (Change("torch", "2.7", "2.8"),)


def test_an_upgrade_that_was_reached_and_did_not_happen_is_a_change():
    changes = changed(installing("2.8", "2.9"), installing("2.8", "2.8", fails=True))
    assert changes == (Change("torch", "2.9", "2.8"),)


def test_nothing_is_new_when_the_green_log_names_no_packages():
    assert changed(Environment(), environment(listing("a 1"))) == ()


def test_packages_are_bounded():
    found = environment(listing(*(f"p{number} 1" for number in range(3000))))
    assert (len(found.packages), found.listed) == (2000, False)


def test_a_new_image_digest_and_runner_image_are_changes():
    def platform(digest: str, version: str) -> Environment:
        setup = f"""\
Current runner version: '2.330.0'
##[group]Runner Image
Image: ubuntu-24.04
Version: {version}
##[endgroup]
Digest: sha256:{digest}
Status: Downloaded newer image for rocm/pytorch:latest"""
        return report(job(setup)).environment

    assert changed_platform(platform("aa", "1.0"), platform("bb", "2.0")) == (
        Change("rocm/pytorch:latest", "sha256:aa", "sha256:bb"),
        Change("runner image version", "1.0", "2.0"),
    )
    assert changed_platform(platform("aa", "1.0"), Environment()) == ()


def test_a_listing_is_whole_wherever_the_stream_is_cut_into_blocks():
    rows = [f"p{number} 1" for number in range(500)]
    found = environment("." * (BLOCK_BYTES - 5000), listing(*rows))
    assert (len(found.packages), found.listed) == (500, True)


@pytest.mark.parametrize(
    "output",
    [
        "Package Version\n------- -------\nnumpy   2.1\ntorch   2.8.0\n",
        "ImportError: this model needs:\n  torch==2.9.0",
        "Would install 1 package\n - torch==2.8.0\n + torch==2.9.0",
    ],
    ids=["a listing after the failure", "an error message", "uv's dry run"],
)
def test_what_only_the_failed_job_talks_of_has_not_changed(output):
    install = step("pip install torch", "Successfully installed torch-2.8.0")
    green, red = job(install), job(install, step("./ci.sh", output, code=1))
    assert changed(report(green).environment, report(red).environment) == ()
