# Test runners. For those that have no reader in bot/logs/tests/runners, a group called `test`
# captures the name of a failed test.

- name: pytest's explanation
  kind: test
  weight: 85
  match: '^E {2,}(assert\b|Failed: |fixture .* not found|(([A-Za-z_]\w*\.)+\w+|[A-Z]\w*)(: |:$)|[\w.]*(Error|Exception)$)'

- name: pytest's summary, with a reason
  kind: test
  weight: 77
  match: '^(FAILED|ERROR) (\[[\d.]+s\] )?[^\s\[]+(\.py|\.\w+::[^\s\[]+)(\[.*?\])? - \S'

- name: pytest's summary and progress
  kind: test
  weight: 50
  match:
    - '^(\[ *\d+%\] )?(FAILED|ERROR) (\[[\d.]+s\] )?[^\s\[]+(\.py|\.\w+::[^\s\[]+(\[.*\])?)$'
    - '^[^\s\[]+\.py::[^\s\[]+(\[.*\])? (FAILED|ERROR)\b'
    - 'crashed while running \S'

- name: pytest's place of failure, with or without an explanation
  kind: test
  weight: 72
  match: '^\S+:\d+: (DocTestFailure|UnexpectedException|\w*Error(: |$))|^\[XPASS\(strict\)\]'

- name: unittest
  kind: test
  weight: 85
  match: '^(FAIL|ERROR)( \[[\d.]+s\])?: \S+ \([\w.]+\)'
  after: '^(([A-Za-z_]\w*\.)+\w+|[A-Z]\w*)(: |:$)|^[\w.]*(Error|Exception)$'
  within: 150

- name: unittest's report of a module that it could not import
  match: '^ImportError: Failed to import test module'
  after: '^[\w.]*(Error|Exception): '
  within: 150

- name: GoogleTest
  kind: test
  weight: 85
  match: '^(\S+:\d+|unknown file): Failure$'
  after: '^(Expected: |The difference between|C\+\+ exception|Actual: it |Result: (died|failed to die|threw))'
  within: 2

- name: GoogleTest's and CTest's verdicts
  kind: test
  weight: 54
  match:
    - '^\[  FAILED  \] [\w/]+\.[\w/]+'
    - 'Test +#\d+: \S+ \.* ?(\*\*\*(Failed|Timeout|Exception|Not Run)|\w+ aborted)'
    - '^\d+ - \S+ \((Failed|Timeout|SEGFAULT|ILLEGAL|\w+ aborted|Not Run)\)'

- name: Catch2 and doctest
  kind: test
  weight: 84
  match: '^\S+:\d+: (FAILED:$|ERROR: \w+\()'
  after: '^(REQUIRE|CHECK)\w*\('
  within: 1

- name: Go
  kind: test
  weight: 80
  match: '^--- FAIL: \S'
  before: '^\w+\.go:\d+: \S'
  after: '^\w+\.go:\d+: \S|^panic: '
  within: 12

- name: testify
  kind: test
  weight: 85
  match: '^Error Trace:\s'
  after: '^Error:\s'
  within: 10

- name: Ginkgo
  kind: test
  weight: 85
  match: '^\[(FAILED|PANICKED)\] [^\[i]'

- name: a panic in Go
  kind: crash
  weight: 81
  match: '^panic: |^WARNING: DATA RACE'

- name: a panic in Rust, with its message on the next line
  kind: error
  weight: 78
  match: '^thread .* panicked at \S+:$'
  after: '\w'

- name: a panic in Rust
  kind: error
  weight: 78
  match: '^thread .* panicked at .*[^:]$'

- name: Jest
  kind: test
  weight: 85
  match: '^● \S'
  unless: '^● (Console$|Deprecation|Validation Warning|\S+\.service )'
  after: '\w'

- name: a matcher that shows a difference, of which the first line that was not expected counts
  match: '^([Ee]rror: )?expect\(received\)\.to(Equal|StrictEqual|MatchObject)\(expected\)'
  after: '^Expected\b|^\+  +\S'
  within: 20

- name: a matcher, whose values follow
  kind: test
  weight: 80
  match: '^([Ee]rror: )?expect\((received|locator|page|jest\.fn\(\))\)\.[\w.]+\('
  after: '^Expected\b'
  within: 4

- name: Vitest
  kind: test
  weight: 85
  match: '^FAIL +.*\.[cm]?[jt]sx? > .'
  after: '^\w*Error\b'
  within: 8

- name: Mocha, Jasmine, Playwright, RSpec, Minitest, PHPUnit and ExUnit number their failures
  kind: test
  weight: 76
  match:
    - '^\d+ failing$|^Failures:$|^There (was|were) \d+ (failure|error)s?:$'
    - '^(\d+\) )?(Failure|Error):$|^\d+\) \[.*\] › |^\d+\) test '
  after: '^[\w:.\\]*(Error|Exception)\b.*:|^(Failed asserting|[Ee]xpected\b|Assertion with|match \(=\))'
  within: 12

- name: RSpec
  kind: test
  weight: 80
  match: '^Failure/Error:'
  after: '^(expected\b|[\w:]+(Error|Exception)\w*:)'
  within: 6

- name: Gradle's tests
  kind: test
  weight: 84
  match: '^[^\s>].* > .+ FAILED$'
  unless: '^> Task '
  after: '^[\w.$]+(Error|Exception|Failure)\b'
  within: 4

- name: Surefire
  kind: test
  weight: 85
  match: 'Time elapsed: .*<<< (FAILURE|ERROR)!$'
  unless: 'Tests run: '
  after: '\w'

- name: Surefire's results
  kind: test
  weight: 76
  match: '^\[ERROR\] (Failures|Errors):$'

- name: Perl's Test::More
  kind: test
  weight: 80
  match: '^# +Failed test .(?P<test>.+).$'

- name: .NET
  kind: test
  weight: 85
  match: '^Failed (?P<test>\S.*) \[(< )?\d+ m?s?( \d+ s)?\]$'
  after: '^([^E]|E[^r])'
  within: 2

- name: verdicts of Cargo, bun, nextest, Bazel, Meson, RSpec, lit, TAP and Node
  kind: test
  weight: 54
  match:
    - '^test \S.* \.\.\. FAILED$|^\(fail\) \S'
    - '^(FAIL|FAIL \+ LEAK|LEAK-FAIL) \[ *[\d.]+s\] '
    - '^(?P<test>//\S+) +(FAILED|TIMEOUT) in '
    - '^\d+/\d+ (?P<test>\S.*?) +(FAIL|TIMEOUT) +[\d.]+s'
    - '^rspec (?P<test>\S+) # '
    - '^FAIL: \S+ :: \S+'
    - '^not ok \d+ (- )?(?P<test>[^#]+)$'
    - '^✖ (?P<test>.+) \([\d.]+ms\)$'

- name: too little coverage
  kind: test
  weight: 72
  match: 'Required test coverage of .* not reached|Coverage failure: total of|coverage threshold .* not met'

- name: a run that found no tests
  kind: config
  weight: 62
  match: '^No tests? (files )?(were )?found|no tests ran in '

- name: an assertion in any language
  kind: test
  weight: 58
  match: '\bAssertion(Failed)?Error\b|^Failed asserting that|^assertion .*failed'
