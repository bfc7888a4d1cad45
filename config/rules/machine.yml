# The runner, its disk, its memory, and crashes.

- name: the runner went away
  kind: runner
  transient: true
  weight: 100
  match:
    - 'The runner has received a shutdown signal|runner\b.* lost communication with the server'
    - 'Operating system is shutting down for computer|GitHub Actions has encountered an internal error'

- name: a slurm node went away
  kind: runner
  transient: true
  weight: 92
  match: 'DUE TO (NODE FAILURE|PREEMPTION)|srun: error: Node failure'

- name: slurm ended the job for a reason that it does not give
  kind: runner
  weight: 58
  at_most: 58
  match: '\*\*\* ?(JOB|STEP) \S+ .*CANCELLED AT '
  unless: 'DUE TO (TIME LIMIT|NODE FAILURE|PREEMPTION)'

- name: the runner cannot start the job
  kind: runner
  weight: 76
  match:
    - 'Cannot connect to the Docker daemon|permission denied while trying to connect to the [Dd]ocker'
    - 'pod failed to come online|OCI runtime \w+ failed|The container name .* is already in use'
    - '(srun|sbatch|salloc): error: (Unable to allocate|Batch job submission|Job (submit|allocat))'
    - '^There are not enough slots available|^ORTE (was unable to reliably start|has lost communication)'
    - 'error waiting for container: '
    - 'EACCES: permission denied, (unlink|rmdir)|detected dubious ownership|Could not get lock /var'

- name: a limit on the whole step or job
  kind: timeout
  weight: 98
  match:
    - 'The action .* has timed out after|has exceeded the maximum execution time'
    - '^The job exceeded the maximum time limit|^No output has been received in the last|^Too long with no output'
    - 'Job failed: execution took longer than'
    - 'DUE TO TIME LIMIT|^(Error: |Final attempt failed\. )?Timeout of \d+ms hit'

- name: a cancelled job, which the log does not tell from one that ran out of time
  kind: unknown
  weight: 66
  match: '^##\[error\]The operation was canceled'

- name: a full disk
  kind: disk
  weight: 90
  match: '(?i)no space left on device|disk quota exceeded|\bENOSPC\b|not enough space on the disk'

- name: a disk in a bad state
  kind: disk
  weight: 62
  match: 'Read-only file system|Input/output error|Stale file handle|You are running out of disk space'

- name: a process killed for its memory
  kind: memory
  weight: 86
  match:
    - '(?i)oom[-_]kill(ed|er| event)|Out of memory: Kill|task \d+: Out Of Memory|exceeded (job )?memory limit'
    - 'Killed signal terminated program|internal compiler error: Killed|JavaScript heap out of memory'
    - 'virtual memory exhausted|fatal error: (runtime: )?out of memory'

- name: SIGKILL, which in a job nearly always comes from the kernel's memory killer
  kind: memory
  weight: 74
  match: '^Killed$|\d+ Killed\b|Signal 9 \(SIGKILL\)|signal:? (9, )?(SIGKILL|killed)|on signal 9 \(Killed|\] Killed$'

- name: an allocation that failed
  kind: memory
  weight: 68
  match: '\bMemoryError\b|lang\.OutOfMemoryError|std::bad_alloc|(?i:can(not|.t) allocate memory)'

- name: the exit code of SIGKILL
  kind: memory
  weight: 56
  match: '(?i)(exit|return) ?(code|status)[:= ]+(137|-9)\b|\] Error 137$'

- name: a crash that names its reason
  kind: crash
  weight: 88
  match:
    - 'Fatal Python error: [^A]|Windows fatal exception|(ERROR|WARNING): \w+Sanitizer: '
    - '^fatal error: (concurrent map|all goroutines|unexpected signal|stack overflow)'

- name: an uncaught C++ exception
  kind: crash
  weight: 82
  match: 'terminate called after throwing'
  after: '^what\(\): '

- name: an abort that names its reason
  kind: crash
  weight: 82
  match:
    - 'Assertion [`''].* failed|^Assertion failed: |\] Check failed: |terminating (due to|with) uncaught'
    - 'double free or corruption|(free|malloc)\(\): (invalid|corrupt)|stack smashing detected'
    - ':\d+:\d+: runtime error: |^[Ff]atal (runtime|glibc) error: '
    - '^LLVM ERROR: |^UNREACHABLE executed'

- name: a fatal signal
  kind: crash
  weight: 73
  match:
    - 'Segmentation fault|Bus error|Illegal instruction|\(core dumped\)|Fatal Python error: Aborted'
    - '(?i:signal|exception|received|with|by)\b.{0,12}\bSIG(SEGV|BUS|ABRT|ILL|FPE)\b|^SIG(SEGV|ABRT): '
    - 'exited on signal \d+|\*\*\*Exception: |worker .* crashed while running'

- name: torchrun's report of a signal, which gives the rank on another line
  match: '^traceback : Signal \d'
  context: '^rank +: '

- name: a compiler pass that crashed
  kind: crash
  weight: 72
  match: 'Failures have been detected while processing an MLIR|PLEASE submit a bug report to'
  context: 'Pipeline failed while executing|Running pass '
  within: 8

- name: the exit code of a fatal signal, or a Windows status such as an access violation
  kind: crash
  weight: 50
  match: '(?i)(exit|return) ?(code|status)[:= ]+(13[24569]|-(4|6|7|8|11)|-107374\d{4}|322122\d{4}|0xc0000[0-9a-f]{3})\b'
