# Lines that only pass on the failure of something else. Each gets a ceiling, so that the line
# which says why wins if there is one. docs/reference/rules.md describes the format.

- name: a line whose news is an exit code
  at_most: 5
  match:
    - '(?i)(exit(ed)? (with )?(exit )?(code|status)|exited with|exitcode|non-zero code)[:= ]+[''"]?-?\d{1,3}[''"]?([.)\]]|$|\. | \[)'
    - 'Executing the custom container implementation failed|^##\[error\]A task was canceled'
    - '^Your build has been stopped|^The build has been terminated|^Finished: [A-Z]+$|marked build as failure$'
    - '^The command ".*" (failed and )?exited with \d'
  unless:
    - '(?i)(code|status|with)[:= ]+[''"]?(124|13[24-79]|-([46-9]|11))\b'  # these say why
    - '\w: .*\w: exit status \d+$'  # Go puts its reasons first
    - '\w(Error|Exception): |^(E +)?Exception: |^E +assert|: Failure$'

- name: an exception that passes on an exit code
  wrapper: true
  at_most: 45
  match: '(?i)(\wError|Exception): .*(exit(ed)?( with)?|return(ed)?) ?(code|status)[:= ]+-?\d'
  unless: 'AssertionError: .*(?i:expected|assert| [=!]= )|(code|status)[:= ]+-?\d+[:,] \S.* \S'  # a reason follows

- name: a line that says that something failed and nothing more, perhaps with an emoji
  at_most: 26
  match:
    - '(?i)^((the|a|an|some|something|all|one|or|more|with|due|to|of|in|on|after|during|while|is|was|were|has|have|had|there|not|now|see|above|below|for|details|previous|build|building|action|job|step|task|command|process|script|run|running|tests?|suite|checks?|compilation|execution|operation|pipeline|workflow|ci|result|status|fail|failed|failing|failures?|errors?|exceptions?|fatal|unexpected|unknown|unhandled|internal|went|wrong|occurred|found|detected|encountered|finished|completed|exit|exiting|aborted|aborting|halted|stopped|recoverable|total|compile|x|\d+(m?s|m)?)\b|[[:punct:]\s]|[\xe2\xef]..|\xf0...)+$'
    - '^Calls: \S+ -> |^BEGIN failed--|aborted due to compilation errors|^tar: (Child returned|Error is not|Exiting with)'
  unless: ':( \|-)?$|\b(124|13\d)\b'  # a heading, or an exit code that says why

- name: a heading that says as little, with the reason below it
  weight: 50
  match: '(?i)^\W*((an?|the|build|unexpected|unknown|unhandled|internal|fatal|during|with|following) )*(error|failure|exception)( (occurred|during|details|message|was|in|the|build))*:$'
  unless: '^(\d+\) )?(Failure|Error):$'  # a test runner's

- name: an exception that introduces another process's traceback
  match: '\w(Error|Exception): .*\b(?i:exception|following error|traceback \(most recent call last\)):$'
  after: '^(E +)?[\w.]*(Error|Exception): '
  within: 100

- name: the script that torchrun launched, which tells one crash from another
  match: 'Signal \d+ \(SIG\w+\) received by PID'
  context: '^\S+\.py FAILED$'
  within: 200

- name: a launcher's report of its child's failure
  wrapper: true
  at_most: 42
  match:
    - 'ChildFailedError|CalledProcessError|ProcessRaisedException|returned non-zero exit status'
    - '(?i)\bfailed\W+(with )?(returned|rc|(exit|return|error) ?(code|status))[:= ]+\d{1,2}\W*$|^\S+\.py FAILED$'
    - 'failed \(exitcode: \d|exits with return code = \d|^error_file:|^traceback : To enable|Sending process \d+ closing signal'
    - 'srun: error: .* (Exited with exit code|Terminated|Killed)|^srun: (Job step aborted|Force Term|Terminating)'
    - '^\.\. \S+ pid \d+: Test failure|PMIX ERROR|mpi/pmix_v\d'
    - 'RuntimeError: Error (building extension|compiling objects)'
    - '^(Error: )?Command failed|collect2: error|linker command failed'
    - '^(Build|CMake) step for \S+ failed|error MSB(8066|3073|6006)|^error: Bad exit status from'
    - '^ERROR: \S+:\d+:\d+: .* failed: \(Exit \d+\)|^Failures have been detected|: error: Failures have been detected'

- name: a line that sends the reader elsewhere
  wrapper: true
  at_most: 42
  match:
    - '(?i)\bsee (the )?(\w+ ){0,2}(above|for (the )?root cause)|failed\W+see \S+$'
    - '(?i)(fail\w*|exited|died|error)\b[^:]*[.;,] +(please )?(see|check|inspect) (the )?([\w-]+ ){0,2}(logs?|output|stderr)\b'
  unless: '^(E +)?(assert|AssertionError)|FAIL(ED|URE)?: '

- name: a report that another process died or never came up
  wrapper: true
  at_most: 55
  match:
    - '(?i)(error|exception|failed): (\S+ ){0,4}\w*(server|worker|engine|core|process|proc|child|scheduler|container|service|daemon|actor|kernel|rank)(e?s)?( \S+){0,4} (exited|died|is dead|terminated|crashed|failed to (start|launch|come up|become|initiali[sz]e)|did not (start|become|come up)|(initiali[sz]ation|start-?up) failed)\b[^:]*(: -?\d+\b[^:]*)?$'
    - '(?i)(error|exception|failed): (timed out waiting for|failed to (start|launch)) (the )?(\S+ )?(server|service|worker|engine)[^:]*$'
    - 'EngineDeadError|BrokenProcessPool|ActorDiedError|WorkerCrashedError|ExceptionGroup: |RetryError\b.*<Future'

- name: an exception that only says that something failed
  wrapper: true
  at_most: 55
  match:
    - '^(E +)?[\w.]*(Error|Exception): (\S*[^\s:] ){1,6}(failed|had failures)[.!]?$'
    - '^(E +)?[\w.]*(Error|Exception): (?i:(an? )?(unexpected|unknown|internal) (error|failure|exception)( occurred)?|something went wrong)\W*$'
    - '^(E +)?SystemExit: \d'
  unless: '^E +AssertionError'

- name: a rank that lost a peer, which failed first
  kind: error
  at_most: 58
  match:
    - 'Connection (closed|reset) by (remote )?peer.*(rank|Gloo)|gloo.*Connection (closed|reset) by peer'
    - 'SignalException|Signal 15 \(SIGTERM\)|TCPStore.*(Broken pipe|failed)|Horovod has been shut down'

- name: a process that lost a server or a child of the job's own, which failed first
  at_most: 58
  match:
    - '(localhost|127\.0\.0\.1).*Connection refused|^(\w+\.)*(BrokenPipe|ConnectionRefused)Error: '
    - '^(\w+\.)*(ServerDisconnected|APIConnection)Error: |InternalServerError: Error code: 500'

- name: a shell's notice of an abort, which follows the program's own words
  at_most: 66
  match: '(^|\d +)Aborted +\(core dumped\)'
