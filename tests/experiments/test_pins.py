"""A pin's line: where it goes, what it leaves alone, and that pip obeys it."""

import json
import os
import subprocess
import sys
from datetime import date
from zipfile import ZipFile

import pytest

from bot.config.fix import PinFile
from bot.core.errors import BadInput, Refused
from bot.demo.standin import executable, submodule, symlink
from bot.experiments.pins.commits import commit_pins, commit_unpin, read_pins
from bot.experiments.pins.files import Pin, pins_in, with_pin, without_pin
from bot.experiments.pins.lines import file_for, pin_line
from tests.github.connecting import connect

DAY = date(2026, 8, 10)
CONSTRAINTS = PinFile(file="constraints.txt")
REFS = PinFile(file="ci/refs.env", packages="flash_attn", line="FA_REF={{ version }}")
FROM_GIT = PinFile(file="a.txt", line="{{ name }} @ git+https://example.com/a@{{ version }}#egg=a")
PIN = Pin("flash-attn", "2.7+rocm6.2", DAY, "It fails with 2.8.")


def comment(was=None):
    before = "" if was is None else f" was={was}"
    return f"# pinned=flash-attn since=2026-08-10{before} by nightly-health-bot. It fails with 2.8."


@pytest.mark.parametrize(
    ("name", "version", "chosen"),
    [
        ("Flash.Attn", "9fceb02", REFS),
        ("torch", "2.6.0.dev20260809+cu128", CONSTRAINTS),
        ("torch", "9fceb02", None),
        ("flash-attn-3", "3.0", CONSTRAINTS),
    ],
)
def test_the_first_entry_that_fits_is_used(name, version, chosen):
    assert file_for([REFS, CONSTRAINTS], name, version) == chosen


@pytest.mark.parametrize(
    "text",
    ["", "1 2", "1\n", "1\nA=b", "$(id)", "`id`", "1;id", "-r", "a/b", "1..2", "é", "1" * 101],
)
def test_nothing_but_a_plain_word_enters_a_file(text):
    with pytest.raises(BadInput, match="cannot be pinned"):
        pin_line("a", text, REFS.line)
    if text != "1..2":
        with pytest.raises(BadInput, match="cannot be pinned"):
            pin_line(text, "1")


@pytest.mark.parametrize(
    ("entry", "before", "after"),
    [
        (CONSTRAINTS, "", f"{comment()}\nflash-attn==V\n"),
        (CONSTRAINTS, "a==1\r\n\r\n", f"a==1\r\n\r\n{comment()}\r\nflash-attn==V\r\n"),
        (CONSTRAINTS, "flash-attn<3\n", f"flash-attn<3\n{comment()}\nflash-attn==V\n"),
        (CONSTRAINTS, "flash-attn-3==1\n", f"flash-attn-3==1\n{comment()}\nflash-attn==V\n"),
        (CONSTRAINTS, "#flash-attn==1\n", f"#flash-attn==1\n{comment()}\nflash-attn==V\n"),
        (CONSTRAINTS, "Flash_Attn == 2.8\nz", f"{comment('2.8')}\nFlash_Attn == V\nz"),
        (CONSTRAINTS, "flash.attn[x]==2.*;a # b", f"{comment('2.*')}\nflash.attn[x]==V;a # b"),
        (CONSTRAINTS, "flash-attn (==2.8)", f"{comment('2.8')}\nflash-attn (==V)"),
        (CONSTRAINTS, "flash-attn>=2, ==2.8,<3", f"{comment('2.8')}\nflash-attn>=2, ==V,<3"),
        (REFS, 'export FA_REF="main"\n', f'{comment("main")}\nexport FA_REF="V"\n'),
        (REFS, "FA_REF=\nB=1\n", f"{comment('')}\nFA_REF=V\nB=1\n"),
        (REFS, "FA_REF= # none\n", f"{comment('')}\nFA_REF=V # none\n"),
        (REFS, "FA_REF_OLD=1\n", f"FA_REF_OLD=1\n{comment()}\nFA_REF=V\n"),
        (FROM_GIT, "", f"{comment()}\nflash-attn @ git+https://example.com/a@V#egg=a\n"),
    ],
)
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le")]
)
def test_a_pin_goes_in_and_comes_out_again(entry, before, after, mark, encoding):
    original = (mark + before).encode(encoding)

    pinned = with_pin(original, entry, PIN)

    assert pinned == (mark + after.replace("V", PIN.version)).encode(encoding)
    assert pins_in(pinned, entry) == [PIN]
    assert with_pin(pinned, entry, Pin(PIN.name, PIN.version, date.max)) == pinned
    assert without_pin(pinned, entry, "Flash_Attn") == original
    again = with_pin(pinned, entry, later := Pin("flash_attn", "2.6", date.max))
    assert pins_in(again, entry) == [later]
    assert without_pin(again, entry, PIN.name) == original


def test_a_last_line_gets_its_ending_and_a_persons_pin_is_not_listed():
    pinned = with_pin(b"a==1", CONSTRAINTS, PIN)
    assert pinned.startswith(b"a==1\n# pinned=")
    assert pins_in(without_pin(pinned, CONSTRAINTS, "a"), CONSTRAINTS) == [PIN]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"flash-attn==1 \\\n  --hash=sha256:ab\n", "constraints.txt:1 .* by hand"),
        (b"flash-attn==1; os_name=='nt'\nflash-attn==2; os_name!='nt'", "constraints.txt:2 "),
        (b"flash_attn @ https://example.com/a.whl\n", "by hand"),
        (b"-e git+https://example.com/a.git#egg=flash_attn\n", "by hand"),
        (b"git+https://example.com/a/flash-attn.git@main\n", "by hand"),
        (b"https://example.com/flash_attn-2.8-py3-none-any.whl\n", "by hand"),
        (b"a\nflash-attn>=2.8 # why\n", "constraints.txt:2 excludes flash-attn 2.7"),
        (b"Flash_Attn[x] ~= 2.8; os_name!='nt'", ":1 excludes"),
        (b"flash-attn!=2.7\nflash-attn==2.8\n", ":1 excludes"),
        (b"flash-attn==2.8\nflash-attn>2.7\n", ":2 excludes"),
        (b"flash-attn==2.9,>=2.8\n", ":1 excludes"),
        (b"# caf\xe9\n", "is not UTF-8"),
    ],
)
def test_a_file_that_it_cannot_edit_safely_is_refused(content, said):
    with pytest.raises((Refused, BadInput), match=said):
        with_pin(content, CONSTRAINTS, PIN)


def test_a_shell_reads_only_the_pin(tmp_path):
    pin = Pin("flash-attn", "9fceb02", DAY, "a\necho no $(echo no) <<EOF \\")
    content = with_pin(b"", REFS, pin)
    script = content.decode() + 'echo "$FA_REF"'
    assert subprocess.check_output(["sh", "-c", script], cwd=tmp_path) == b"9fceb02\n"
    assert all(b"=" in line and b"<<" not in line for line in content.splitlines())


def test_pip_holds_the_package_back(tmp_path):
    def wheel(name, version, more=""):
        with ZipFile(tmp_path / f"{name}-{version}-py3-none-any.whl", "w") as archive:
            info = f"{name}-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}"
            archive.writestr(f"{info}/METADATA", metadata)
            archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            archive.writestr(f"{info}/RECORD", "")

    def chosen_with(constraints):
        (tmp_path / "constraints.txt").write_bytes(constraints)
        env = {"PIP_CONSTRAINT": "constraints.txt", "PIP_CONFIG_FILE": os.devnull}
        options = "--no-index --find-links . --dry-run --ignore-installed --quiet --report -"
        command = [sys.executable, "-m", "pip", "install", *options.split(), "trainer"]
        report = json.loads(subprocess.check_output(command, cwd=tmp_path, env=env))
        return {one["metadata"]["name"]: one["metadata"]["version"] for one in report["install"]}

    wheel("trainer", "1.0", "Requires-Dist: flash-attn\n")
    for version in ("2.7+rocm6.2", "2.7+rocm6.3", "2.8"):
        wheel("flash_attn", version)
    pin = Pin(PIN.name, PIN.version, DAY, "test_encoding: fails")
    pinned = with_pin(b"flash-attn>=2\r\n", CONSTRAINTS, pin)

    assert chosen_with(pinned)["flash_attn"] == "2.7+rocm6.2"
    assert chosen_with(without_pin(pinned, CONSTRAINTS, PIN.name))["flash_attn"] == "2.8"


def test_one_commit_holds_every_pin_and_keeps_modes(story):
    story.hub.permit(contents="write")
    api, repo, files = connect(story), story.repo, [REFS, CONSTRAINTS]
    before = repo.commit(files={"ci/refs.env": executable("FA_REF=main\n")})
    pins = [PIN, Pin("torch", "2.5", DAY), Pin("triton", "3.1", DAY)]

    def land(sha):
        return repo.force_push(repo.git.commits[sha])

    pinned = land(commit_pins(api, files, pins, tip=before.sha, message="Pin"))

    assert (pinned.parent, pinned.changed) == (before, ("ci/refs.env", "constraints.txt"))
    assert [pin for _, pin in read_pins(api, files, "main")] == pins
    assert commit_pins(api, files, pins, tip=pinned.sha, message="Pin") is None
    assert commit_unpin(api, files, "numpy", tip=pinned.sha, message="Unpin") is None
    freed = land(commit_unpin(api, files, PIN.name, tip=pinned.sha, message="Unpin"))
    assert freed.tree["ci/refs.env"] == executable("FA_REF=main\n")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"ci/refs.env": symlink("../.github/workflows/nightly.yml")}, "a symbolic link"),
        ({"ci": symlink(".github/workflows")}, "ci is a symbolic link"),
        ({"ci": submodule("1" * 40)}, "ci is a submodule"),
        ({"ci/refs.env/a": ""}, "a folder"),
        ({"ci": ""}, "ci is a file"),
    ],
)
def test_only_a_plain_file_takes_a_pin(story, files, said):
    tip = story.repo.commit(files=files).sha
    with pytest.raises(Refused, match=said):
        commit_pins(connect(story), [REFS], [PIN], tip=tip, message="Pin")
