# Installers, linkers, linters, compilers and build systems.

- name: a requirement that cannot be met
  kind: dependency
  weight: 78
  match:
    - '^ERROR: (Could not find a version|No matching distribution|Cannot install|Package .* requires a different)'
    - '^ERROR: (Could not (open requirements|install packages)|Invalid requirement|THESE PACKAGES|.* is not a (supported wheel|valid))'
    - '^E: (Unable to (locate|correct)|Package |Version |Failed to fetch|The repository)'
    - '^(Error: Unable to find a match|No match for argument)|nothing provides '
    - '^npm (ERR!|error) (ERESOLVE \w|notarget No|404 +Not|.npm ci. (command )?can only)|ERR_PNPM_(OUTDATED|NO_MATCH|FETCH|LOCKFILE|FROZEN)'
    - 'failed to select a version for|no matching package named|lock ?file .*needs to be updated|requires rustc \d'
    - 'Could not (resolve dependencies for|find artifact)|^> Could not (find|resolve) \S+:\S+:|error NU\d{4}'
    - 'missing go\.sum entry|no required module provides|^go: .*(unknown revision|requires go|updates to go\.mod)'
    - 'Could not find (gem|compatible versions)|version solving failed|pyproject\.toml changed significantly'
    - 'manifest (for .* not found|unknown)|pull access denied|failed to resolve source metadata'
    - 'The version .* (was not found|with architecture)'

- name: a solver's heading
  kind: dependency
  weight: 78
  match:
    - 'No solution found when resolving|^(PackagesNotFoundError|ResolvePackageNotFound)\b'
    - '^(LibMamba)?UnsatisfiableError\b|have unmet dependencies:|Your requirements could not be resolved'
  after: 'Because |^- \S|Depends: '
  within: 5

- name: a library that lacks a symbol when it is loaded
  kind: link
  match: 'ImportError: .*undefined symbol: '

- name: something that is not installed, or not in that version
  kind: dependency
  weight: 55
  match:
    - '\b(ModuleNotFoundError|ImportError): |No module named |Cannot find (module|package) ''|cannot load such file'
    - 'cannot open shared object file|Library not loaded: |version .GLIBC\w*_[\d.]+. not found'
    - 'Could NOT find |Could not find a package configuration file|[Dd]ependency .* not found'
    - 'required packages? (was|were) not found|^Can.t locate \S+\.pm in @INC|there is no package called'
    - '^The system library .* was not found|^Could not find \S+ via pkg-config'

- name: a linker's error
  kind: link
  weight: 80
  match:
    - 'undefined reference to |multiple definition of |undefined symbol: |error LNK\d+|nvlink (error|fatal)'
    - '\b(ld|lld|mold|ld\.(bfd|gold)): (error: |cannot find|library )|relocation truncated to fit'

- name: Apple's linker
  kind: link
  weight: 81
  match: '^Undefined symbols for architecture'
  after: 'referenced from'

- name: a linter's finding
  kind: lint
  weight: 79
  match:
    - '^\S+\.pyi?:\d+(:\d+: error: .*\[[a-z-]+\]$|: error: |:\d+ - error: )'  # mypy, pyright
    - ': error: .*,-warnings-as-errors\]$'                    # clang-tidy
    - '^\S+:\d+:\d+: [A-Z]{1,4}\d{3,4}:? |^[A-Z]{1,4}\d{3,4} (\[\*\] |[A-Z`])'  # flake8, pylint, ruff
    - '^\d+:\d+ +(error|✖) +\S|^\d+:\d+ +Error: |^Line \d+:\d+:  \S'  # ESLint, stylelint
    - '^\S+\.go:\d+(:\d+)?: .* \([a-z]\w+\)$'                 # golangci-lint
    - '^\S+:\d+:\d+: [CWEF]: |\^-*\^? SC\d{4}|^\S+:\d+(:\d+)? (error )?MD\d{3}'
    - '^\[ERROR\] \S+\.java:\d+(:\d+)?: .*\[\w+\]$|^\d+ +\| ERROR +\| '
    - 'code should be clang-formatted|^\S+:\d+: \w+ ==> \w+|^\S+ (lint/\w+/\w+|format) .*━━━'

- name: a formatter's finding
  kind: lint
  weight: 72
  match:
    - '^[Ww]ould reformat|Imports are incorrectly sorted|^Diff in \S+|Code style issues (were )?found'
    - '(?i)format(ting)? violations|(is|are) not (properly |correctly )?formatted'

- name: a pre-commit hook
  kind: lint
  weight: 56
  match: '\.{4}Failed$'

- name: a linter's summary
  kind: lint
  weight: 45
  at_most: 45
  match: '^Found \d+ (errors?|issues?)|^✖ \d+ problems?|files? would be reformatted|offenses? detected'

- name: Boost.Test and XCTest, which write failures as a compiler would
  kind: test
  weight: 84
  match: ': (fatal )?error: in "|: error: -\[.*\] : '

- name: FileCheck and the verifiers of Clang and MLIR, which do the same under lit
  kind: test
  weight: 81  # under an abort's, since a tool that crashes fails its check too
  match:
    - ': error: [\w-]+: (expected string not found|excluded string found|is not on the line|is on the same line)'
    - ': error: (expected \w+ ".*" was not produced|unexpected (error|warning|remark): )|diagnostics (seen but not|expected but not)'
  context: '^(# \| )?\W+ ?[A-Z][\w-]*: '
  within: 1

- name: a compiler's error
  kind: compile
  weight: 80
  match:
    - '\S:\d+(:\d+)?: (fatal |internal compiler )?(error|Error)(\[\w+\])?: '  # gcc, clang, javac, swiftc
    - '\(\d+(,\d+)*\) ?: +(fatal |catastrophic )?error\b|\berror (TS|CS|MSB|NETSDK)\d{4}'
    - '^\S+:\d+:\d+: ERROR: |^error: warnings found and -Werror'  # esbuild, javac
    - '^error\[E\d+\]|^\[ERROR\] \S+:\[\d+,\d+\] |^e: \S+\.kts?|^\[error\] \S+\.scala:\d+'
    - '^\S+\.go:\d+:\d+: |^\S+\.pyx:\d+:\d+: |^(PHP )?Parse error: |^Type error: |^Module not found: '
    - '^(nvcc|ptxas) (fatal|error)|^\S*(gcc|g\+\+|c\+\+|cc1\w*|clang(\+\+)?|hipcc)(-\d+)?: (fatal )?error: '

- name: CMake
  kind: compile
  weight: 79
  match: '^CMake Error (at|in) .*:$'
  after: '\w'

- name: CMake's preamble to a package that it cannot find
  match: '^By not providing "Find'
  after: '^Could not find a package'
  within: 6

- name: a build system's own error
  kind: compile
  weight: 74
  match:
    - '^CMake Error: |^configure: error: |^ninja: error: |meson\.build:\d+:\d+: ERROR: '
    - '\*\*\* (No rule to make|No targets|missing separator|.*\.  Stop\.$)|^ERROR: \S+(BUILD(\.bazel)?|\.bzl):\d+:\d+: '

- name: Gradle
  weight: 68
  kind: error
  match: '^\* What went wrong:'
  after: '^[A-Z]'

- name: the reason that Gradle gives for a task
  weight: 66
  match: '^Execution failed for task|^A problem occurred (evaluating|configuring)'
  after: '^> (\w+ [a-z]|[\w.]+(Error|Exception))'

- name: a reason of Gradle's that only wraps the next
  kind: error
  match: '^> (A failure occurred while|An unexpected error occurred|Could not resolve all)'
  after: '^> '
  within: 1

- name: Maven
  kind: error
  weight: 66
  match: '^\[ERROR\] Failed to execute goal'

- name: a workflow, its permissions or its secrets
  kind: config
  weight: 68
  match:
    - 'Input required and not supplied|Unable to resolve action|Can.t find .action\.ya?ml|The template is not valid'
    - 'Resource not accessible by|Actions is not permitted to|Bad credentials|Username and password required|Unable to process file command'
    - 'could not read Username|Authentication failed for|Permission (denied \(publickey|to \S+ denied)'
    - 'Artifact not found for name|automatically failed because it uses a deprecated'

- name: a shell that cannot run the script
  kind: config
  weight: 66
  pick: last
  match:
    - ': command not found$|^\S*sh: (line )?\d+: .*: not found$|: unbound variable$|: bad interpreter'
    - '^make(\[\d+\])?: [^\s:]+: (No such file or directory|Command not found)$'
    - ': line \d+: (syntax error|.*: (No such file or directory|Permission denied)$)'
    - 'is not recognized as (an internal|the name|a name)|: error: (unrecognized arguments|the following arg)'

- name: credentials that were refused
  kind: config
  match: '(?i)\b40[13]:? (Client Error|Unauthorized|Forbidden)|\bunauthorized: |GatedRepoError'

- name: Sphinx with -W, whose last warning is as good as any
  weight: 62
  match: '^build finished with problems, .*treated as errors'
  before: ': (WARNING|ERROR): '
  within: 200

- name: a check that files are as committed
  kind: lint
  weight: 36
  match: '^diff --git a/'
