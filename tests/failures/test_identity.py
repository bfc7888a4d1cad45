"""Which failure is which, when jobs are renamed, files move and names vary."""

import pytest

from bot.failures.account import account
from bot.logs.tests.names import key_of, steady_form
from tests.failures.histories import ERRORS, TEST, Ran, failures, in_hand, night_by_night, standing

A, B = ERRORS["A"], ERRORS["B"]
MOVED, OTHER = "tests/comm/test_ring.py::test_sum", "tests/test_io.py::test_load"
COMPUTED = """
on: {schedule: [{cron: "0 3 * * *"}]}
jobs:
  build:
    runs-on: gpu
    strategy: {matrix: {os: "${{ fromJSON(vars.SYSTEMS) }}"}}
"""


def fails(job="test", test=TEST, error=A, **more):
    return Ran(job, {test: error}, **more)


def told(found):
    return sorted((*standing(leg), leg.job) for one in found for leg in one.legs)


CHANGES = {
    "a renamed job": ([fails("unit")], [fails("units")], [("known", 2, 1, "units")]),
    "a renamed matrix": (
        [fails("a (x)"), fails("a (y)")],
        [fails("b (y)"), fails("b (x)")],
        [("known", 2, 1, "b (x)"), ("known", 2, 1, "b (y)")],
    ),
    "a renamed job's cause": (
        [Ran("unit", cause=A)],
        [Ran("units", cause=A)],
        [("known", 2, 1, "units")],
    ),
    "a moved file": ([fails()], [fails(test=MOVED)], [("known", 2, 1, "test")]),
    "a moved file, where passes are named": (
        [fails(passed=[OTHER])],
        [fails(test=MOVED, passed=[OTHER])],
        [("known", 2, 1, "test")],
    ),
    "both at once": ([fails("unit")], [fails("units", MOVED)], [("known", 2, 1, "units")]),
    "a namesake with another error": (
        [fails()],
        [fails(test=MOVED, error=B)],
        [("fixed", 2, 1, "test"), ("new", 3, 2, "test")],
    ),
    "a namesake, while the first is seen to pass": (
        [fails(passed=[MOVED])],
        [fails(test=MOVED, passed=[TEST])],
        [("fixed", 2, 1, "test"), ("new", 3, 2, "test")],
    ),
    "another shard": (
        [fails("test (1)"), Ran("test (2)")],
        [Ran("test (1)"), fails("test (2)")],
        [("known", 2, 1, "test (2)")],
    ),
    "shards that name their tests": (
        [fails("quick", passed=["a"]), Ran("slow", passed=["b"])],
        [Ran("quick", passed=["a"]), fails("slow", passed=["b"])],
        [("known", 2, 1, "slow")],
    ),
    "it passes in another shard": (
        [fails("test (1)", passed=["a"]), Ran("test (2)", passed=["b"])],
        [Ran("test (1)", passed=["a"]), Ran("test (2)", passed=["b", TEST])],
        [("fixed", 2, 1, "test (1)")],
    ),
    "numbered legs that both run it": (
        [fails("gpus (2)", passed=["a"]), Ran("gpus (8)", passed=[TEST])],
        [Ran("gpus (2)", passed=[TEST]), fails("gpus (8)", passed=["a"])],
        [("fixed", 2, 1, "gpus (2)"), ("new", 3, 2, "gpus (8)")],
    ),
    "versions are no shards": (
        [fails("test (3.10)"), Ran("test (3.12)")],
        [Ran("test (3.10)"), fails("test (3.12)")],
        [("fixed", 2, 1, "test (3.10)"), ("new", 3, 2, "test (3.12)")],
    ),
    "an added job": (
        [fails("a")],
        [fails("a"), fails("b")],
        [("known", 2, 1, "a"), ("known", 3, 2, "b")],
    ),
    "a renamed file, with several tests": (
        [Ran(failed={"a.py::test_x": A, "a.py::test_y": A})],
        [Ran(failed={"b.py::test_x": A, "b.py::test_y": A})],
        [("known", 2, 1, "test")] * 2,
    ),
    "a renamed class": (
        [fails(test="a.py::TestZero::test_x", passed=[OTHER])],
        [fails(test="a.py::TestStages::test_x", passed=[OTHER])],
        [("known", 2, 1, "test")],
    ),
    "one more parameter": (
        [fails(test="a.py::test_x[bf16]", passed=[OTHER])],
        [fails(test="a.py::test_x[bf16-cuda]", passed=[OTHER])],
        [("known", 2, 1, "test")],
    ),
    "one more parameter, and another error": (
        [fails(test="a.py::test_x[bf16]", passed=[OTHER])],
        [fails(test="a.py::test_x[bf16-cuda]", error=B, passed=[OTHER])],
        [("known", 2, 1, "test"), ("new", 3, 2, "test")],
    ),
    "another parameter, which had passed": (
        [fails(test="a.py::test_x[bf16]", passed=["a.py::test_x[fp8]"])],
        [fails(test="a.py::test_x[fp8]", passed=[OTHER])],
        [("known", 2, 1, "test"), ("new", 3, 2, "test")],
    ),
    "one namesake in another file": (
        [fails(test="llama.py::test_forward")],
        [fails(test="qwen.py::test_forward")],
        [("fixed", 2, 1, "test"), ("new", 3, 2, "test")],
    ),
    "one of two passes in the renamed job": (
        [Ran("t (6.4)", {TEST: A, OTHER: B})],
        [fails("t (6.5)")],
        [("fixed", 2, 1, "t (6.5)"), ("known", 2, 1, "t (6.5)")],
    ),
    "one of two has another error in the renamed job": (
        [Ran("unit", {TEST: A, OTHER: B})],
        [Ran("units", {TEST: A, OTHER: A})],
        [("known", 2, 1, "units"), ("new", 3, 2, "units")],
    ),
    "one more is skipped, and no more pass": (
        [fails()],
        [Ran(counts=(100, 1))],
        [("known", 2, 1, "test")],
    ),
    "one more is skipped, and one more passes": (
        [fails()],
        [Ran(counts=(101, 1))],
        [("fixed", 2, 1, "test")],
    ),
    "it is skipped": ([fails()], [Ran(skipped=[TEST])], [("known", 2, 1, "test")]),
}


@pytest.mark.parametrize(("before", "after", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_failure_is_followed_through(before, after, expected):
    green = [Ran(one.name) for one in before]
    assert told(failures([green, before, after])) == expected


NAMESAKES = [
    ("MLIR :: Dialect/ops.mlir", "MLIR :: gpu/ops.mlir", "MLIR :: Dialect/vector.mlir"),
    ("a.py::TestBert::test_run", "b/a.py::TestBert::test_run", "b.py::TestGpt::test_run"),
    ("t.a.TestBert::test_run", "t.b.TestBert::test_run", "t.a.TestGpt::test_run"),
    ("test_run (a.Bert.test_run)", "test_run (b.Bert.test_run)", "test_run (a.Gpt.test_run)"),
    ("ring.RingTest.sums", "comm.ring.RingTest.sums", "ring.TreeTest.sums"),
    ("ring/a::TestSum/bf16", "ring/b::TestSum/bf16", "ring/a::TestMax/bf16"),
    ("a.test.ts > cart > works", "src/a.test.ts > cart > works", "a.test.ts > login > works"),
    ("Inst/AllReduce.Sum/0", "Inst/AllReduce.Sum/0", "Inst/Broadcast.Big/0"),
    ("cart > adds correctly", "cart > adds correctly", "login > ends correctly"),
]


@pytest.mark.parametrize(("name", "moved", "other"), NAMESAKES)
def test_a_twin_differs_in_its_file_alone(name, moved, other):
    def statuses(then):
        return [one.status for one in failures([[Ran()], [fails(test=name)], [fails(test=then)]])]

    assert (statuses(moved), statuses(other)) == (["known"], ["new", "fixed"])


@pytest.mark.parametrize(("error", "expected"), [(A, ["known"]), ("assert 0", ["new", "fixed"])])
def test_a_lasting_failure_with_a_telling_error_moves_with_its_renamed_file(error, expected):
    old, new = ([fails(test=f"{name}.py::test_run", error=error)] for name in ("llama", "qwen"))
    assert [one.status for one in failures([[Ran()], old, old, new])] == expected


def test_cases_that_gain_a_parameter_keep_their_own_dates():
    def night(failed, passed=()):
        failed, passed = ([f"a.py::test_x[{one}]" for one in its] for its in (failed, passed))
        return [Ran(failed=dict.fromkeys(failed, A), passed=[OTHER, *passed])]

    nights = [night(["fp8"], ["bf16"]), night(["bf16", "fp8"]), night(["bf16-cuda", "fp8-cuda"])]
    dates = {one.lead.symptom.test: one.lead.first.number for one in failures(nights)}
    assert dates == {"a.py::test_x[fp8-cuda]": 1, "a.py::test_x[bf16-cuda]": 2}


def test_a_moved_folder_is_followed_behind_many_fixed_namesakes():
    def night(folder, numbers):
        return [Ran(failed={f"{folder}/m{n}.py::test_run": A for n in numbers})]

    nights = [night("a", range(80)), night("a", range(60, 80)), night("b", range(60, 80))]
    assert [one.lead.first.number for one in failures(nights) if one.lead.is_open] == [1] * 20


@pytest.mark.parametrize(
    ("name", "passed", "values"),
    [
        ("t[/tmp/pytest-of-ci/pytest-{}/a0]", None, "7778"),
        ("t[localhost:4321{}]", None, "3778"),
        ("t[localhost:4321{}]", ["other"], "7778"),
    ],
)
def test_a_name_that_varies_may_repeat(name, passed, values):
    nights = [[fails(test=name.format(one), passed=passed)] for one in values]
    assert told(failures([[Ran()], *nights])) == [("known", 2, 1, "test")]


def test_a_test_that_passed_in_a_job_before_its_renaming_is_no_new_test():
    [failure] = failures([[Ran("unit", passed=[TEST])], [fails("units")]])
    assert (standing(failure.lead), failure.lead.is_new_test) == (("new", 2, 1), False)


def test_the_id_stays_through_a_move_and_differs_between_watches():
    nights = [[Ran()], [fails()], *[[fails(test=MOVED)]] * 40]
    ids = {
        found[0].id for found in (failures(nights[:2]), failures(nights), night_by_night(nights))
    }
    assert len(ids) == 1 and ids.pop().isalnum()
    assert account("other", in_hand(nights))[0].id != failures(nights)[0].id


VARYING = [
    "t[/tmp/pytest-of-ci/pytest-{n}/popen-gw{n}/test_a0]",
    "t[/tmp/tmp{n}k_x9qzw/model.bin-bf16]",
    "t[/home/runner/work/_temp/run-{n}/out.json]",
    "t[/var/folders/zz/x{n}/T/cache]",
    "t[C:\\Users\\ci\\AppData\\Local\\Temp\\a{n}b]",
    "t[<Mesh object at 0x7f3a{n}c2b1d90>]",
    "t[3f2b8c1{n}-9d4e-4a7b-8c21-5e6f7a8b9c0d]",
    "t[localhost:4321{n}]",
    "t[port=4321{n}]",
    "t[2026-03-0{n}T03:10:0{n}]",
    "t[run_2026030{n}_03100{n}]",
    "t[177250740{n}.25]",
    "t[build-9fceb02{n}d0ae]",
    "Suite.case[Config@1b6d35{n}]",
    "TestCopy//tmp/TestCopy38{n}/001",
]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("name", VARYING)
def test_a_name_that_varies_is_one_failure_until_it_passes(name, named):
    def night(n, fails):
        own, others = name.format(n=n), ["other"] if named else None
        return [Ran(failed={own: A}, passed=others) if fails else Ran(passed=others and [own])]

    nights = [night(n, 1 < n < 5) for n in range(1, 6)]
    assert told(failures(nights[:4])) == [("known", 2, 1, "test")]
    assert told(failures(nights)) == [("fixed", 2, 1, "test")]
    assert failures(nights[2:4])[0].id == failures(nights[:2])[0].id


@pytest.mark.parametrize(
    "name",
    ["t[1048576]", "t[4096-bf16]", "t[gfx942]", "t[temperature]", "t[a/b/c.json]", "t[0x10]"],
)
def test_a_plain_parameter_is_part_of_the_name(name):
    assert steady_form(key_of(name)) == name


def test_tests_that_differ_only_in_what_varies_stay_apart():
    def night(n, *errors):
        return [Ran(failed={f"t[/tmp/run{n}{error[0]}]": error for error in errors})]

    found = failures([night(1), night(2, A), night(3, B, A), night(4, A, B)])
    assert [(one.lead.symptom.cause, one.lead.first.number) for one in found] == [(B, 3), (A, 2)]
    assert len({one.id for one in found}) == 2


def test_a_name_that_only_looks_as_if_it_varied_is_kept():
    one, other = "t[localhost:8080]", "t[localhost:8081]"
    found = failures([[Ran()], [fails(test=one)], [fails(test=one)], [fails(test=other)]])
    assert [(f.lead.symptom.test, f.status) for f in found] == [(other, "new"), (one, "fixed")]


@pytest.mark.parametrize("file", [COMPUTED, None])
@pytest.mark.parametrize(("nights", "listed"), [(1, True), (7, True), (8, False)])
def test_a_leg_that_a_computed_matrix_leaves_out_is_gone_after_a_week(file, nights, listed):
    found = failures([[fails("build (linux)")], *[[Ran("build (windows)")]] * nights], file=file)
    assert [(one.status, one.lead.job_missing) for one in found] == [("known", True)] * listed


def test_a_job_that_has_left_the_file_is_gone_at_once():
    assert failures([[fails("docs")], [Ran("build (linux)")]], file=COMPUTED) == []


def test_a_parent_is_not_fixed_while_its_subtest_fails():
    parent, child = "ring::TestSum", "ring::TestSum/bf16/big"
    found = failures([[Ran(failed={parent: A, child: A})], [fails(test=child)]])
    assert [one.status for one in found] == ["known", "known"]


@pytest.mark.parametrize(("job", "test"), [("test", MOVED), ("units", TEST)], ids=["file", "job"])
def test_a_flaky_test_that_moves_while_it_passes_is_the_same_flake(job, test):
    def nights(job, test, marks):
        passes, flakes = Ran(job, passed=[OTHER, test]), fails(job, test, passed=[OTHER])
        return [[flakes if mark == "F" else passes] for mark in marks]

    [failure] = failures(nights("test", TEST, ".F..F..F.") + nights(job, test, "..F"))
    assert (standing(failure.lead), failure.of_runs) == (("flaky", 12, 11), 12)


def test_both_halves_of_a_split_job_inherit_its_failure():
    halves = [fails(f"test ({gpu})", passed=[OTHER]) for gpu in ("MI300", "MI355")]
    [failure] = failures([[Ran(passed=[TEST, OTHER])], *[[fails(passed=[OTHER])]] * 3, halves])
    assert [leg.is_echo for leg in failure.legs] == [False, True]
    assert standing(failure.lead) == ("known", 2, 1)


def test_a_namesake_or_a_later_leg_does_not_take_over_a_flake():
    namesake, stays = TEST.replace("ring", "mesh"), Ran("lint")
    flake = [
        [fails(passed=[OTHER]) if one == "F" else Ran(passed=[TEST]), stays] for one in ".F.F.F."
    ]
    for later in ([[fails("units", namesake, passed=[TEST])]], [[stays], [fails("units")]]):
        newest = max(
            (leg for one in failures(flake + later) for leg in one.legs),
            key=lambda leg: leg.first.number,
        )
        assert newest.job == "units" and not newest.returned


def test_a_port_may_follow_a_temporary_path():
    names = (f"t.py::test_load[/tmp/pytest-{n}/ckpt0-127.0.0.1:2950{n}]" for n in (1, 2))
    assert len({steady_form(key_of(name)) for name in names}) == 1
