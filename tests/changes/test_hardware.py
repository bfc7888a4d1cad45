"""The CPU and GPU that a log names, and what is blamed when they or the runner change."""

from dataclasses import replace

import pytest

from bot.changes.drift import JobPair, with_drift
from bot.changes.hardware import changed_hardware
from bot.changes.likely import likely_causes
from bot.changes.records import Change, Range, Suspect
from bot.core.runs import RunRef
from bot.logs.records import Diagnosis, Environment
from tests import builders
from tests.logs.joblog import job, report

CPUS = "AMD EPYC 7763 64-Core Processor", "Intel(R) Xeon(R) Platinum 8370C CPU @ 2.80GHz"
NVIDIA = "NVIDIA A10G", "NVIDIA H100 80GB HBM3"
AMD = "AMD Instinct MI210", "AMD Instinct MI300X VF"
TABLE = "|   0  {}          Off |   00000000:00:1E.0 Off |                    0 |"
RANGE = Range(RunRef.of(builders.run(1)), RunRef.of(builders.run(2)))
STRONG, WEAK = Suspect("a", "", "", "", 2, strong=True), Suspect("b", "", "", "", 1)


def environment(text):
    return report(job(text)).environment


@pytest.mark.parametrize(
    ("line", "part", "models"),
    [
        ("Model name:                      {}", "CPU", CPUS),
        ("model name\t: {}", "CPU", CPUS),
        ("cpu: {}", "CPU", CPUS),
        ("  Marketing Name:          {}     ", "CPU", CPUS),
        ("  Marketing Name:          {}     ", "GPU", AMD),
        ("GPU[0]\t\t: Card Series: \t\t{}", "GPU", AMD),
        ("        MARKET_NAME: {}", "GPU", AMD),
        ("| 0000:05:00.0 {} | 0 %      39 °C   0           142/750 W |", "GPU", AMD),
        ("GPU models and configuration: {} (gfx90a:sramecc+:xnack-)", "GPU", AMD),
        ("GPU models and configuration: GPU 0: {}", "GPU", NVIDIA),
        ("GPU 1: {} (UUID: GPU-5c1e)", "GPU", NVIDIA),
        (TABLE, "GPU", NVIDIA),
        ("  Device 0: {}, compute capability 8.6, VMM: yes", "GPU", NVIDIA),
        ("#  Rank  0 Group  0 Pid  71 on node1 device  0 [0000:1b:00] {}", "GPU", NVIDIA),
    ],
)
def test_another_model_is_read_from_each_tool(line, part, models):
    old, new = (environment(line.format(model)) for model in models)
    assert changed_hardware(old, new) == (Change(part, *models),)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TABLE.format("NVIDIA A100-SXM..."), TABLE.format("NVIDIA A100-SXM4-40GB")),
        (TABLE.format("Tesla T4"), TABLE.format("NVIDIA Tesla T4")),
        ("MARKET_NAME: Aqua Vanjaram", "GPU[0] : Card Series: AMD Instinct MI300X"),
        ("GPU 0: NVIDIA L4\nGPU 1: NVIDIA A10G", "GPU 0: NVIDIA L4"),
        ("GPU 0: NVIDIA L4 21.5 GB free", "GPU 0: NVIDIA L4 20.1 GB free"),
        ("GPU 0: Test 1 passed", "GPU 0: Test 2 passed"),
        ("Model name: resnet50", "Model name: bert"),
        ("MARKET_NAME: N/A", "MARKET_NAME: AMD Instinct MI210"),
        ("", "GPU 0: NVIDIA L4"),
    ],
)
def test_another_spelling_or_less_output_is_no_other_hardware(old, new):
    assert changed_hardware(environment(old), environment(new)) == ()


def drift(old="", new="", runners=("gpu-1", "gpu-1"), **more):
    jobs = (builders.job(runner=name) for name in runners)
    return with_drift(RANGE, [JobPair(*jobs, environment(old), environment(new), **more)])


def test_another_gpu_leaves_only_the_strong_suspects():
    found = drift("GPU 0: NVIDIA L4", "GPU 0: NVIDIA L40S", errors=[Diagnosis()])
    assert found.hardware == found.platform == (Change("GPU", "NVIDIA L4", "NVIDIA L40S"),)
    assert likely_causes(found, [STRONG, WEAK]) == (None, (STRONG,))


@pytest.mark.parametrize(
    ("errors", "reused", "listed", "shown"),
    [([], True, 1, ()), ([Diagnosis()], True, 1, (WEAK,)), ([], False, 0, (WEAK,))],
    ids=["a number", "a failure", "runners that take one job each"],
)
def test_another_runner_explains_a_number_but_not_a_failure(errors, reused, listed, shown):
    found = drift(runners=("gpu-1", "gpu-2"), errors=errors, reuses_runners=reused)
    assert (len(found.platform), likely_causes(found, [WEAK]).suspects) == (listed, shown)


@pytest.mark.parametrize("suspected", [True, False])
def test_a_package_that_the_error_points_to_leaves_only_the_strong_suspects(suspected):
    package = Change("torch", "1", "2", suspected)
    expected = (package, (STRONG,)) if suspected else (None, (STRONG, WEAK))
    assert likely_causes(replace(RANGE, packages=(package,)), [STRONG, WEAK]) == expected


def test_a_clone_of_the_project_under_another_name_is_no_drift():
    found = replace(RANGE, bad=replace(RANGE.bad, sha="b" * 40))
    old, new = (Environment(commits={"src": {c * 9: 1}, "dep": {c + "0" * 8: 1}}) for c in "ab")
    pair = JobPair(builders.job(), builders.job(), old, new)
    assert [change.name for change in with_drift(found, [pair]).packages] == ["dep"]
