"""Output of the JavaScript runners that is easy to misread."""

import pytest

from tests.logs.joblog import step
from tests.logs.test_tests_in_logs import errors, read


def mocha(progress, *titles):
    reports = (
        f"  {n}) {one}:\n     Error: no {n}\n      at a.js:1:1\n" for n, one in enumerate(titles, 1)
    )
    return f"{progress}\n\n  1 passing (2ms)\n  {len(titles)} failing\n\n" + "\n".join(reports)


@pytest.mark.parametrize(
    ("command", "progress", "complete"),
    [
        ("npm test", "    ✔ a\n    1) b", False),
        ("npm test", "    ✔ a\n    1) b\nclosing db", False),
        ("npm test", "    ✔ a\n    1) b\n✔ db closed", False),
        ("npm test", "    ✔ a\n    1) b" + "\nclosing db" * 9000, False),
        ("npm test", "  .!closing db", False),
        ("npm test", "", False),
        ("npm test", "    ✔ a\n\n  1 passing (1ms)\n", False),
        ("npm test", "    1) b\nclosing db\n    ✔ a", True),
        ("npm test", "  !.", True),
        ("mocha --parallel --bail", "    1) b\n    ✔ a", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_mocha_is_complete_only_if_it_went_on_after_its_failure(command, progress, complete):
    assert read(step(command, mocha(progress, "b"), code=1) + "\n").complete == complete


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("api\n       when given:\n         {}", "api > when given: > {}"),
        ("api:\n       {}", "api: > {}"),
        ("api\n       {}:", "api > {}:"),
    ],
)
def test_a_title_of_mochas_may_end_in_a_colon(printed, name):
    results = read(mocha("", printed.format("a"), printed.format("b")))
    assert errors(results) == {name.format("a"): "Error: no 1", name.format("b"): "Error: no 2"}


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ('PASS b.test.js\n  ●  process.exit called with "1"\n', []),
        ("PASS b.test.js\n  ● a note that a test printed\n", []),
        ('FAIL b.test.js\n  ● a\n\n  ●  process.exit called with "1"\n', ["a"]),
        ("FAIL b.test.js\n  ● process.exit is avoided\n", ["process.exit is avoided"]),
    ],
)
def test_jests_notices_are_no_tests(output, failed):
    results = read(output)
    assert list(errors(results)) == [f"b.test.js \u203a {title}" for title in failed]
    assert not results.complete


@pytest.mark.parametrize("section", ["Tests", "Suites"])
def test_a_title_of_vitests_may_end_in_brackets(section):
    names = ["a.test.js > arr [ 1 ]", "a.test.js > arr [ 2 ]"]
    reports = "".join(f" FAIL  {name}\nError: no\n" for name in names)
    assert list(errors(read(f"⎯⎯ Failed {section} 2 ⎯⎯\n{reports}"))) == names


@pytest.mark.parametrize(("figures", "complete"), [(" 1 pass\n 0 fail\n", True), ("", False)])
def test_each_of_buns_sessions_has_its_own_totals(figures, complete):
    begins, ends = "bun test v1.5.0\n", "Ran 1 test across 1 file. [1.00ms]\n"
    first = f"{begins}a.test.js:\n(fail) a\n(skip) s\n 0 pass\n 1 skip\n 1 fail\n{ends}"
    results = read(f"{first}{begins}b.test.js:\n(pass) b\n{figures}{ends}")
    found = (results.passed_count, results.failed_count, results.skipped_count, results.complete)
    assert found == (1, 1, 1, complete)


@pytest.mark.parametrize(
    ("printed", "title"),
    [
        ("Console", "Console"),
        ("Deprecation is announced", "Deprecation is announced"),
        ("adds\n  two\nnumbers", "adds two numbers"),
    ],
)
def test_a_title_of_jests_may_be_a_notices_or_have_several_lines(printed, title):
    results = read(
        f"FAIL a.test.js\n  ● Console\n\n    console.log\n      hi\n\n  ● {printed}\n\n    no\n\n"
        "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n"
    )
    assert (errors(results), results.complete) == ({f"a.test.js \u203a {title}": "no"}, True)
