"""Invented job logs, framed as GitHub's runner frames them."""

from collections.abc import Sequence

Test = tuple[str, str]  # its name, and its error when it fails
QUEUE_PAIR_TEST = "tests/test_queue_pair.py::test_reconnect", "RuntimeError: the queue is stale"
DISPATCH_TEST = "tests/test_moe.py::test_dispatch[fp8]", "AssertionError: 12 tokens went astray"
COMBINE_TEST = "tests/test_moe.py::test_combine[fp8]", "AssertionError: the sums differ by 0.25"
RING_TEST = "tests/test_ring.py::test_allreduce[bf16]", "RuntimeError: rank 3 lost its peer"
BARRIER_TEST = "tests/test_barrier.py::test_late_rank", ""

DISK_ERROR = "OSError: [Errno 28] No space left on device"

IMPORT_ERROR = """\
==================== ERRORS ====================
____________ ERROR collecting unit/test_inference.py ____________
unit/test_inference.py:12: in <module>
    from transformers import LegacyCache
E   ImportError: cannot import name 'LegacyCache' from 'transformers'
==================== short test summary info ====================
ERROR unit/test_inference.py
==================== 1 error in 4.12s ===================="""

DOWNLOAD_ERROR = """\
Fetching the test data
curl: (56) Recv failure: Connection reset by peer"""

ASSERTION_ERROR = """\
FAILED tests/test_all_reduce.py::test_sum - AssertionError: rank 1 holds 3.0, not 4.0
==================== 1 failed, 211 passed in 640.20s ===================="""


def pytest_output(failed: Sequence[Test], retried: Sequence[Test]) -> str:
    """A session of 212 tests, in which the `retried` ones passed on their second try."""
    counts = {"failed": len(failed), "passed": 212 - len(failed), "rerun": len(retried)}
    total = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    lines = [
        "==================== test session starts ====================",
        "collected 212 items",
        *(f"{name} {end} [  4%]" for name, _ in retried for end in ("RERUN", "PASSED")),
        "==================== short test summary info ====================",
        *(f"FAILED {name} - {error}" for name, error in failed),
        f"==================== {total} in 640.20s ====================",
    ]
    return "\n".join(lines)


def score_table(score: float) -> str:
    return (
        "|Tasks |Version|Filter|n-shot|Metric |   |Value |   |Stderr|\n"
        "|------|-------|------|-----:|-------|---|-----:|---|------|\n"
        f"|mmstar|Yaml   |none  |     0|average|↑  |{score:.4f}|±  |N/A   |\n"
    )


def job_log(command: str, error: str = "", output: str = "Done.", **packages: str) -> str:
    """The log of a job that installs the packages, runs the command and cleans up."""
    installed = " ".join(f"{name}-{version}" for name, version in packages.items())
    lines = [
        *(_step("./install.sh", f"Successfully installed {installed}") if packages else ()),
        *_step(command, error or output),
        *(["##[error]Process completed with exit code 1."] if error else ()),
        *_step("./cleanup.sh", "Error response from daemon: No such container: ci"),
        "Post job cleanup.",
    ]
    return "".join(f"2026-08-10T00:00:00.0000000Z {line}\n" for line in lines)


def _step(command: str, output: str) -> list[str]:
    return [f"##[group]Run {command}", command, "##[endgroup]", *output.splitlines()]
