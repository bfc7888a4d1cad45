"""The cause in the output of real tools (`logs/`) and in their formats (`formats/`).

In `formats/`, a heading gives a name, the kind, and "transient" if a retry could help.
The cause is the line marked with an arrow.
"""

from pathlib import Path

import pytest

from tests.logs.joblog import diagnosis, failing

HERE = Path(__file__).parent
FORMATS = dict(
    f"{path.stem}/{section}".split("\n", 1)
    for path in sorted((HERE / "formats").iterdir())
    for section in path.read_text(encoding="utf-8").split("#### ")[1:]
)
SCALE = ("test_model.py::test_scale[fp16]", "test_model.py::test_scale[bf16 - packed]")
RECORDED = [
    ("cargo-test", "test", "assertion `left == right` failed", ("reduces",)),
    ("cmake", "dependency", "Could not find a package configuration file", ()),
    ("ctest", "test", "ring_test.cpp:3: Failure", ("Ring.Reduces", "ring")),
    ("ctest-timeout", "timeout", "***Timeout", ("hang",)),
    ("disk-full", "disk", "No space left on device", ()),
    ("gcc-make", "compile", "error: 'Engine' was not declared", ()),
    ("gtest", "test", "ring_test.cpp:3: Failure", ("Ring.Reduces",)),
    ("javac", "compile", "incompatible types", ()),
    ("ld-ninja", "link", "undefined reference to `launch()'", ()),
    ("mypy", "lint", "Incompatible return value type", ()),
    ("node-tap", "test", "Expected values to be strictly equal", ("adds",)),
    ("pip", "dependency", "satisfies the requirement torch==9.9", ()),
    ("pytest", "test", "assert [2, 4] == [2, 5]", SCALE),
    ("pytest-collection", "dependency", "No module named", ("test_import.py",)),
    ("pytest-segfault", "crash", "Segmentation fault", ("test_crash.py::test_kernel",)),
    ("ruff", "lint", "`os` imported but unused", ()),
    ("rustc", "compile", "cannot find function `launch`", ()),
    ("unittest", "test", "2 != 3", ("test_rank (test_unit.Shapes.test_rank)",)),
    ("xdist", "test", "assert [2, 4] == [2, 5]", SCALE),
]


def recorded(name: str) -> bytes:
    return failing((HERE / "logs" / f"{name}.log").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("name", "kind", "text", "tests"), RECORDED, ids=[r[0] for r in RECORDED])
def test_the_cause_is_found_in_a_real_tools_output(name, kind, text, tests):
    log = recorded(name)
    found = diagnosis(log)
    assert text in found.cause.text
    assert (found.kind, found.failed_tests, found.transient) == (kind, tests, False)
    assert found.cause.text in log.decode().split("\n")[found.cause.line - 1]
    assert text in found.excerpt


@pytest.mark.parametrize("heading", FORMATS)
def test_the_cause_is_found_in_a_documented_format(heading):
    output = FORMATS[heading]
    marked = output.partition("→")[2].partition("\n")[0]
    found = diagnosis(failing(output.replace("→", "")))
    assert found.cause.text == marked.removeprefix("##[error]").strip()
    assert found.kind + " transient" * found.transient == heading.rpartition(": ")[2]


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("gcc-make", ("/src/demo/bench.cpp",)),
        ("gtest", ("/src/demo/ring_test.cpp",)),
        ("pytest", ("test_model.py",)),
        ("pytest-segfault", ("/src/demo/test_crash.py",)),
    ],
)
def test_the_projects_own_files_in_the_error_are_named(name, files):
    assert diagnosis(recorded(name)).files == files
