# Downloads and connections. The first rule keeps the later ones from calling a line transient.

- name: a service of the job's own, or an answer that will be the same next time
  kind: network
  weight: 44
  match:
    - '(?i)(localhost|127\.0\.0\.1|::1\b|0\.0\.0\.0).*(refused|reset|timed out|Max retries)'
    - '(?i)\b(50[0234]|429)\b.*//(localhost|127\.0\.0\.1|0\.0\.0\.0|testserver)\b|//(localhost|127\.0\.0\.1)\b.*\b(50[0234]|429)\b'
    - '(?i)connection refused|ECONNREFUSED|address already in use|EADDRINUSE'
    - '(?i)certificate (verify failed|has expired)|x509: '
    - '(?i)(HTTP( Error)?|returned error:|status( code)?:?|ERROR) 4(04|10)\b|404 (Client Error|Not Found)'

- name: a download that failed for any reason, which explains the missing file that follows
  weight: 58
  match: '^curl: \(\d+\) |\d ERROR [45]\d\d: '

- name: pip's last try
  kind: network
  transient: true
  weight: 84
  match: 'Retrying \(Retry\(total=0.*(ConnectionError|Timeout|NameResolution|ProtocolError)'

- name: a download that failed on the way
  kind: network
  transient: true
  weight: 69  # under an exception's, since such a tool often tries again by itself
  match:
    - '^curl: \((6|7|16|18|28|35|52|55|56|92)\)|^fatal: (early EOF|the remote end hung up)|^error: RPC failed'
    - 'download has timed out|(?i:toomanyrequests)|Hash Sum mismatch|^Conda(HTTP)Error: HTTP (000|5)'
    - '(?i)(returned error|unexpected (HTTP )?(status|response)( code)?) ?:? (HTTP/\S+ )?(50[0234]|52[0-4]|429)\b'
    - 'File has unexpected size|Mirror sync in progress|Curl error \((6|7|18|28|35|52|56|92)\)'
  unless: '\bassert |AssertionError'

- name: a download that is not what was expected
  kind: dependency
  weight: 70
  match: 'computed checksums? did NOT match|(?i:checksum (mismatch|verification failed))|DO NOT MATCH THE HASHES'

- name: a network fault that usually passes
  kind: network
  transient: true
  weight: 52
  match:
    # The name was not resolved.
    - '(?i)temporary failure (in name resolution|resolving)|could(n.t| not) resolve host|dns error|EAI_AGAIN'
    - '(?i)failed to lookup address|lookup \S+ on \S+: (server misbehaving|read udp)'
    # The connection was not made.
    - '(?i)network is unreachable|couldn.t connect to .https|failed to connect to \S+ port (443|80)\b|network connectivity|due to network'
    - 'Failed to make request after \d+ attempts: (Request timeout|Failed request: \((50[0234]|429))'
    # A transfer timed out. Each language joins these words its own way: ReadTimeout, read timed out.
    - '(?i)\b(connect(ion)?|read|handshake|socket|network|transfer|headers|body|i/o) (has )?(timed out|timeout($|[.,)"'']|: \D| (after|at|during|for|from|in|on|when|while|with|error|exceeded|expired|occurred|reached)\b))'
    - '\b(Connect(ion)?|Read|Open|Socket|Headers|Body)Time(out|dOut)(Error|Exception)?(: \D|:$|[()]| \(http| with #)|ERR_(SOCKET|CONNECT|BODY|HEADERS)_TIMEOUT|\bE(SOCKET)?TIMEDOUT'
    - '^(E +|Caused by: )?([a-z][\w.]*\.|Net::)(Connect|Read|Open|Socket)Timeout(Error|Exception)?$'
    - '(?i)(download|\bfetch|urlopen|reqwest|https://).*(timed ?out|deadline exceeded)|Client\.Timeout (exceeded|of)'
    - '(?i)timeout (of \d+ \w+ )?was reached|operation too slow|request canceled while waiting for connection'
    # A transfer was cut short.
    - '(?i)(connection|socket|transfer|response|download|body) (was |has been |is )?(unexpectedly |forcibly )?(reset|aborted|broken|interrupted|hang up|ended (early|prem|unexp)|closed (with|while|during|before|prem|unexp|by (the )?remote))'
    - '(?i)(incomplete|truncated)[ -]?(read\b|body|download|transfer|chunk)|(download|transfer) (was |is )?(incomplete|truncated)|\(IncompleteMessage'
    - '(?i)premature[ _](close|EOF)|end of file before message length|unexpected EOF during chunk|remote host terminated the handshake'
    - '(?i)(https://|\b(body|response|download\w*|ssl|tls|failed to copy|short read)\b).*(unexpected[ _]?(EOF|end of (file|stream)))|https://.*: EOF$'
    - 'Connection(Reset|Aborted)(Error|Exception)[:(]|kind: Connection(Reset|Aborted)|ERR_CONNECTION_(RESET|ABORTED)'
    - 'ECONNRESET|UND_ERR_SOCKET|ChunkedEncodingError|ContentTooShortError|RemoteDisconnected|SSLEOFError|UNEXPECTED_EOF_WHILE_READING'
    - '(?i)forcibly closed by the remote|^Connection to \S+ closed by remote host|unexpected disconnect while'
    - '(?i)transferred a partial file|not enough bytes were (received|downloaded)|error reading a body from connection'
    - '(?i)bytes did not match Content-Length|file should be of size \d+ but has size|Response payload is not completed'
    - '(?i)GnuTLS recv error|SSL_ERROR_SYSCALL|empty reply from server|stream (ID )?\d+.*(INTERNAL_ERROR|not closed cleanly)'
    # The server was down or busy.
    - '(?i)\b(50[0234]|429)\W{1,3}(Internal Server|Server Error|Client Error|Bad Gateway|Service (Temporarily )?Unavailable|Gateway Time|Too Many)'
    - '(?i)(Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out|Too Many Requests)\W{1,3}(50[0234]|429)\b'
    - '(?i)\bHTTP(/[\d.]+| ?Error| status| (response|status) code| response)?\W{1,3}(50[0234]|52[0-4]|429)\b|too many (50[0234]|429) error'
    - '(?i)https://.*\b(status( ?code)?|response( code)?|returned|got)\W{1,3}(50[0234]|429)\b|\bcode E(50[0234]|429)$'
    - '(?i)\b(status|response) code( does not indicate success)?\W{1,3}(50[234]|429)\b|\bError code: (50[234]|529|429) - '
    - '\b(50[0234]|429)\b.*\b(Internal Server Error|Bad Gateway|Serv(ice|er) Unavailable|Gateway Time-?out|Too Many Requests)'
    - 'An error occurred \((50[0234]|SlowDown|ServiceUnavailable|InternalError|RequestTimeout)\)|: ERROR (50[0234]|429): '
    - '(?i)rate limit (exceeded|reached)|exceeded a secondary rate limit|pull rate limit'
  unless:
    - '\bassert |AssertionError|(?i:\bexpected\b|insufficient_quota)|\bwant(ed)?:? "'
    # A script ended too early, whatever it is called.
    - '(?i)\b(syntax|parse) error\b|while looking for matching'
    # There such words are only a name in the code, or a test's.
    - '\b(Import|Attribute|Name|Key|Syntax)Error: |undefined (reference|symbol)|imported but unused'
    - '\.\w+:\d+(:\d+)?: (fatal )?error: |^error\[E\d|^--- FAIL: |^\[  FAILED  \] '

- name: a transfer that was cut short, which may say how much was expected
  kind: network
  transient: true
  weight: 52
  match:
    - '(?i)premature end of (chunk|Content-Length)|IncompleteRead\(\d+ bytes read|peer closed connection without'
    - '(?i)downloaded length \d+ != reported length|\bdownload\w* .*\bexpected \d+ bytes\W+(but )?(got|received)'
  unless: '\bassert |AssertionError|\bwant(ed)?:? "|(?i:\bexpected\b.*(premature|IncompleteRead|peer closed))'

- name: pip's last progress bar, if the download still had time to go
  kind: network
  transient: true
  match: '\d/[\d.]+ [kMG]B .* eta \d+:\d\d:([1-9]\d|\d[1-9])$'
