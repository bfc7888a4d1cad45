"""A test suite in shards whose tests break, are fixed and flake, and what each night shows."""

import random
from dataclasses import dataclass, field

from bot.demo.standin import Job
from tests.failures.suites import junit
from tests.story import log

SHARDS, FLAKY_TESTS, FLAKE_RATE = 4, 8, 0.06
BROKEN_BUILD = "src/ring.cpp:41:9: error: 'Engine' was not declared in this scope"
STYLES = ("quiet", "verbose", "junit")  # what names the tests that passed: nothing, log, report


@dataclass
class Night:
    jobs: list[Job] = field(default_factory=list)
    reports: dict[str, str] = field(default_factory=dict)  # by the artifact's name
    failed: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)
    seen_to_pass: set[str] = field(default_factory=set)  # a quiet run that stops early shows none
    build_failed: bool = False


class Suite:
    def __init__(self, tests: int, style: str, dice: random.Random) -> None:
        self.tests = [f"tests/test_m{n // 50}.py::test_case[{n}]" for n in range(tests)]
        self.flaky = set(dice.sample(self.tests, FLAKY_TESTS))
        self._style, self._dice = style, dice
        self._unused = [test for test in self.tests if test not in self.flaky]
        self._broken: list[list[str]] = []
        self._fixed_once: list[list[str]] = []
        self._returned: list[list[str]] = []
        self._build_failed = False

    def next_night(self) -> Night:
        dice = self._dice
        self._change_the_code()
        self._build_failed = dice.random() < (0.4 if self._build_failed else 0.05)
        night = Night(build_failed=self._build_failed)
        failing = {test for tests in self._broken for test in tests}
        failing |= {test for test in sorted(self.flaky) if dice.random() < FLAKE_RATE}
        fault = {"failed_step": "Compile", "log": log(BROKEN_BUILD)} if night.build_failed else {}
        night.jobs.append(Job("build", **fault))
        if night.build_failed:  # GitHub lists a skipped matrix as one job
            night.jobs.append(Job("test", "skipped"))
            return night
        for shard in range(SHARDS):
            self._run_shard(shard, failing, night, stop_early=dice.random() < 0.1)
        return night

    def _change_the_code(self) -> None:
        dice = self._dice
        for tests in [tests for tests in self._broken if dice.random() < 0.12]:
            self._broken.remove(tests)
            self._fixed_once += [] if tests in self._returned else [tests]
        if self._fixed_once and dice.random() < 0.06:
            self._returned.append(self._fixed_once.pop(dice.randrange(len(self._fixed_once))))
            self._broken.append(self._returned[-1])
        if dice.random() < 0.3:
            start, count = dice.randrange(len(self._unused)), dice.choice((1, 1, 1, 2, 3, 40))
            self._broken.append(self._unused[start : start + count])
            del self._unused[start : start + count]

    def _run_shard(self, shard: int, failing: set[str], night: Night, *, stop_early: bool) -> None:
        ran = tests = self.tests[shard::SHARDS]
        first = next((n for n, test in enumerate(tests) if test in failing), None)
        if stopped := stop_early and first is not None:  # as under -x
            ran = tests[: first + 1]
        failed = {
            test: f"AssertionError: wrong result in {test[6:14]}" for test in ran if test in failing
        }
        passed = [test for test in ran if test not in failing]
        lines = ["=== test session starts ===", f"collected {len(tests)} items"]
        if self._style == "verbose":
            lines += [f"{test} {'FAILED' if test in failed else 'PASSED'} [ 50%]" for test in ran]
        lines += ["=== short test summary info ==="] * bool(failed)
        lines += [f"FAILED {test} - {error}" for test, error in failed.items()]
        lines += ["!!!!!!!!!! stopping after 1 failures !!!!!!!!!!"] * stopped
        lines += [
            f"=== {f'{len(failed)} failed, ' * bool(failed)}{len(passed)} passed in 9.87s ==="
        ]
        text = log(*lines, step="pytest")
        how = {"failed_step": "Run tests", "log": text} if failed else {}
        night.jobs.append(Job(f"test ({shard})", **how or {"log": text.replace("##[error]", "")}))
        if self._style == "junit":
            night.reports[f"junit-{shard}"] = junit(failed, passed)
        night.failed.update(failed)
        night.passed.update(passed)
        night.seen_to_pass.update(() if stopped and self._style == "quiet" else passed)
