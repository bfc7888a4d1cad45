# Time limits of tests and commands. Those of the runner are in machine.yml.

- name: a test that ran out of time
  kind: timeout
  weight: 86
  match:
    - 'Failed: Timeout (\(?>|of)|^panic: test timed out|\*\*\*Timeout|^//\S+ +TIMEOUT in '
    - 'Exceeded timeout of \d|^(Error: )?Test timed out in \d'

- name: the `timeout` command
  kind: timeout
  weight: 74
  match:
    - '(?i)(exit(ed with)? ?(code|status)|return(ing|ed| code))[:= ]+124\b|\] Error 124$'
    - '^timeout: sending signal|^\++ Timeout \++$|^Timeout \(\d+:\d\d:\d\d\)!'

- name: the stack after a time limit, which names the test that hung
  match: '^\++ Timeout \++$|^Timeout \(\d+:\d\d:\d\d\)!|Fatal Python error: |Windows fatal exception'
  context: '^File ".*", line \d+,? in test\w*$'
  within: 200

- name: Go's time limit, which lists the tests that were running
  match: '^panic: test timed out'
  context: '^Test\S+ \(\d'

- name: a server that never came up, whose own log tends to follow
  kind: timeout
  weight: 40
  match: '(?i)\b(did not|failed to|never) (become |became |get )?(ready|healthy|start|come up) (in time|within|after)\b'

- name: something else that ran out of time
  kind: timeout
  weight: 44
  match: '(?i)\btimed out\b|\bTimeout(Error|Expired|Exception)\b|deadline exceeded|\bTIMEOUT: '
