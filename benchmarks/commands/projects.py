"""A small project for each test runner. Every test notes its number in the file $RAN, and fails."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

TITLES = (
    *("sums", "sums more", "it sums", "a.c", "abc", "a|b", "a+b (c)", "[x]", "x", "a > b"),
    *("it's", 'say "hi"', "$HOME `id`", "a;b & c", "back\\slash", "50% ^ {1}", "*", "a/b"),
    *("größe 日本", "-x", "a - b", "a::b", "what?"),
)
WORDS = ("sum", "sum_more", "pre_sum", "sum2")  # for runners whose tests are named by identifiers


@dataclass(frozen=True)
class Project:
    needs: str  # a program
    script: str  # the step that runs all its tests
    files: dict[str, str]
    build: str = "true"


def _each(names: Sequence[str], line: Callable[[int, str], str]) -> str:
    return "\n".join(line(n, name) for n, name in enumerate(names))


def _text(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


_PYTHON = """import os, unittest
def ran(n):
    print(n, file=open(os.environ["RAN"], "a"), flush=True)
    raise ValueError(f"number {n}")
"""
_PYTEST = f"""{_PYTHON}import pytest
@pytest.mark.parametrize("n", range({len(TITLES)}), ids={TITLES!r})
def test_title(n): ran(n)
class TestRing:
{_each(WORDS, lambda n, word: f"    def test_{word}(self): ran({100 + n})")}
"""
_SKIPS_UNLESS_ASKED = """import pytest
def pytest_addoption(parser): parser.addoption("--runslow", action="store_true")
def pytest_runtest_setup(item): item.config.getoption("--runslow") or pytest.skip()
"""
_UNITTEST = f"""{_PYTHON}class Ring(unittest.TestCase):
{_each(WORDS, lambda n, word: f"    def test_{word}(self): ran({n})")}
class BigRing(unittest.TestCase):
    def test_sum(self): ran(100)
"""
_GOOGLETEST = f"""#include <gtest/gtest.h>
#include <fstream>
void ran(int n) {{ std::ofstream(getenv("RAN"), std::ios::app) << n << "\\n"; FAIL() << n; }}
{_each(WORDS, lambda n, word: f"TEST(Ring, {word}) {{ ran({n}); }}")}
struct Sized : testing::TestWithParam<int> {{}};
TEST_P(Sized, sum) {{ ran(100 + GetParam()); }}
INSTANTIATE_TEST_SUITE_P(All, Sized, testing::Range(0, 11));
template <class T> struct Typed : testing::Test {{}};
using Types = testing::Types<char, int>;
TYPED_TEST_SUITE(Typed, Types);
TYPED_TEST(Typed, sum) {{ ran(200 + sizeof(TypeParam)); }}
"""
_CTEST = _each(TITLES, lambda n, name: f'add_test([=[{name}]=] sh -c "echo {n} >> $RAN; false")')
_LIT = """import lit.formats, os
config.name, config.suffixes, config.test_format = "ring", [".t"], lit.formats.ShTest()
config.environment["RAN"] = os.environ["RAN"]
"""
_GO = f"""package a
import ("fmt"; "os"; "testing")
func ran(t *testing.T, n int) {{
    file, _ := os.OpenFile(os.Getenv("RAN"), os.O_APPEND|os.O_WRONLY, 0)
    fmt.Fprintln(file, n)
    t.Errorf("number %d", n)
}}
func TestTitleMore(t *testing.T) {{ ran(t, 100) }}
func TestTitle(t *testing.T) {{
{_each((*TITLES, "sums"), lambda n, s: f"t.Run({_text(s)}, func(t *testing.T) {{ ran(t, {n}) }})")}
}}
"""
_GO_FILES = {"go.mod": "module ring\ngo 1.20\n", "a/a_test.go": f"//go:build gpu\n\n{_GO}"}
_RUST_FILES = {
    "Cargo.toml": '[package]\nname = "ring"\nversion = "0.1.0"\nedition = "2021"\n'
    "[features]\ngpu = []\n",
    "src/lib.rs": f"""#![cfg(all(test, feature = "gpu"))]
use std::io::Write;
fn ran(n: u32) {{
    let file = std::fs::File::options().append(true).open(std::env::var("RAN").unwrap());
    file.unwrap().write_all(format!("{{n}}\\n").as_bytes()).unwrap();
    panic!("number {{n}}");
}}
{_each(WORDS, lambda n, word: f"#[test] fn {word}() {{ ran({n}) }}")}
mod inner {{ #[test] fn sum() {{ super::ran(100) }} #[test] fn r#loop() {{ super::ran(101) }} }}
""",
}
_JAVASCRIPT = f"""const ran = n => {{
  fs.appendFileSync(process.env.RAN, n + "\\n"); throw new Error("number " + n) }};
describe("ring (all)", () => {{
{_each(TITLES, lambda n, name: f"it({_text(name)}, () => ran({n}));")}
describe("inner", () => {{ it("sums", () => ran(100)) }}) }});
it("sums", () => ran(101));
"""
_COMMON_JS = {"package.json": "{}", "test/a.test.js": f'const fs = require("fs");\n{_JAVASCRIPT}'}
_JAVA = f"""package ring;
public class RingTest {{
static void ran(int n) throws Exception {{
    try (var file = new java.io.FileWriter(System.getenv("RAN"), true)) {{ file.write(n + "\\n"); }}
    throw new IllegalStateException("number " + n);
}}
{_each(WORDS, lambda n, w: f"@org.junit.Test public void {w}() throws Exception {{ ran({n}); }}")}
}}
"""
_JAVA_FILES = {
    "src/test/java/ring/RingTest.java": _JAVA,
    "src/test/java/ring/BigRingTest.java": """package ring;
public class BigRingTest {
@org.junit.Test public void sum() throws Exception { RingTest.ran(100); }
}""",
    "src/test/java/ring/SizedTest.java": """package ring;
import org.junit.runners.Parameterized;
@org.junit.runner.RunWith(Parameterized.class) public class SizedTest {
@Parameterized.Parameters public static Object[] sizes() { return new Object[] {200}; }
@Parameterized.Parameter public int size;
@org.junit.Test public void sum() throws Exception { RingTest.ran(size); }
}""",
    "pom.xml": """<project><modelVersion>4.0.0</modelVersion>
<groupId>ring</groupId><artifactId>ring</artifactId><version>1</version>
<properties><maven.compiler.release>11</maven.compiler.release></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
<version>${junit}</version></dependency></dependencies></project>""",
    "build.gradle": """plugins { id 'java' }
dependencies { testImplementation files(System.getenv('JUNIT_JARS').split(':')) }""",
}

PROJECTS = {
    "pytest": Project("pytest", "pytest tests", {"tests/test_a.py": _PYTEST}),
    "pytest -v": Project("pytest", "pytest -v tests", {"tests/test_a.py": _PYTEST}),
    "pytest with setup": Project(
        "pytest",
        "cd pkg && PYTHONPATH=src python3 -m pytest --runslow tests",
        {
            "pkg/src/ring.py": "",
            "pkg/tests/test_a.py": f"import ring\n{_PYTEST}",
            "pkg/conftest.py": _SKIPS_UNLESS_ASKED,
        },
    ),
    "unittest": Project("python3", "python3 -m unittest -v test_a", {"test_a.py": _UNITTEST}),
    "unittest discover": Project(
        "python3", "python3 -m unittest discover -s tests", {"tests/test_a.py": _UNITTEST}
    ),
    "GoogleTest": Project(
        "g++",
        "./ring --gtest_filter='*sum*' 2>&1",
        {"a.cpp": _GOOGLETEST},
        "g++ a.cpp -o ring -lgtest -lgtest_main -pthread",
    ),
    "CTest": Project("ctest", "cd build && ctest", {"build/CTestTestfile.cmake": _CTEST}),
    "lit": Project(
        "lit",
        "lit -v test",
        {"test/lit.cfg": _LIT}
        | {f"test/{s}.t": f"RUN: sh -c 'echo {n} >> $RAN; false'" for n, s in enumerate(TITLES)},
    ),
    "Go": Project("go", "go test -tags gpu ./...", _GO_FILES),
    "Go -json": Project("go", "go test -json -tags=gpu ./...", _GO_FILES),
    "cargo": Project("cargo", "cargo test --features gpu", _RUST_FILES),
    "nextest": Project("cargo-nextest", "cargo nextest run --no-fail-fast -F gpu", _RUST_FILES),
    "Jest": Project("jest", "npx jest", _COMMON_JS),
    "Vitest": Project(
        "vitest",
        "npx vitest run",
        {
            "package.json": "{}",
            "a.test.js": 'import fs from "fs"; import {describe, it} from "vitest";' + _JAVASCRIPT,
        },
    ),
    "Mocha": Project("mocha", "npx mocha 'test/*.js'", _COMMON_JS),
    "bun": Project("bun", "bun test", _COMMON_JS),
    "Maven": Project("mvn", "mvn -B test", _JAVA_FILES),
    "Gradle": Project("gradle", "gradle test", _JAVA_FILES),
}
