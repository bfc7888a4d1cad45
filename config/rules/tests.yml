# Test runners. A group called `test` captures the name of a failed test.

- name: an exception whose message starts on the next line
  match: '^(E +)?[\w.]*(Error|Exception):$|^Error:\s+Received unexpected error:$|^error: \|-$'
  after: '\w\w'

- name: pytest's explanation
  kind: test
  weight: 85
  match: '^E {2,}(assert\b|Failed: |fixture .* not found|(([A-Za-z_]\w*\.)+\w+|[A-Z]\w*)(: |:$)|[\w.]*(Error|Exception)$)'

- name: pytest's summary, with a reason
  kind: test
  weight: 77
  match: '^(FAILED|ERROR) (\[[\d.]+s\] )?(?P<test>[^\s\[]+[./]\w+(::[^\s\[]+)?(\[.*?\])?) - \S'

- name: pytest's summary and progress
  kind: test
  weight: 50
  match:
    - '^(\[ *\d+%\] )?(FAILED|ERROR) (\[[\d.]+s\] )?(?P<test>[^\s\[]+(\.py|\.\w+::[^\s\[]+(\[.*\])?))$'
    - '^(?P<test>[^\s\[]+\.py::[^\s\[]+(\[.*\])?) (FAILED|ERROR)\b'
    - 'crashed while running .(?P<test>.+).$'

- name: pytest's place of failure, with or without an explanation
  kind: test
  weight: 72
  match: '^\S+:\d+: (DocTestFailure|UnexpectedException|\w*Error(: |$))|^\[XPASS\(strict\)\]'

- name: pytest's headings and the stack of a crash, which name tests where no summary does
  match:
    - '^_+ (ERROR (collecting|at \w+ of) )?(?P<test>[A-Za-z]\S*(\[.*\])?) _+$'
    - '^File ".*", line \d+ in (?P<test>test_\w+)$'

- name: unittest
  kind: test
  weight: 85
  match: '^(FAIL|ERROR)( \[[\d.]+s\])?: (?P<test>\S+ \([\w.]+\))'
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
    - '^\[  FAILED  \] (?P<test>[\w/]+\.[\w/]+)'
    - 'Test +#\d+: (?P<test>\S+) \.* ?(\*\*\*(Failed|Timeout|Exception|Not Run)|\w+ aborted)'
    - '^\d+ - (?P<test>\S+) \((Failed|Timeout|SEGFAULT|ILLEGAL|\w+ aborted|Not Run)\)'

- name: Catch2 and doctest
  kind: test
  weight: 84
  match: '^\S+:\d+: (FAILED:$|ERROR: \w+\()'
  after: '^(REQUIRE|CHECK)\w*\('
  within: 1

- name: Go
  kind: test
  weight: 80
  match: '^--- FAIL: (?P<test>\S+)'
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
  match: '^● (Test suite failed to run|(?P<test>\S.*))'
  unless: '^● (Console$|Deprecation|Validation Warning|\S+\.service )'
  after: '\w'

- name: a matcher, whose values follow
  kind: test
  weight: 80
  match: '^(Error: )?expect\((received|locator|page|jest\.fn\(\))\)\.[\w.]+\('
  after: '^Expected\b'
  within: 4

- name: Vitest
  kind: test
  weight: 85
  match: '^FAIL +(?P<test>.*\.[cm]?[jt]sx? > .+)'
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
  match: '^(?P<test>[^\s>].* > .+) FAILED$'
  unless: '^> Task '
  after: '^[\w.$]+(Error|Exception|Failure)\b'
  within: 4

- name: Surefire
  kind: test
  weight: 85
  match: '^(\[ERROR\] )?(?P<test>[\w.$]+(\(\S*\))?(\[.*\])?)( --)? +Time elapsed: .*<<< (FAILURE|ERROR)!'
  after: '\w'

- name: Surefire's results
  kind: test
  weight: 76
  match: '^\[ERROR\] (Failures|Errors):$'
  after: '^\[ERROR\] +\w'
  within: 1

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

- name: verdicts of Cargo, nextest, Bazel, Meson, RSpec, lit, TAP and Node
  kind: test
  weight: 54
  match:
    - '^test (?P<test>\S.*) \.\.\. FAILED$'
    - '^FAIL \[ *[\d.]+s\] (\(.*\) )?(?P<test>\S.*)'
    - '^(?P<test>//\S+) +(FAILED|TIMEOUT) in '
    - '^\d+/\d+ (?P<test>\S.*?) +(FAIL|TIMEOUT) +[\d.]+s'
    - '^rspec (?P<test>\S+) # '
    - '^FAIL: (?P<test>\S+ :: \S+)'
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
