# How programs report errors, whatever they are.

- name: an exception; the last one is the one that nothing caught
  kind: error
  weight: 70
  pick: last
  match:
    - '^(Caused by: |Uncaught |Unhandled exception\. |Exception in thread ".*" )?[\w.$:\\]*\w(Error|Exception)( \[\w+\])?(: |:$)'
    - '^Exception: |^(PHP )?Fatal error: |^\S+\.rb:\d+:in .*\([\w:]+\)$'

- name: a Python traceback, which may end in an exception of any name
  kind: error
  weight: 67
  pick: last
  match: '^Traceback \(most recent call last\):'
  after: '^(\w+\.)*[A-Z]\w*[a-z]\w*(:|$)|^([A-Za-z_]\w*\.)+\w+: '
  within: 200

- name: an exception during Python's shutdown, which follows from the one before it
  weight: 73
  match: '^Exception ignored'
  before: '^[\w.]*(Error|Exception): '
  within: 12

- name: an MPI launcher's notice, which follows its child's last words
  weight: 45
  match: '^Primary job +terminated|^(mpi|prte)(run|exec) (detected|has exited)|^MPI_ABORT was invoked|^= +BAD TERMINATION'
  before: '[A-Za-z]{2}'
  within: 5

- name: an error in R
  kind: error
  weight: 66
  pick: last
  match: '^Error in \S+\(.* :'

- name: an error that a step or an action reported to the runner
  kind: error
  weight: 64
  match: '^##\[error\]|^::error'

- name: a line that calls itself an error
  kind: error
  weight: 60
  match:
    - '^(?i:error|fatal|fatal error|critical)( ?\[[\w-]+\])?: +\S|^Error response from daemon|^docker: '
    - '^\[(ERROR|error|FATAL)\]:? +\S|^npm (ERR!|error) +\S|^error \S|^E: |^(×|❌|✗|✘|⨯) ?\S'
    - '^[\w./-]+(:\d+)* ?: (fatal error|error|Error|ERROR|fatal|FATAL)( ?:| in| at| while) '
    - '\bFAIL(ED|URE)?: +\S|^[\w./-]+: fatal |\*\*\* An error occurred in MPI_'

- name: a line that calls itself a failure
  kind: error
  weight: 48
  match:
    - '\b(FAIL(ED|URE)?|FATAL)\b|\bERROR: |^(ERROR|CRITICAL):[\w.]+:|^(Failed|Unable) to |^(Cannot|Could not|Couldn.t|Insufficient|Invalid|Unsupported) '
    - '^[a-z][\w.-]*: (cannot|can.t|could not|unable to|failed|invalid|unrecognized|missing|unknown|no such) '
    - '\bE(NOENT|ACCES|PERM|EXIST|ISDIR|NOTDIR|MFILE|BUSY): |^(Error|ERROR|Fatal|Failure) \w'
    - '(?i)(: |\b)(no such file or directory|permission denied|operation not permitted)$|^CONFLICT \(|^! \[(remote )?rejected\]'

- name: an error somewhere in a line
  kind: error
  weight: 40
  match: '\bERROR\b|\b[Ee]rror: |\w(Error|Exception): |level=(error|fatal)|"level":"(error|fatal)"'

- name: words of failure
  kind: error
  weight: 35
  pick: last
  match:
    - '(?i)(^|\s)(failed|cannot|could not|unable to|not found|denied|invalid|does not (exist|match)|mismatch)([\s.:!,]|$)'
    - '(?i)\b(out of date|not up.to.date|uncommitted changes|please run|is required|not (met|allowed|valid|supported|set|installed|defined|available))\b'
    - '(?i)(^|\s)(insufficient|unsupported|incompatible|illegal|malformed|corrupt(ed)?|forbidden|refus(ed|ing)|rejected|exceed(s|ed)|can.t|couldn.t|must (be|have|not))([\s.:!,]|$)'
