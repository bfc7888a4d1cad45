"""The logs and JUnit reports that jobs write."""

from xml.sax.saxutils import quoteattr

from benchmarks.failures.history import UNIT
from benchmarks.failures.jobs import Case, Work


def log(work: Work, style: str) -> str:
    if not work.cases:
        command, lines = "./ci.sh", [work.cause.error] if work.cause else []
    elif style == "junit" and work.leg == UNIT:  # Only its report names its tests.
        command, lines = "make check", ["make: *** [Makefile:12: check] Error 1"] * work.failed
    else:
        command, lines = "pytest", _pytest_lines(work, verbose=style == "verbose")
    return framed(command, lines, failed=work.failed)


def framed(command: str, lines: list[str], *, failed: bool) -> str:
    """A step's output as the runner logs it."""
    start = [f"##[group]Run {command}", command, "##[endgroup]"]
    end = ["##[error]Process completed with exit code 1."] * failed + ["Post job cleanup."]
    return "".join(f"2026-03-03T03:10:00.0000000Z {line}\n" for line in (*start, *lines, *end))


def report(work: Work) -> str:
    elements = []
    for case in work.cases:
        path, _, name = case.name.partition("::")
        module = path.removesuffix(".py").replace("/", ".")
        start = f'<testcase classname="{module}" name={quoteattr(name)}'
        elements += [f"{start}/>"] * _was_retried(work, case)  # As pytest-rerunfailures writes it.
        error = _error(work, case)
        failure = f"<failure message={quoteattr(error)}/>" if error else ""
        elements.append(f"{start}>{failure}</testcase>")
    return f'<testsuites><testsuite name="pytest">{"".join(elements)}</testsuite></testsuites>'


def _pytest_lines(work: Work, *, verbose: bool) -> list[str]:
    failed = {case.name: error for case in work.cases if (error := _error(work, case))}
    retried = [case.name for case in work.cases if _was_retried(work, case)]
    lines = ["=== test session starts ===", f"collected {len(work.cases) + work.left_out} items"]
    for case in work.cases if verbose else ():
        lines += [f"{case.name} RERUN [ 50%]"] * (case.name in retried)
        lines += [f"{case.name} {'FAILED' if case.name in failed else 'PASSED'} [ 50%]"]
    if retried:
        lines += ["=== rerun test summary info ===", *(f"RERUN {name}" for name in retried)]
    if failed:
        lines += ["=== short test summary info ==="]
        lines += [f"FAILED {name} - {error}" for name, error in failed.items()]
    if work.left_out:
        lines += ["!!!!!!!!!! stopping after 1 failures !!!!!!!!!!"]
    counts = {"failed": len(failed), "passed": len(work.cases) - len(failed), "rerun": len(retried)}
    totals = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    return [*lines, f"=== {totals} in 9.87s ==="]


def _error(work: Work, case: Case) -> str | None:
    trouble = work.cause or case.trouble
    return trouble.error if trouble and trouble.undone_by != "retry" else None


def _was_retried(work: Work, case: Case) -> bool:
    return case.test.retries and bool(work.cause or case.trouble)
