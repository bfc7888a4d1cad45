"""Lines that only have the words of a network fault, of advice or of clean-up."""

import pytest

from tests.logs.joblog import cause, diagnosis, failing


@pytest.mark.parametrize(
    "output",
    [
        "ImportError: cannot import name 'ReadTimeoutError' from 'urllib3.exceptions'",
        "ImportError: cannot import name 'IncompleteRead'",
        "AttributeError: module 'httpx' has no attribute 'ReadTimeout'",
        "TypeError: start() got an unexpected keyword argument 'socket_reset'",
        "ValueError: read timeout must be positive",
        "RuntimeError: the loader's prefetch timed out after 5 seconds",
        "./client.go:31:9: unknown field ReadTimeout in struct literal of type Config",
        "src/net.c:12:3: error: 'ECONNRESET' undeclared",
        "net.c:(.text+0x1): undefined reference to `connection_reset'",
        "A.java:3: error: unreported exception SocketTimeoutException; must be caught",
        "error[E0599]: no variant named `ConnectionReset` found for enum `Kind`",
        "src/a.py:3:1: F401 'requests.ReadTimeout' imported but unused",
        "--- FAIL: TestConnectionReset (0.00s)\n    a_test.go:3: got 1, want 2",
        "[  FAILED  ] Socket.ReadTimeout (3 ms)",
    ],
)
def test_a_name_in_the_code_is_no_network_fault(output):
    found = diagnosis(failing(output))
    assert not found.transient
    assert found.kind != "network"


@pytest.mark.parametrize(
    "output",
    [
        "httpx.ReadTimeout",
        "Net::OpenTimeout",
        "ConnectionResetError: [WinError 10054] Die Verbindung wurde geschlossen",
        "Error: Os { code: 104, kind: ConnectionReset }",
        "Error: read timeout after 30 s",
        "Caused by: java.net.SocketTimeoutException",
    ],
)
def test_such_a_name_is_a_network_fault_where_it_is_raised(output):
    assert diagnosis(failing(output)).transient


@pytest.mark.parametrize(
    ("before", "line", "after"),
    [
        ("Checking the format", "##[error]Please run 'make format' and commit the result", ""),
        ("Reading the settings", "Error: Please set the secret HF_TOKEN", ""),
        ("Reading the settings", "error: You may not install this as root", ""),
        ("", "error: the lock file is out of date", "error: Please run 'make lock'"),
        ("", "shutdown/hooks.py:12: error: Incompatible types  [assignment]", "Found 1 error"),
        ("", "cleanup.cpp:12:3: error: expected ';'", "Failed to build the wheel"),
    ],
)
def test_advice_and_clean_up_give_way_only_to_a_reason(before, line, after):
    assert cause(failing(f"{before}\n{line}\n{after}")) == line.removeprefix("##[error]")


@pytest.mark.parametrize(
    ("output", "transient"),
    [
        ("./download.sh: line 40: syntax error: unexpected end of file", False),
        ("./download.sh: line 4: unexpected EOF while looking for matching `)'", False),
        ("PHP Parse error: unexpected end of file in response.php", False),
        ('--- FAIL: TestGet (0.00s)\n    a_test.go:2: got nil, want "i/o timeout"', False),
        ("Error: expected IncompleteRead(1 bytes read) to be raised", False),
        ("[ERROR] Premature end of Content-Length delimited message body (expected: 9)", True),
        ("Error: Premature end of chunk coded message body: closing chunk expected", True),
        ("http.client.IncompleteRead: IncompleteRead(1 bytes read, 8 more expected)", True),
        ("httpx.RemoteProtocolError: peer closed connection without a body (expected 9)", True),
        ("error: error decoding response body: end of file before message length reached", True),
        ("ClientException: Connection closed while receiving data", True),
        ("Error in download.file(u) : failed\nURL 'u': Timeout of 60 seconds was reached", True),
    ],
)
def test_an_early_end_is_transient_only_if_it_is_a_transfers(output, transient):
    assert diagnosis(failing(output)).transient == transient
