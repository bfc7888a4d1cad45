"""What is read from JUnit reports, and which ones are refused."""

import io
import zipfile

import pytest

from bot.core.errors import BadInput
from bot.logs.tests import junit
from bot.logs.tests.junit import looks_like_junit, read_junit, read_reports

FAILURE = '<failure message="rank 3 is off"/>'


def case(name, inside="", more=""):
    return f'<testcase classname="Ring" name="{name}" {more}>{inside}</testcase>'


def report(*cases, suite="ring"):
    return (
        f'<testsuites><testsuite name="{suite}" tests="9">{"".join(cases)}</testsuite></testsuites>'
    )


def read(content):
    return read_junit(
        io.BytesIO(content.encode() if isinstance(content, str) else content), "a.xml"
    )


def counts(results):
    return results.passed_count, results.failed_count, results.skipped_count, results.flaky_count


def artifact(**texts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in texts.items():
            archive.writestr(f"{name}.xml", text)
    return read_reports(file, "junit", ["**/*.xml"])


@pytest.mark.parametrize(
    ("cases", "suite", "expected"),
    [
        ([case("a"), case("b", FAILURE), case("c", "<skipped/>")], "ring", (1, 1, 1, 0)),
        ([case("a", FAILURE), case("a", "<error/>")], "pytest", (0, 1, 0, 0)),  # in its teardown
        ([case("a"), case("a")], "pytest", (1, 0, 0, 1)),  # as pytest-rerunfailures writes
        ([case("a", FAILURE), case("a")], "ring", (1, 0, 0, 1)),
        ([case("a"), case("a", FAILURE)], "ring", (0, 1, 0, 0)),
        ([case("a", "<flakyFailure/>")], "ring", (1, 0, 0, 1)),
        ([case("a", FAILURE + "<rerunFailure/>")], "ring", (0, 1, 0, 0)),
        ([case("a", more='status="notrun"')], "ring", (0, 0, 1, 0)),
        ([case("a", '<skipped message="Unable to find executable"/>')], "ring", (0, 1, 0, 0)),
        (["<testsuite>", case("a"), "</testsuite>"], "ring", (1, 0, 0, 0)),
    ],
)
def test_each_test_is_counted_once_by_what_happened_to_it(cases, suite, expected):
    assert counts(read(report(*cases, suite=suite))) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_report_reads_the_same_in_any_usual_encoding(encoding):
    declared = encoding.removesuffix("-sig")
    text = f'<?xml version="1.0" encoding="{declared}"?>\r\n' + report(case("größe", FAILURE))
    assert looks_like_junit(text.encode(encoding))
    [test] = read(text.encode(encoding)).failed
    assert (test.name, test.error) == ("Ring::größe", "rank 3 is off")


@pytest.mark.parametrize(
    ("cases", "complete"),
    [
        ([case("a", FAILURE), case("b")], True),
        ([case("a"), case("b", FAILURE)], False),  # as after `-x`
        ([case("a", '<error message="collection failure"/>'), case("b")], False),
        ([case("a"), "<testcase/>"], False),
        ([], False),
    ],
)
def test_a_report_that_may_hide_tests_is_not_complete(cases, complete):
    assert read(report(*cases, suite="pytest")).complete == complete


def test_the_error_at_the_end_of_a_long_traceback_is_found():
    text = "a line of output\n" * 20_000 + "E   KeyError: 'rank'\n"
    assert (
        read(report(case("a", f"<failure>{text}</failure>"))).failed[0].error == "KeyError: 'rank'"
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n", "is empty"),
        (report(case("a"))[:-20], "is cut short"),
        ("3 passed", "is not well-formed XML"),
        ("<coverage/>", "begins with <coverage>"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "declares an XML entity"),
        ("<testsuite>" * 101, "nested more than 100 deep"),
        ('<?xml version="1.0" encoding="odd"?><testsuite/>', "has an encoding"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(content, cause):
    with pytest.raises(BadInput, match=f"a.xml.*{cause}"):
        read(content)


@pytest.mark.parametrize(("limit", "cause"), [("MAX_BYTES", "larger"), ("MAX_TAG_BYTES", "a tag")])
def test_size_is_limited(limit, cause, monkeypatch):
    monkeypatch.setattr(junit, limit, 1000)
    with pytest.raises(BadInput, match=cause):
        read(report(case("a" * 2 * 1024**2)))


def test_an_artifacts_reports_add_up_and_other_xml_is_passed_over():
    results, problems = artifact(a=report(case("a")), b=report(case("b", FAILURE)), c="<coverage/>")
    assert (counts(results), results.complete, problems) == ((1, 1, 0, 0), True, ())


def test_a_broken_report_is_named_and_the_others_are_kept():
    results, problems = artifact(a=report(case("a")), b="")
    assert (results.passed, results.complete) == ({"Ring::a"}, False)
    assert problems == ("junit/b.xml: is empty",)


def test_an_artifact_without_reports_says_so():
    assert artifact() == (None, ("junit: holds no file that matches **/*.xml",))


def test_a_programs_banner_is_not_the_error_of_its_crash():
    output = "<system-out>Running main() from gtest_main.cc\n[ RUN      ] Ring.Sum\n</system-out>"
    [failed] = read(report(case("Sum", '<failure message=""/>' + output))).failed
    assert failed.error == ""
