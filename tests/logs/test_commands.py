"""The command for one test. `python -m benchmarks.commands` runs such commands for real."""

from pathlib import Path

import pytest

from bot.logs.tests.commands import command_for
from bot.logs.tests.narrowing import RunnerTest
from tests.briefs.logs import failed_tests, reproduced

OUTPUTS = Path(__file__).parent / "outputs"
UNIT = "test_sum (unit.Ring.test_sum)"
ID = "tests/a.py::test_b"
ANY_MODULE = "-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"


def command(runner, name, script="", home=""):
    return command_for(runner, RunnerTest(name, home, ["RingTest.java"]), script)


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("pytest --runslow tests", "pytest ID --runslow"),
        ("pytest -W error -m 'gpu and x' tests/a.py b", "pytest ID -W error -m 'gpu and x'"),
        ("pytest -svk 'a; b' . 2>&1 | tee log  # all", "pytest ID -svk 'a; b'"),
        ("pytest --gpus 2 --rootdir tests tests/*.py", "pytest ID --gpus 2 --rootdir tests"),
        ("pytest --cov src --cov-fail-under=9 --splits 4 --group $N --html=$OUT", "pytest ID"),
        (
            "PYTHONPATH=$PWD/src python -m pytest \\\n -x",
            "PYTHONPATH=$PWD/src python -m pytest ID -x",
        ),
        ("uv add pytest\nuv run --with pytest pytest", "uv run --with pytest pytest ID"),
        ("python -m pip install pytest\npytest --version\npytest -q", "pytest ID -q"),
        ("timeout 9 docker exec ci pytest", "timeout 9 docker exec ci pytest ID"),
        ("pytest -x other\npytest -q tests", "pytest ID -q"),
        (
            "export A=1\nsource v/activate\ncd p\npytest",
            "export A=1 && . v/activate && cd p && pytest ID",
        ),
        ("cd a\nexport B=$PWD\ncd ../c\npytest", "cd a && export B=$PWD && cd ../c && pytest ID"),
        ("source env.sh\npytest", ". ./env.sh && pytest ID"),
        ("(cd lib && make)\npushd x\npopd\npytest", "pytest ID"),
        ("cd /home/runner/work/r/r/p || exit 1\npytest", "cd p && pytest ID"),
        ('cd x\ncd "$GITHUB_WORKSPACE/p q"\npytest', "cd 'p q' && pytest ID"),
        ("if [ -d p ]; then\n cd p\n pytest -x\nfi", "cd p && pytest ID -x"),
        ("cat > x <<'EOF'\ncd no\npytest -x\nEOF\npytest", "pytest ID"),
    ],
)
def test_the_script_s_launcher_variables_options_and_folder_are_kept(script, line):
    found = command("pytest", ID, script)
    assert (found.line, found.from_script, found.all_cases) == (line.replace("ID", ID), True, False)


@pytest.mark.parametrize(
    ("script", "line", "folder"),
    [
        *((one, "pytest ID", "") for one in ("./ci.sh pytest", "tox", "echo pytest -x", "")),
        ("cd p\npytest $ARGS", "cd p && pytest ID", "p"),
        ("pytest -m '${{ matrix.mark }}'", "pytest ID", "."),
        ("pytest @options.txt tests", "pytest ID", "."),
        ("pytest --db *** tests", "pytest ID", "."),
        ("docker run -e KEY=*** ci pytest", "pytest ID", "."),
        ("pytest -m a\npytest -m b", "pytest ID", "."),
        ("KEY=*** A=1 pytest -x", "A=1 pytest ID -x", "."),
        ("export A=$(cat key)\npytest -x", "pytest ID -x", "."),
        ("[ -d x ] && export A=1\npytest", "pytest ID", "."),
        ("cd $DIR\npytest -x", "pytest ID -x", ""),
        ("cd a\\b\npytest", "pytest ID", ""),
        ("if true; then cd a; else cd b; fi\npytest", "pytest ID", ""),
        ("case $X in a) cd a;; b) pytest;; esac", "pytest ID", ""),
        ("conda activate ci\npytest", "pytest ID", "."),
    ],
)
def test_a_command_that_lacks_some_of_the_script_says_so(script, line, folder):
    found = command("pytest", ID, script)
    assert (found.line, found.from_script, found.folder) == (line.replace("ID", ID), False, folder)


@pytest.mark.parametrize(
    ("runner", "name", "script", "line"),
    [
        ("pytest", "a.py::B::test_c[$(x) y]", "pytest", "pytest 'a.py::B::test_c[$(x) y]'"),
        (
            *("unittest", UNIT, "python3 -W error -m unittest -v unit"),
            "python3 -W error -m unittest unit.Ring.test_sum -v",
        ),
        (
            *("unittest", UNIT, "python -m unittest discover -s t -k um"),
            "python -m unittest discover -s t -k '*unit.Ring.test_sum'",
        ),
        (
            *(
                "googletest",
                "All/Ring.Sum/1",
                "cd out && GTEST_SHARD_INDEX=1 ./ring --gtest_color=no",
            ),
            "cd out && ./ring --gtest_color=no --gtest_filter=All/Ring.Sum/1",
        ),
        (
            *("lit", "ring :: a+b.t", "llvm-lit -Dgpu=1 --run-shard 2 test"),
            r"llvm-lit -Dgpu=1 test '--filter=^ring :: a\+b\.t$'",
        ),
        (
            *(
                "go",
                "x.io/a::TestSum/a.b#01",
                "go test -tags='gpu slow' -run '^T' ./... -args -db x",
            ),
            r"go test x.io/a -count=1 -run '^TestSum$/^a\.b#01$' -tags='gpu slow' -args -db x",
        ),
        (
            *("go", "a::TestSum", "gotestsum -f dots -- -ldflags '-s -w' $(go list ./...)"),
            "gotestsum -f dots -- a -count=1 -run '^TestSum$' -ldflags '-s -w'",
        ),
        (
            *("cargo", "ring::sum", "cargo test --doc\ncargo +beta test -F gpu ri -- --ignored"),
            "cargo +beta test -F gpu -- --include-ignored --exact ring::sum",
        ),
        (
            *("nextest", "ring sum", "cargo nextest run -P ci --partition count:1/2"),
            "cargo nextest run -P ci --run-ignored all -E 'binary_id(=ring) & test(=sum)'",
        ),
        (
            *("vitest", "a.test.js > ring > (x)", "TZ=UTC pnpm vitest run --mode ci --shard=1/2"),
            r"TZ=UTC pnpm vitest run ./a.test.js -t '^ ?ring( >)? \(x\)$' --mode ci",
        ),
        (
            *("jest", "t/a.test.js \u203a x", "npx jest -c ci.js --coverage t"),
            "npx jest --runTestsByPath ./t/a.test.js -t '^ ?x$' -c ci.js",
        ),
        ("mocha", "it's", "npx mocha -g it t/*.js", """npx mocha t/*.js --grep '^ ?it'"'"'s$'"""),
        (
            *(
                "maven",
                "ring.RingTest.sums",
                "mvn install -DskipTests\n./mvnw -P ci -Da=b deploy -fn",
            ),
            f"./mvnw -P ci -Da=b test '-Dtest=ring.RingTest#sums' {ANY_MODULE}",
        ),
    ],
)
def test_each_runner_s_selection_is_narrowed_and_quoted(runner, name, script, line):
    found = command(runner, name, script)
    assert (found.line, found.from_script) == (line, True)


@pytest.mark.parametrize(
    ("runner", "name", "script", "home", "line"),
    [
        ("ctest", "a", "cd b && ctest -C Debug -R x", "b", "cd b && ctest -C Debug -R '^a$'"),
        ("ctest", "a", "ctest -j2", "b", "ctest --test-dir b -j2 -R '^a$'"),
        (
            "ctest",
            "a",
            "cd b; ctest -D Nightly",
            "b",
            "ctest --test-dir b --output-on-failure -R '^a$'",
        ),
        (
            *("gradle", "RingTest > sums", "./gradlew -Pgpu build publish --scan", ":a:test"),
            "./gradlew :a:test -Pgpu --tests RingTest.sums",
        ),
    ],
)
def test_the_log_tells_the_folder_or_task_that_the_script_does_not(
    runner, name, script, home, line
):
    assert command(runner, name, script, home).line == line


@pytest.mark.parametrize(
    ("runner", "name", "script"),
    [
        ("rspec", "a.py::test_b", ""),
        ("pytest", "--co.py::test_b", ""),
        ("pytest", "a.py::test_b[***]", ""),
        ("pytest", "/tmp/x1/a.py::test_b", ""),
        ("unittest", UNIT, "./manage.py test"),
        ("unittest", "test_sum (__main__.Ring)", "python -m unittest"),
        ("unittest", "setUpClass (unit.Ring)", "python -m unittest"),
        ("unittest", UNIT, "python -m unittest discover -s $DIR"),
        ("ctest", "port_8080 at 0x7f00aa11", ""),
        ("go", "TestSum", ""),
        ("go", "command-line-arguments::TestSum", ""),
        ("cargo", "src/lib.rs - sum", ""),
        ("jest", "web a.test.js \u203a sums", ""),
        ("mocha", 'ring > "before all" hook', "mocha"),
        ("maven", "ring.RingIT.sums", ""),
        ("maven", "ring.RingTest.it sums", ""),
        ("gradle", "Rings > sums()", ""),
    ],
)
def test_no_command_is_given_where_the_test_cannot_be_selected(runner, name, script):
    assert command(runner, name, script) is None


@pytest.mark.parametrize(
    ("runner", "name", "script", "line"),
    [
        ("pytest", "a.py::test_b[/tmp/pytest-of-ci/x]", "", "pytest a.py::test_b"),
        ("go", "ring::TestDial/127.0.0.1:41234", "", "go test ring -count=1 -run '^TestDial$'"),
        ("pytest", ID, "pytest --device cuda tests", f"pytest {ID} --device cuda"),
        ("pytest", ID, "pytest -E stage tests", f"pytest {ID} -E stage"),
        ("pytest", ID, "pytest --sizes s m tests", f"pytest {ID} --sizes s m"),
        *(
            ("pytest", ID, script, f"pytest {ID} --data tests -k 'a.py and test_b'")
            for script in ("pytest --data tests", "pytest --data tests tests/a.py")
        ),
        ("go", "a::TestB", "go test ./... -data .", "go test a -count=1 -run '^TestB$' -data ."),
    ],
)
def test_a_command_that_may_run_other_tests_says_so(runner, name, script, line):
    found = command(runner, name, script)
    assert (found.line, found.all_cases) == (line, True)


def test_a_word_that_may_be_a_value_or_a_folder_of_tests_is_not_guessed_at():
    assert not command("jest", "t/a.test.js \u203a x", "npx jest --cacheDirectory t").from_script


@pytest.mark.parametrize("script", ["./ci.sh", "$BIN/x --gtest_shuffle", "./x --gtest_repeat=$N"])
def test_only_the_option_is_given_where_the_script_does_not_show_the_program(script):
    found = command("googletest", "Ring.Sum", script)
    assert (found.line, found.option) == ("", "--gtest_filter=Ring.Sum")


@pytest.mark.parametrize(
    ("output", "runner"),
    [
        *((name, name) for name in ("pytest", "ctest", "go", "cargo", "nextest", "jest", "maven")),
        *((name, name) for name in ("vitest", "bun", "mocha", "lit", "googletest")),
        ("go-json", "go"),
    ],
)
def test_the_log_tells_which_runner_a_test_belongs_to(output, runner):
    text = (OUTPUTS / f"{output}.log").read_text(encoding="utf-8")
    commands = [reproduced(text, test.name).command for test in failed_tests(text)]
    assert runner in {one.runner for one in commands if one}
