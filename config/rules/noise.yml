# Lines that look like a cause and are not. docs/reference/rules.md describes the format.

- name: echoed commands, source code and passing tests
  at_most: 0
  match:
    - '^##\[(debug|command|group|endgroup|notice|start-action|end-action)|^\[command\]|^travis_\w+:|^section_(start|end):'
    - '^\+{1,5} \S|^\$ \S|^(raise|except|throw|echo) |^>?\s*\d+ +\|'
    - '(\|\||&&) (\{ )?echo ["'']::error'
    - '^(PASS(ED)?|XFAIL|XPASS|SKIP(PED)?|RERUN|ok)\b|^--- (PASS|SKIP)|^=== (RUN|PAUSE|CONT|NAME)'
    - '^(✓|✔|√|\((pass|skip|todo)\) )|^\[ +(OK|RUN|PASSED|SKIPPED) +\]| \.\.\. ?(ok|skipped.*|ignored)$'
    - '^ {4,}("""|# [A-Za-z]|(def|class|with|if|elif|for|while) .*:$)|^> {3,}\S|^# Subtest: '
    - '::\S+(\[.*\])? (PASSED|SKIPPED|XFAIL)|^\(ignored\)|: Error \d+ \(ignored\)|\] Error \d+ \(ignored\)'
    - '^-- (Performing Test|Looking for|Check|Detecting|Could NOT find)|^checking '
    - '^at \S+( \(.*\)|\(.*\)|:\d+(:\d+)?)$|^File ".*", line \d+(,|$)'
    - '^Requirement already satisfied|^Successfully '
    - "^ERROR: pip's dependency resolver does not currently"
    - '^\[  DEATH   \]'  # what a death test's child printed as it died
  unless: '^\d+ +\| ERROR +\| |Fatal Python error: '

- name: what GitLab's runner says after a job's script
  at_most: 0
  match:
    - '^(Uploading artifacts|Saving cache) for (failed|successful) job|^Uploading artifacts(\.\.\.| as ")'
    - '^Cleaning up (project directory and )?file based variables|^Running after[_ ]script'
    - '^\S+: found \d+ matching (artifact )?files|^ERROR: No files to upload|^Created cache$|^Creating cache \S+\.\.\.'

- name: progress, and headings of captured output
  at_most: 30
  match:
    - '^(Compiling|Checking|Downloading|Downloaded|Collecting|Unpacking|Setting up|[Cc]opying) \S'
    - 'No files were found with the provided path'
    - ' (output|logs?):$'
    - 'write error: Broken pipe$|^debconf: |^dpkg-preconfigure: |^(tput|stty|mesg): |^fatal: (No names found|ref HEAD is not)'
    - '^https?://\S+$|^info Visit '
  unless: '(?i)\bfailed\b'

- name: a cache that missed, a check that found nothing, and notes for debugging
  at_most: 0
  match:
    - '(?i)\bcache (is |was )?not found\b|^(Failed|Unable) to (restore|save)\b.*cache'
    - "^Unable to find image '.*' locally|(?i:not found\\W+(it )?will be (installed|created|built|downloaded))"
    - '(?i)\bno (offenses|problems|issues|violations) (were )?(detected|found)|^DEBUG \S+: '
  unless: '^##\[error\]|^E  |Error: |fail-on-cache-miss'

- name: advice, which gives way to any error
  at_most: 32
  match: &advice
    - '^(\W*(?i:error)\W+)?(Please|Try|Consider|See|Visit|Learn|Make sure|Did you (mean|forget)|You (can|may|might|should)) '
    - '^\W*(?i:error)\W+(please|try|consider|see|visit|make sure) '
    - '^(\W*(?i:error)\W+)?(For (more|further|help)|To (fix|resolve|debug|reproduce|see|learn|get)|If (you|this|the (problem|error|issue))) '
    - '^(\W*(?i:error)\W+)?(Run|Re-?run|Use) (with|again|[`''"])|^Read .*https?://'

- name: advice that does not call itself an error, whose reason is the sentence before it
  match: *advice
  unless: '^\W*(?i:error)\W'
  before: '\w\w \w\w'
  within: 2

- name: clean-up that fails after the failure
  at_most: 32
  match:
    - '(?i)\b(fail\w*|error|unable|cannot|could not)( \w+){0,2}:? (clean(ing)? ?up|tear(ing)? ?down|shut(ting)? ?down)\b'
    - '(?i)^\W*(clean-?up|tear-?down|shutdown)(\.sh)?[ :\]].{0,40}\b(fail|error)'
    - '^(rm|rmdir|umount): .*(No such file|not mounted)|kill: .*No such process|no process found$'
    - 'No such (container|object|image|network): '
  unless: '^E  |^FAILED |^ERROR \S+::'

- name: warnings and attempts that were tried again
  at_most: 24
  match:
    - '(?i)^(##)?\[?warn(ing)?[\]: ]|^npm warn|^(note|hint|help|info): '
    - '(?i)^##\[warning\]|\b(retrying in|will retry|trying again|non-?fatal|ignoring error)\b'
    - ':\d+(:\d+)?: (\w*[Ww]arning|note|remark)\b|\): warning '
    - 'Retrying \(Retry\(total=[1-9]|\bNCCL INFO\b|level=(warn|info|debug)|^\[(INFO|DEBUG)\]'
    - '^\[?\d\d[-/:\d][-/:\d.,TZ ]{5,}\W*WARN(ING)?\b'  # after a logger's time
  unless:
    - 'Retry\(total=0|Sanitizer: |DATA RACE|Code style issues|clang-formatted'
    - '(?i)no space left on device|disk quota exceeded|running out of disk space'

- name: a full disk in a warning, which explains a vague failure but not a clear one
  at_most: 66
  match: '(?i)(^|\w)warning\b.*(no space left on device|disk quota exceeded)'

- name: a compiler's summary
  kind: compile
  weight: 20
  at_most: 20
  match:
    - '^error: (could not compile|aborting due to|command .* failed)|^\d+ errors? (generated|detected)'
    - '^ninja: build stopped|^FAILED: (\[code=|\S+$|\S+/)|^compilation terminated|COMPILATION ERROR'
    - 'Configuring incomplete, errors occurred|^error: failed to run custom build command'

- name: an installer's summary
  at_most: 35
  match:
    - 'subprocess-exited-with-error|metadata-generation-failed|did not run successfully'
    - '(?i)failed (building (wheel|editable)|to build)|Could not build wheels|failed-wheel-build'
    - 'Encountered error while|^ERROR: Command errored out|The build backend returned an error'

- name: a build tool's summary
  at_most: 20
  match:
    - '^\S*make(\[\d+\])?: (\*\*\* (\[.*\] Error \d+|Waiting)|Leaving|Entering|Target .* not remade)'
    - '(?i)^(\*\* )?build failed|^FAILURE: Build|BUILD FAILURE|Build did NOT complete'
    - '^npm (ERR!|error) ?(code|errno|path|command|workspace|location|Lifecycle|A complete log|Failed at|Test failed|This is|$)'
    - 'ELIFECYCLE|ERR_PNPM_RECURSIVE|^error Command failed|^(ERROR +)?run failed|^Failed: +\S+#'
    - '^\[ERROR\]\s*($|-> \[Help|\[Help|To see the full|Re-run Maven|For more info|After correcting|Please refer|mvn )'
    - 'did not complete successfully|InvocationError|evaluation failed :\(|^\S+: FAIL code \d'
    - '^> Run with |^> Get more help|^\* (Try|Get more)|actionable tasks?:|^For more information'

- name: a test runner's summary
  at_most: 26
  match:
    - '^(=+ )?\d+ (failed|passed|errors?)\b|^FAILED \((failures|errors)|^FAIL$|^FAIL\t'
    - '^(Tests?|Test Suites|Test Files|Snapshots):? +\d|^Ran \d+ tests? |^test result: |^error: (test|\d+ target).* failed'
    - 'tests passed, \d+ tests failed|^Errors while running CTest|^The following tests FAILED'
    - '(?i)^(\d+ FAILED TESTS?|failures:|\d+ tests completed)|Tests run: \d+|^(tests? )?(summary|results?): .*\d.* (passed|failed)|^failed( tests)?: \d+$|^[=_!-]{3,} .* [=_!-]{3,}$'
    - 'There (are|were) (test failures|failing tests)'
  unless: 'no tests ran in '
